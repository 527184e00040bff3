/*
 * All that differs between the versions of QEMU's plugin interface, as far as we use it.
 *
 *	QEMU		takes API	what changed
 *	7.2 to 8.2	0 to 1
 *	9.0 to 11.0	2 to 2...6	registers can be read; no inline add to a plain address
 *	11.1		7		callbacks lose the plugin's ID in front, and gain user data
 *
 * From 10.0, when a machine's CPUs share one host thread, a callback is given the number of the CPU
 * that translated its block, and not of the one that runs it. qemu_running_cpu() corrects that.
 */
#include "qemu.h"

#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/bits.h"

#define WEAK __attribute__((weak)) /* NULL in a QEMU that lacks it. */

enum {
	API_INLINE_ADD = 1,
	API_REGISTERS = 2,
	API_USER_DATA = 7
};

/* The type depends on the API. One that reads no argument suits them all. */
typedef void any_callback(void);
/* Before API 7 these have no last argument, and so ignore it. */
typedef void registration(qemu_plugin_id_t id, any_callback *callback, void *data);

registration qemu_plugin_register_vcpu_tb_trans_cb, qemu_plugin_register_vcpu_syscall_cb,
	qemu_plugin_register_vcpu_syscall_ret_cb, qemu_plugin_register_vcpu_exit_cb,
	qemu_plugin_register_flush_cb, qemu_plugin_register_atexit_cb, qemu_plugin_reset;

/* Up to QEMU 8.2. */
WEAK void qemu_plugin_register_vcpu_insn_exec_inline(struct qemu_plugin_insn *insn, int operation,
						     void *counter, uint64_t amount);
enum {
	QEMU_PLUGIN_INLINE_ADD_U64 = 0
};

/* From QEMU 9.0, which hands over GLib's arrays. */
struct glib_array {
	char *data;
	unsigned int length;
};

/* How each entry of the list begins. Later versions add to it. */
struct register_entry {
	void *handle;
	const char *name;
};

WEAK struct glib_array *qemu_plugin_get_registers(void);
WEAK void qemu_plugin_read_register(void *handle, struct glib_array *bytes);
WEAK struct glib_array *g_byte_array_new(void);
WEAK struct glib_array *g_byte_array_set_size(struct glib_array *array, unsigned int length);
WEAK void g_byte_array_unref(struct glib_array *array);
WEAK unsigned int g_array_get_element_size(struct glib_array *array);
WEAK void g_array_unref(struct glib_array *array);

/* From API 6. */
WEAK void qemu_plugin_set_pc(uint64_t address);

/* How the "virt" machine numbers its CPUs, with a GICv3. */
#define MPIDR_AFF0	SL_BITS(7, 0)
#define MPIDR_AFF1	SL_BITS(15, 8)
#define MPIDR_RES1	SL_BIT(31)
#define CPUS_IN_CLUSTER 16

/* Choosing the API */

/* Looks only at the first object, which is QEMU itself. */
static int find_constant(struct dl_phdr_info *object, size_t size, void *text)
{
	(void)size;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
		    memmem((void *)(object->dlpi_addr + segment->p_vaddr), segment->p_filesz, text,
			   strlen(text)))
			return 1;
	}
	return -1;
}

/* It exports the same functions as 11.1, so only what --version would print tells them apart. */
static bool is_qemu_11_0(void)
{
	return dl_iterate_phdr(find_constant, (void *)" version 11.0.") > 0;
}

QEMU_EXPORT extern int qemu_plugin_version;
int qemu_plugin_version;

/* QEMU checks the number before it calls the plugin, and only then says which it would take. */
__attribute__((constructor)) static void choose_api(void)
{
	if (qemu_plugin_register_vcpu_insn_exec_inline)
		qemu_plugin_version = API_INLINE_ADD;
	else if (!qemu_plugin_set_pc || is_qemu_11_0())
		qemu_plugin_version = API_REGISTERS;
	else
		qemu_plugin_version = API_USER_DATA;
}

/* Callbacks */

static qemu_plugin_id_t plugin_id;
static struct qemu_callbacks plugin;

static void translate(struct qemu_plugin_tb *tb)
{
	plugin.translate(tb);
}

static void enter_syscall(unsigned int vcpu, int64_t number, uint64_t a0, uint64_t a1, uint64_t a2,
			  uint64_t a3, uint64_t a4, uint64_t a5)
{
	(void)vcpu;
	plugin.syscall(number, (const uint64_t[]){ a0, a1, a2, a3, a4, a5 });
}

static void leave_syscall(unsigned int vcpu, int64_t number, int64_t result)
{
	(void)vcpu;
	plugin.syscall_return(number, result);
}

static void translate_with_id(qemu_plugin_id_t id, struct qemu_plugin_tb *tb)
{
	(void)id;
	translate(tb);
}

static void enter_syscall_with_id(qemu_plugin_id_t id, unsigned int vcpu, int64_t number,
				  uint64_t a0, uint64_t a1, uint64_t a2, uint64_t a3, uint64_t a4,
				  uint64_t a5)
{
	(void)id;
	enter_syscall(vcpu, number, a0, a1, a2, a3, a4, a5);
}

static void leave_syscall_with_id(qemu_plugin_id_t id, unsigned int vcpu, int64_t number,
				  int64_t result)
{
	(void)id;
	leave_syscall(vcpu, number, result);
}

#define FOR_THIS_API(callback)                                             \
	(qemu_plugin_version >= API_USER_DATA ? (any_callback *)(callback) \
					      : (any_callback *)callback##_with_id)

static void register_callbacks(void)
{
	qemu_plugin_register_vcpu_tb_trans_cb(plugin_id, FOR_THIS_API(translate), NULL);
	if (plugin.syscall)
		qemu_plugin_register_vcpu_syscall_cb(plugin_id, FOR_THIS_API(enter_syscall), NULL);
	if (plugin.syscall_return)
		qemu_plugin_register_vcpu_syscall_ret_cb(plugin_id, FOR_THIS_API(leave_syscall),
							 NULL);
	if (plugin.cpu_gone)
		qemu_plugin_register_vcpu_exit_cb(plugin_id, plugin.cpu_gone, NULL);
	if (plugin.translations_dropped)
		qemu_plugin_register_flush_cb(plugin_id, plugin.translations_dropped, NULL);
	if (plugin.exit)
		qemu_plugin_register_atexit_cb(plugin_id, plugin.exit, NULL);
}

void qemu_register(qemu_plugin_id_t id, const struct qemu_callbacks *callbacks)
{
	plugin_id = id;
	plugin = *callbacks;
	register_callbacks();
}

/* A reset drops the callbacks too. */
void qemu_retranslate(void)
{
	qemu_plugin_reset(plugin_id, register_callbacks, NULL);
}

/* What only some can do */

bool qemu_count_inline(struct qemu_plugin_insn *insn, uint64_t *counter)
{
	if (!qemu_plugin_register_vcpu_insn_exec_inline)
		return false;
	qemu_plugin_register_vcpu_insn_exec_inline(insn, QEMU_PLUGIN_INLINE_ADD_U64, counter, 1);
	return true;
}

bool qemu_shows_registers(void)
{
	return qemu_plugin_get_registers && qemu_plugin_read_register && g_byte_array_new;
}

/* How QEMU 7.2 describes a function that translated code calls. */
struct helper {
	void *function;
	const char *name;
	unsigned int flags, types;
};

#define HELPER_NEITHER_READS_NOR_WRITES 1U
#define HELPER_ONLY_READS		2U

/* @name may be any pointer. */
static bool is_callback_helper(const char *name)
{
	static const char wanted[] = "plugin_vcpu_udata_cb";
	char text[sizeof(wanted)];
	const struct iovec local = { text, sizeof(text) }, remote = { (void *)name, sizeof(text) };

	return process_vm_readv(gettid(), &local, 1, &remote, 1, 0) == sizeof(text) &&
	       memcmp(text, wanted, sizeof(text)) == 0;
}

/* Looks only at the first object, which is QEMU itself. Its names lie before its tables. */
static int let_callbacks_read(struct dl_phdr_info *object, size_t size, void *unused)
{
	const ElfW(Phdr) *tables = object->dlpi_phdr;
	const uintptr_t page = (uintptr_t)getpagesize();
	uintptr_t start;

	(void)size, (void)unused;
	while (tables->p_type != PT_GNU_RELRO)
		if (++tables == object->dlpi_phdr + object->dlpi_phnum)
			return 1;
	start = sl_round_up(object->dlpi_addr + tables->p_vaddr, sizeof(void *));
	for (size_t at = 0; at + sizeof(struct helper) < tables->p_memsz; at += sizeof(void *)) {
		struct helper *helper = (void *)(start + at);

		if (helper->flags == HELPER_NEITHER_READS_NOR_WRITES &&
		    (uintptr_t)helper->name - object->dlpi_addr < tables->p_vaddr &&
		    is_callback_helper(helper->name) &&
		    mprotect((void *)sl_round_down((uintptr_t)&helper->flags, page), page,
			     PROT_READ | PROT_WRITE) == 0)
			helper->flags = HELPER_ONLY_READS;
	}
	return 1;
}

void qemu_expect_register_reads(void)
{
	static bool done;

	if (!done && !qemu_shows_registers())
		dl_iterate_phdr(let_callbacks_read, NULL);
	done = true;
}

static const struct register_entry *entry_at(struct glib_array *list, size_t index)
{
	return (const void *)(list->data + index * g_array_get_element_size(list));
}

static uint64_t read_register(void *handle, struct glib_array *scratch)
{
	uint64_t value = 0;

	qemu_plugin_read_register(handle, g_byte_array_set_size(scratch, 0));
	if (scratch->length == sizeof(value))
		memcpy(&value, scratch->data, sizeof(value));
	return value;
}

/* The general registers are listed first, in order. */
void qemu_read_registers(size_t count, const unsigned int *numbers, uint64_t *values)
{
	struct glib_array *list = qemu_plugin_get_registers(), *scratch = g_byte_array_new();

	for (size_t i = 0; i < count; i++)
		values[i] = read_register(entry_at(list, numbers[i])->handle, scratch);
	g_byte_array_unref(scratch);
	g_array_unref(list);
}

static bool find_register(const char *name, void **handle)
{
	struct glib_array *list = qemu_plugin_get_registers();
	size_t i = 0;
	bool found;

	while (i < list->length && strcmp(entry_at(list, i)->name, name) != 0)
		i++;
	found = i < list->length;
	if (found)
		*handle = entry_at(list, i)->handle;
	g_array_unref(list);
	return found;
}

void qemu_read_vector(unsigned int number, void *to, size_t size)
{
	static void *_Atomic handles[48];
	struct glib_array *bytes = g_byte_array_new();
	void *handle = handles[number];
	char name[16];

	if (!handle) {
		snprintf(name, sizeof(name), "%c%u", number < 32 ? 'z' : 'p', number % 32);
		find_register(name, &handle);
		handles[number] = handle;
	}
	memset(to, 0, size);
	if (handle)
		qemu_plugin_read_register(handle, bytes);
	if (bytes->length)
		memcpy(to, bytes->data, SL_MIN(size, bytes->length));
	g_byte_array_unref(bytes);
}

/* 11.1 makes none again. 11.0 is taken to be like it, which is right either way. */
bool qemu_reports_scattered_accesses(void)
{
	return qemu_shows_registers() && !qemu_plugin_set_pc;
}

/* Plugins are not shown MPIDR_EL1, but in a CPU with EL3 and no EL2, VMPIDR_EL2 is a copy of it. */
unsigned int qemu_running_cpu(unsigned int vcpu)
{
	static struct glib_array *scratch;
	static void *vmpidr;
	uint64_t mpidr;

	if (!qemu_shows_registers())
		return vcpu;
	if (!scratch) {
		if (!find_register("VMPIDR_EL2", &vmpidr))
			return QEMU_UNKNOWN_CPU;
		scratch = g_byte_array_new();
	}
	mpidr = read_register(vmpidr, scratch);
	if (!(mpidr & MPIDR_RES1))
		return QEMU_UNKNOWN_CPU;
	return (unsigned int)(SL_GET(MPIDR_AFF1, mpidr) * CPUS_IN_CLUSTER +
			      SL_GET(MPIDR_AFF0, mpidr));
}
