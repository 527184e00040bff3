#include "internals.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#include "arch/tree.h"
#include "arch/vm.h"

/* QEMU's ARMCPRegInfo. Only the place of the two functions differs between the known versions. */
struct sysreg {
	const char *name;
	uint8_t coprocessor, crn, crm, op0, op1, op2;
	int state, type, access, secure;
	union {
		uint64_t (*read)(void *cpu, const struct sysreg *reg);
		void (*write)(void *cpu, const struct sysreg *reg, uint64_t value);
	} words[32];
};

enum {
	STATE_AARCH64 = 1,
	TYPE_OVERRIDES = 1 << 7,
	TYPE_IS_DEVICE = 1 << 9, /* QEMU then holds its big lock around an access. */
	TYPE_HAS_NO_STATE = 1 << 10,
	ACCESS_FROM_EL1 = 0xfc,
	VIRTUAL_CLOCK = 1,
};

/* A new row takes a look at struct ARMCPRegInfo, and a run of tests/cli/vm-devices.sh. */
static const struct version {
	const char *number;
	unsigned int read_word; /* The function for writes follows it. */
	const char *define, *is_locked, *lock, *unlock;
	bool spins; /* A CPU that waits for another keeps its turn, for up to 100 ms. */
} versions[] = {
	{ "7.2", 6, "define_one_arm_cp_reg_with_opaque", "qemu_mutex_iothread_locked",
	  "qemu_mutex_lock_iothread_impl", "qemu_mutex_unlock_iothread", .spins = false },
	{ "10.0", 7, "define_one_arm_cp_reg_with_opaque", "bql_locked", "bql_lock_impl",
	  "bql_unlock", .spins = false },
	{ "11.1", 7, "define_one_arm_cp_reg", "bql_locked", "bql_lock_impl", "bql_unlock",
	  .spins = true },
};

static struct {
	const struct version *version;
	void (*when_ready)(void *notifier);
	void *(*cpu)(int number);
	void (*end_turn)(void *cpu);
	void (*define)(void *cpu, const struct sysreg *reg, void *unused);
	void *(*find_object)(const char *path, const char *type, bool *is_ambiguous);
	uint64_t (*property)(void *object, const char *name, void *error);
	void *(*input)(void *device, int number);
	void (*set_irq)(void *input, int level);
	bool (*is_locked)(void);
	void (*lock)(const char *file, int line);
	void (*unlock)(void);
	int64_t (*clock)(int which);
} qemu;

static struct {
	struct internals_hooks hooks;
	void *cpus[SL_VM_MAX_CPUS];
	void *gic;
	unsigned int shared_lines;
} machine;

/* Serving the machine */

static int running_cpu(void)
{
	static void **current; /* It is a variable of the one thread that runs the CPUs. */
	int cpu = 0;

	if (!current)
		current = dlsym(RTLD_DEFAULT, "current_cpu");
	while (cpu + 1 < SL_VM_MAX_CPUS && machine.cpus[cpu] != *current)
		cpu++;
	return cpu;
}

static void wait_for_others(void)
{
	if (qemu.version->spins)
		qemu.end_turn(machine.cpus[running_cpu()]);
}

static unsigned int number_of(const struct sysreg *reg)
{
	return (unsigned int)SL_SYSREG(reg->op0, reg->op1, reg->crn, reg->crm, reg->op2);
}

/* CPUs share translated code, so @reg may be another CPU's. */
static uint64_t read_register(void *state, const struct sysreg *reg)
{
	(void)state;
	return machine.hooks.read(running_cpu(), number_of(reg));
}

static void write_register(void *state, const struct sysreg *reg, uint64_t value)
{
	(void)state;
	machine.hooks.write(running_cpu(), number_of(reg), value);
}

static void define(int cpu, unsigned int number)
{
	struct sysreg reg = {
		.name = "SIGHTLINE",
		.op0 = number >> 14 & 3,
		.op1 = number >> 11 & 7,
		.crn = number >> 7 & 15,
		.crm = number >> 3 & 15,
		.op2 = number & 7,
		.state = STATE_AARCH64,
		.type = TYPE_OVERRIDES | TYPE_IS_DEVICE | TYPE_HAS_NO_STATE,
		.access = ACCESS_FROM_EL1,
	};

	reg.words[qemu.version->read_word].read = read_register;
	reg.words[qemu.version->read_word + 1].write = write_register;
	qemu.define(machine.cpus[cpu], &reg, NULL);
}

/* The GIC's inputs are the shared lines, and then those of each CPU. */
static void set_line(unsigned int line, int cpu, bool level)
{
	const bool was_locked = qemu.is_locked();
	const unsigned int input =
		line >= SL_FIRST_SHARED_IRQ
			? line - SL_FIRST_SHARED_IRQ
			: machine.shared_lines + (unsigned int)cpu * SL_FIRST_SHARED_IRQ + line;

	if (!was_locked)
		qemu.lock(__FILE__, __LINE__);
	qemu.set_irq(qemu.input(machine.gic, (int)input), level);
	if (!was_locked)
		qemu.unlock();
}

static uint64_t now(void)
{
	return (uint64_t)qemu.clock(VIRTUAL_CLOCK);
}

static void on_ready(void *notifier, void *data)
{
	(void)notifier, (void)data;
	for (int cpu = 0; cpu < SL_VM_MAX_CPUS; cpu++)
		machine.cpus[cpu] = qemu.cpu(cpu);
	machine.gic = qemu.find_object("", "arm-gicv3", NULL);
	machine.shared_lines =
		(unsigned int)qemu.property(machine.gic, "num-irq", NULL) - SL_FIRST_SHARED_IRQ;
	machine.hooks.ready();
}

/* Recognizing QEMU */

/* Looks only at the first object, which is QEMU itself, for what --version would print. */
static int find_version(struct dl_phdr_info *object, size_t size, void *found)
{
	static const char before[] = "QEMU emulator version ";

	(void)size;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		const char *text = NULL;

		if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W))
			text = memmem((void *)(object->dlpi_addr + segment->p_vaddr),
				      segment->p_filesz, before, strlen(before));
		if (text)
			*(const char **)found = text + strlen(before);
	}
	return 1;
}

static const struct version *version_of(const char *text)
{
	for (size_t i = 0; i < SL_COUNT(versions); i++) {
		const size_t length = strlen(versions[i].number);

		if (!strncmp(text, versions[i].number, length) && text[length] == '.')
			return &versions[i];
	}
	return NULL;
}

/* Returns the name of one that QEMU does not export, or NULL. */
static const char *find_functions(void)
{
	const struct {
		const char *name;
		void *pointer;
	} functions[] = {
		{ "qemu_add_machine_init_done_notifier", &qemu.when_ready },
		{ "qemu_get_cpu", &qemu.cpu },
		{ "cpu_exit", &qemu.end_turn },
		{ qemu.version->define, &qemu.define },
		{ "object_resolve_path_type", &qemu.find_object },
		{ "object_property_get_uint", &qemu.property },
		{ "qdev_get_gpio_in", &qemu.input },
		{ "qemu_set_irq", &qemu.set_irq },
		{ qemu.version->is_locked, &qemu.is_locked },
		{ qemu.version->lock, &qemu.lock },
		{ qemu.version->unlock, &qemu.unlock },
		{ "qemu_clock_get_ns", &qemu.clock },
	};

	for (size_t i = 0; i < SL_COUNT(functions); i++) {
		void *function = dlsym(RTLD_DEFAULT, functions[i].name);

		if (!function)
			return functions[i].name;
		memcpy(functions[i].pointer, &function, sizeof(function));
	}
	return dlsym(RTLD_DEFAULT, "current_cpu") ? NULL : "current_cpu";
}

static const char *refuse(const char *version, const char *fault, const char *detail)
{
	static char reason[400];

	snprintf(reason, sizeof(reason),
		 "this board's system registers need QEMU's internals, and QEMU %.*s %s%s; put "
		 "Debian's qemu-system-aarch64 7.2, 10.0 or 11.1 first on the PATH, or choose a "
		 "board with memory-mapped devices, such as per-core-etr",
		 (int)strcspn(version, " \n"), version, fault, detail);
	return reason;
}

static const char *start(const struct internals_hooks *hooks)
{
	static struct {
		void (*notify)(void *notifier, void *data);
		void *links[2];
	} notifier = { .notify = on_ready };
	const char *version = "?", *missing;

	dl_iterate_phdr(find_version, &version);
	qemu.version = version_of(version);
	if (!qemu.version)
		return refuse(version, "is not one whose internals are known", "");
	missing = find_functions();
	if (missing)
		return refuse(version, "was built so that it hides ", missing);
	machine.hooks = *hooks;
	qemu.when_ready(&notifier);
	return NULL;
}

const struct internals sightline_internals = { start,	    define,	     set_line,
					       running_cpu, wait_for_others, now };
