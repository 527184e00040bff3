/*
 * The plugin for qemu-system-aarch64, which gives a guest kernel a board's CoreSight devices. QEMU
 * runs all its CPUs on one thread, so nothing here needs a lock.
 *
 *	board=FILE	the board's device tree
 *	drivers=modules	no driver of those devices is in the kernel's own image
 *	failure=FILE	where to say why the plugin has ended the machine
 *	log=FILE	where to list every access to a register
 */
#include "../qemu.h"
#include "arch/etm4.h"
#include "cpu.h"
#include "failure.h"
#include "opcodes.h"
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
	struct cluster cluster;
	struct cpu cpus[SL_VM_MAX_CPUS];

	bool awake;	       /* Blocks are followed only once a driver has written a register. */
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
	unsigned int number = qemu_running_cpu(vcpu);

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

static void on_access(unsigned int vcpu, qemu_plugin_meminfo_t info, uint64_t virtual, void *unused)
{
	uint64_t address = physical_address(info, virtual);
	const struct sl_device *device;

	(void)vcpu, (void)unused;
	if (!window_holds(address))
		return;
	for (size_t i = 0; i < machine.platform.cpus.count; i++)
		cpu_catch_up(&machine.cpus[i]);
	device = window_access(&machine.window, address, 1U << qemu_plugin_mem_size_shift(info),
			       qemu_plugin_mem_is_store(info));
	if (!device || device->cpu < 0 || !qemu_plugin_mem_is_store(info))
		return;
	cpu_set_tracing(&machine.cpus[device->cpu],
			!(sl_soc_peek(machine.cluster.soc, device->base + SL_TRCSTATR, 4) &
			  SL_TRCSTATR_IDLE));
	if (!machine.awake)
		qemu_retranslate();
	machine.awake = true;
}

/* While it is translated */

static void watch(struct qemu_plugin_tb *tb, size_t index, qemu_memory_callback *callback)
{
	qemu_plugin_register_vcpu_mem_cb(qemu_plugin_tb_get_insn(tb, index), callback,
					 QEMU_PLUGIN_CB_R_REGS, QEMU_PLUGIN_MEM_RW, NULL);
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
		else if (reads_return_address(code[i]))
			note_read(address, reg);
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
}

/* The first instruction runs with no MMU, so it shows where QEMU keeps the RAM. */
static enum sl_status find_ram(uint8_t *first, uint64_t address, struct sl_error *err)
{
	struct sl_dma ram = { .address = SL_VM_RAM_BASE, .size = SL_VM_WINDOW - SL_VM_RAM_BASE };

	if (!ram_holds(address, SL_A64_SIZE))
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

static enum sl_status build(int argc, char **argv, struct sl_error *err)
{
	const char *log = argument(argc, argv, "log=");
	struct sl_soc *soc;

	SL_TRY(sl_platform_load(argument(argc, argv, "board="), &machine.platform, err));
	if (machine.platform.cpus.count > SL_VM_MAX_CPUS ||
	    machine.platform.trace.devices.count > SL_VM_MAX_DEVICES)
		return sl_fail(err, SL_E_LIMIT, "the board is too large");
	SL_TRY(sl_soc_new(&machine.platform, &soc, err));
	machine.drivers_are_modules = !strcmp(argument(argc, argv, "drivers="), "modules");
	machine.window = (struct window){ &machine.ram, &machine.platform.trace, .soc = soc };
	cluster_init(&machine.cluster, soc, &machine.ram);
	for (int i = 0; i < SL_VM_MAX_CPUS; i++) {
		machine.cpus[i].cluster = &machine.cluster;
		machine.cpus[i].number = i;
	}
	return *log ? sl_soc_log_bus(soc, log, err) : SL_OK;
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
