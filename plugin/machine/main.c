/*
 * The plugin for qemu-system-aarch64, which gives a guest kernel a board's devices. QEMU
 * runs all its CPUs on one thread, so nothing here needs a lock.
 *
 *	board=FILE	the board's device tree
 *	drivers=modules	no driver of those devices is in the kernel's own image
 *	exchange=DIR	where to list the breaches of rules
 *	failure=FILE	where to say why the plugin has ended the machine
 *	fault=LIST	the faults to inject
 *	internals=FILE	the plugin that adds system registers and interrupts, if the board has them
 *	log=FILE	where to list every access to a register
 *	memory=BYTES	the size of the RAM
 */
#include <dlfcn.h>

#include "../qemu.h"
#include "arch/etm4.h"
#include "arch/l2_pmu.h"
#include "arch/spe_unit.h"
#include "cpu.h"
#include "failure.h"
#include "monitor.h"
#include "opcodes.h"
#include "sysregs.h"
#include "window.h"

/* The kernel's entry code saves ELR_EL1 within this many bytes of reading it. */
#define SAVE_REACH 128U

/* Where the kernel reads ELR_EL1, and where it saves it. */
struct site {
	uint64_t read, save;
	unsigned int reg;
};

/* QEMU's callbacks have no room for a context. */
static struct {
	bool drivers_are_modules;

	struct sl_platform platform;
	struct ram ram;
	struct window window;
	struct sysregs sysregs;
	struct cluster cluster;
	struct monitor monitor;
	struct cpu cpus[SL_VM_MAX_CPUS];

	bool awake;	    /* Blocks are followed only once a driver has written a register. */
	bool sees_accesses; /* And loads and stores only once something has counted or sampled. */
	uint64_t image_offset; /* Of the kernel's image: virtual less physical. */
	SL_VEC(struct site) sites;
	struct translation *newest;
} machine;

static void check(enum sl_status status, const struct sl_error *err)
{
	if (status != SL_OK)
		fail(err->message);
}

static void check_memory(bool allocated)
{
	struct sl_error err;

	check(allocated ? SL_OK : sl_fail_memory(&err), &err);
}

/* While the guest runs */

static uint64_t physical_address(qemu_plugin_meminfo_t info, uint64_t virtual)
{
	const struct qemu_plugin_hwaddr *found = qemu_plugin_get_hwaddr(info, virtual);

	return found && !qemu_plugin_hwaddr_is_io(found) ? qemu_plugin_hwaddr_phys_addr(found) : 0;
}

static struct cpu *running_cpu(unsigned int vcpu)
{
	const struct internals *internals = machine.cluster.internals;
	unsigned int number =
		internals ? (unsigned int)internals->running_cpu() : qemu_running_cpu(vcpu);

	if (number >= machine.platform.cpus.count)
		fail("this QEMU does not show a plugin which CPU is running; " SL_VM_USE_KNOWN_QEMU);
	return &machine.cpus[number];
}

static void on_block(unsigned int vcpu, void *translation)
{
	if (cluster_needs_blocks(&machine.cluster))
		cpu_run(running_cpu(vcpu), translation);
}

static void on_return_address(unsigned int vcpu, qemu_plugin_meminfo_t info, uint64_t virtual,
			      void *unused)
{
	struct cpu *cpu = running_cpu(vcpu);

	(void)unused;
	if (cpu->prologue_count)
		cpu_saved_return_address(
			cpu,
			ram_load(&machine.ram, physical_address(info, virtual), sizeof(uint64_t)));
}

static void on_context_id(unsigned int vcpu, qemu_plugin_meminfo_t info, uint64_t virtual,
			  void *unused)
{
	struct cpu *cpu = running_cpu(vcpu);

	(void)unused;
	cpu->task = (struct task){ virtual, physical_address(info, virtual) };
	cpu->context_id = (uint32_t)ram_load(&machine.ram, cpu->task.physical, sizeof(uint32_t));
}

static void on_wait(unsigned int vcpu, void *unused)
{
	(void)vcpu, (void)unused;
	machine.cluster.internals->wait();
}

static void on_load_or_store(unsigned int vcpu, qemu_plugin_meminfo_t info, uint64_t virtual,
			     void *index)
{
	if (machine.cluster.followed)
		cpu_access(running_cpu(vcpu),
			   (struct sl_access){ virtual, .index = (uint16_t)(uintptr_t)index,
					       .size = SL_BIT(qemu_plugin_mem_size_shift(info)) &
						       SL_LARGEST_ACCESS,
					       .is_store = qemu_plugin_mem_is_store(info) });
}

/* Around an access to a register */

static void catch_up(void)
{
	for (size_t i = 0; i < machine.platform.cpus.count; i++)
		cpu_catch_up(&machine.cpus[i]);
	sl_soc_advance(machine.cluster.soc, cluster_now(&machine.cluster));
}

static bool is_traced(int cpu)
{
	const int index = sl_topology_tracer(&machine.platform.trace, cpu);
	const struct sl_device *tracer;

	if (index == SL_NO_DEVICE)
		return false;
	tracer = &machine.platform.trace.devices.items[index];
	return !(sl_soc_peek(machine.cluster.soc,
			     tracer->mapped ? tracer->base + SL_TRCSTATR
					    : sl_sysreg_address(cpu, sl_etm4_sysreg(SL_TRCSTATR)),
			     4) &
		 SL_TRCSTATR_IDLE);
}

static bool is_measured(int cpu)
{
	return machine.cluster.internals &&
	       (sl_soc_is_counting(machine.cluster.soc, cpu) ||
		sl_soc_peek(machine.cluster.soc, sl_sysreg_address(cpu, SL_PMBLIMITR), 8) &
			SL_PMBLIMITR_ENABLE);
}

static void wake(bool for_accesses)
{
	if (!machine.awake || for_accesses > machine.sees_accesses)
		qemu_retranslate();
	machine.awake = true;
	machine.sees_accesses |= for_accesses;
}

static void follow_if_needed(int cpu)
{
	const bool measured = is_measured(cpu);

	cpu_set_followed(&machine.cpus[cpu], measured || is_traced(cpu));
	if (measured)
		wake(true);
}

static void on_sysreg_instruction(unsigned int vcpu, void *pc)
{
	(void)vcpu;
	machine.monitor.pc = (uintptr_t)pc;
}

static uint64_t on_sysreg_read(int cpu, unsigned int number)
{
	machine.monitor.cpu = cpu;
	catch_up();
	return sysregs_read(&machine.sysregs, cpu, number);
}

static void on_sysreg_write(int cpu, unsigned int number, uint64_t value)
{
	machine.monitor.cpu = cpu;
	catch_up();
	sysregs_write(&machine.sysregs, cpu, number, value);
	cluster_update_lines(&machine.cluster);
	/* The CPUs of a cluster share an L2 PMU. */
	for (int each = 0; each < (int)machine.platform.cpus.count; each++)
		if (each == cpu || number == SL_L2CPUSRDR)
			follow_if_needed(each);
	if (sysregs_is_of_tracer(number))
		wake(false);
}

static void on_access(unsigned int vcpu, qemu_plugin_meminfo_t info, uint64_t virtual, void *pc)
{
	uint64_t address = physical_address(info, virtual);
	const struct sl_device *device;

	if (!window_holds(&machine.window, address))
		return;
	machine.monitor.cpu = running_cpu(vcpu)->number;
	machine.monitor.pc = (uintptr_t)pc;
	catch_up();
	device = window_access(&machine.window, address, 1U << qemu_plugin_mem_size_shift(info),
			       qemu_plugin_mem_is_store(info));
	if (!device || device->cpu < 0 || !qemu_plugin_mem_is_store(info))
		return;
	follow_if_needed(device->cpu);
	wake(false);
}

/* While it is translated */

static void *address_of(const struct qemu_plugin_insn *insn)
{
	return (void *)(uintptr_t)qemu_plugin_insn_vaddr(insn); // NOLINT(performance-no-int-to-ptr)
}

static void watch(struct qemu_plugin_tb *tb, size_t index, qemu_memory_callback *callback)
{
	struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, index);

	qemu_plugin_register_vcpu_mem_cb(insn, callback, QEMU_PLUGIN_CB_R_REGS, QEMU_PLUGIN_MEM_RW,
					 address_of(insn));
}

static void watch_sysreg(struct qemu_plugin_insn *insn)
{
	qemu_plugin_register_vcpu_insn_exec_cb(insn, on_sysreg_instruction, QEMU_PLUGIN_CB_NO_REGS,
					       address_of(insn));
}

static void watch_context_id(struct qemu_plugin_tb *tb, const uint32_t *code, size_t write)
{
	for (size_t i = write; i--;)
		if (loads_word(code[i]) && data_register(code[i]) == data_register(code[write])) {
			watch(tb, i, on_context_id);
			return;
		}
}

static void note_read(uint64_t address, unsigned int reg)
{
	SL_VEC_EACH(site, &machine.sites)
		if (site->read == address)
			return;
	check_memory(sl_vec_push(&machine.sites, (struct site){ .read = address, .reg = reg }));
}

/* Only the first save after a read counts: the next handler begins by saving every register. */
static bool saves_return_address(uint64_t address, unsigned int reg)
{
	SL_VEC_EACH(site, &machine.sites) {
		if (!site->save && address - site->read < SAVE_REACH && site->reg == reg)
			site->save = address;
		if (site->save == address)
			return true;
	}
	return false;
}

static void watch_kernel(struct qemu_plugin_tb *tb, const uint32_t *code, uint64_t physical)
{
	uint64_t address = qemu_plugin_tb_vaddr(tb);
	bool may_be_driver;

	if (!machine.image_offset)
		machine.image_offset = address - physical;
	may_be_driver = !machine.drivers_are_modules || address - physical != machine.image_offset;
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++, address += SL_A64_SIZE) {
		unsigned int reg = data_register(code[i]);

		if (may_be_driver && may_reach_device(code[i]))
			watch(tb, i, on_access);
		else if (writes_context_id(code[i]))
			watch_context_id(tb, code, i);
		else if (saves_pair(code[i]) && saves_return_address(address, reg))
			watch(tb, i, on_return_address);
		else if (waits_for_event(code[i]) && machine.cluster.internals)
			qemu_plugin_register_vcpu_insn_exec_cb(qemu_plugin_tb_get_insn(tb, i),
							       on_wait, QEMU_PLUGIN_CB_NO_REGS,
							       NULL);
		else if (reads_return_address(code[i]))
			note_read(address, reg);
		else if (machine.cluster.internals && may_reach_model(code[i]))
			watch_sysreg(qemu_plugin_tb_get_insn(tb, i));
	}
}

static void follow_block(struct qemu_plugin_tb *tb, const uint32_t *code, uint64_t physical)
{
	size_t length = qemu_plugin_tb_n_insns(tb);
	struct translation *made =
		malloc(sizeof(*made) + length * (SL_A64_SIZE + sizeof(struct sl_op)));

	check_memory(made);
	memcpy(made->code, code, length * SL_A64_SIZE);
	made->block = sl_block_make(qemu_plugin_tb_vaddr(tb), made->code, (unsigned int)length);
	made->ops = (struct sl_op *)(made->code + length);
	sl_op_decode(made->code, length, made->ops);
	made->physical = physical;
	made->older = machine.newest;
	machine.newest = made;
	qemu_plugin_register_vcpu_tb_exec_cb(tb, on_block, QEMU_PLUGIN_CB_R_REGS, made);
	for (size_t i = 0; machine.sees_accesses && i < length; i++)
		if (sl_a64_memory(code[i]))
			qemu_plugin_register_vcpu_mem_cb(qemu_plugin_tb_get_insn(tb, i),
							 on_load_or_store, QEMU_PLUGIN_CB_NO_REGS,
							 QEMU_PLUGIN_MEM_RW, (void *)i);
}

/* The first instruction runs with no MMU, so it shows where QEMU keeps the RAM. */
static enum sl_status find_ram(uint8_t *first, uint64_t address, struct sl_error *err)
{
	struct sl_dma ram = { .address = SL_VM_RAM_BASE,
			      .size = machine.ram.size - SL_VM_WINDOW_SIZE };

	if (!ram_holds(&machine.ram, address, SL_A64_SIZE))
		return sl_fail(err, SL_E_UNSUPPORTED, "the machine does not start in its RAM");
	ram.memory = machine.ram.bytes = first - (address - SL_VM_RAM_BASE);
	SL_TRY(sl_soc_add_ram(machine.cluster.soc, &ram, err));
	return window_open(&machine.window, err);
}

static void on_translation(struct qemu_plugin_tb *tb)
{
	void *code = qemu_plugin_insn_haddr(qemu_plugin_tb_get_insn(tb, 0));
	struct sl_error err;
	uint64_t physical;

	if (!code)
		return;
	if (!machine.ram.bytes)
		check(find_ram(code, qemu_plugin_tb_vaddr(tb), &err), &err);
	physical = SL_VM_RAM_BASE + ((uintptr_t)code - (uintptr_t)machine.ram.bytes);
	if (is_kernel_address(qemu_plugin_tb_vaddr(tb)))
		watch_kernel(tb, code, physical);
	if (machine.awake)
		follow_block(tb, code, physical);
}

static void on_translations_dropped(void)
{
	for (size_t i = 0; i < machine.platform.cpus.count; i++)
		cpu_forget(&machine.cpus[i]);
	while (machine.newest) {
		struct translation *dropped = machine.newest;

		machine.newest = dropped->older;
		free(dropped);
	}
}

/* Starting */

static const char *argument(int argc, char **argv, const char *name)
{
	for (int i = 0; i < argc; i++)
		if (!strncmp(argv[i], name, strlen(name)))
			return argv[i] + strlen(name);
	return "";
}

static void on_machine_ready(void)
{
	sysregs_define(&machine.sysregs, machine.cluster.internals);
}

static enum sl_status load_internals(const char *path, struct sl_error *err)
{
	static const struct internals_hooks hooks = { on_machine_ready, on_sysreg_read,
						      on_sysreg_write };
	void *plugin = dlopen(path, RTLD_NOW);
	const struct internals *internals = plugin ? dlsym(plugin, INTERNALS_SYMBOL) : NULL;
	const char *refusal = internals ? internals->start(&hooks) : dlerror();

	machine.cluster.internals = internals;
	return refusal ? sl_fail(err, SL_E_UNSUPPORTED, "%s", refusal) : SL_OK;
}

static void fit_to_qemu(struct sl_platform *platform)
{
	SL_VEC_EACH(device, &platform->trace.devices)
		if (device->kind->sink == SL_SINK_PER_CPU)
			device->buffer_size = CPU_PROMPT_BYTES;
	SL_VEC_EACH(places, &platform->counting.pmus)
		SL_VEC_EACH(place, places)
			place->line = place->shared ? place->line : SL_VM_PMU_LINE;
}

static enum sl_status build(int argc, char **argv, struct sl_error *err)
{
	const char *fault = argument(argc, argv, "fault=");
	const char *internals = argument(argc, argv, "internals=");
	struct sl_soc *soc;

	SL_TRY(sl_platform_load(argument(argc, argv, "board="), &machine.platform, err));
	if (machine.platform.cpus.count > SL_VM_MAX_CPUS ||
	    machine.platform.trace.devices.count > SL_VM_MAX_DEVICES)
		return sl_fail(err, SL_E_LIMIT, "the board is too large");
	fit_to_qemu(&machine.platform);
	SL_TRY(sl_soc_new(&machine.platform, &soc, err));
	machine.ram.size = strtoull(argument(argc, argv, "memory="), NULL, 10);
	machine.drivers_are_modules = !strcmp(argument(argc, argv, "drivers="), "modules");
	machine.window = (struct window){ &machine.ram, &machine.platform.trace, .soc = soc };
	machine.sysregs = (struct sysregs){ &machine.platform, .soc = soc };
	cluster_init(&machine.cluster, soc, &machine.ram);
	for (int i = 0; i < SL_VM_MAX_CPUS; i++) {
		machine.cpus[i].cluster = &machine.cluster;
		machine.cpus[i].number = i;
	}
	if (*internals)
		SL_TRY(load_internals(internals, err));
	if (*fault)
		SL_TRY(sl_soc_inject(soc, fault, err));
	return monitor_start(&machine.monitor, &machine.cluster, argument(argc, argv, "log="),
			     argument(argc, argv, "exchange="), err);
}

int qemu_plugin_install(qemu_plugin_id_t id, const void *info, int argc, char **argv)
{
	struct sl_error err;

	(void)info;
	fail_into(argument(argc, argv, "failure="));
	check(build(argc, argv, &err), &err);
	qemu_register(id,
		      &(struct qemu_callbacks){ .translate = on_translation,
						.translations_dropped = on_translations_dropped });
	return 0;
}
