/* The part of QEMU's public plugin interface that we call. Debian ships no header for it. */
#ifndef SL_PLUGIN_QEMU_H
#define SL_PLUGIN_QEMU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define QEMU_EXPORT __attribute__((visibility("default")))

typedef uint64_t qemu_plugin_id_t;
typedef uint32_t qemu_plugin_meminfo_t;
struct qemu_plugin_tb;
struct qemu_plugin_insn;
struct qemu_plugin_hwaddr;

enum {
	QEMU_PLUGIN_CB_NO_REGS = 0,
	QEMU_PLUGIN_CB_R_REGS = 1
};
enum {
	QEMU_PLUGIN_MEM_RW = 3
};
enum {
	QEMU_PLUGIN_INLINE_ADD_U64 = 0
};

typedef void qemu_exec_callback(unsigned int vcpu, void *data);
typedef void qemu_memory_callback(unsigned int vcpu, qemu_plugin_meminfo_t info, uint64_t address,
				  void *data);
typedef void qemu_translate_callback(qemu_plugin_id_t id, struct qemu_plugin_tb *tb);
typedef void qemu_simple_callback(qemu_plugin_id_t id);
typedef void qemu_vcpu_callback(qemu_plugin_id_t id, unsigned int vcpu);
typedef void qemu_syscall_callback(qemu_plugin_id_t id, unsigned int vcpu, int64_t number,
				   uint64_t a1, uint64_t a2, uint64_t a3, uint64_t a4, uint64_t a5,
				   uint64_t a6, uint64_t a7, uint64_t a8);
typedef void qemu_return_callback(qemu_plugin_id_t id, unsigned int vcpu, int64_t number,
				  int64_t result);

/* What a plugin defines. */
QEMU_EXPORT extern int qemu_plugin_version;
QEMU_EXPORT int qemu_plugin_install(qemu_plugin_id_t id, const void *info, int argc, char **argv);

void qemu_plugin_register_vcpu_tb_trans_cb(qemu_plugin_id_t id, qemu_translate_callback *callback);
void qemu_plugin_register_vcpu_exit_cb(qemu_plugin_id_t id, qemu_vcpu_callback *callback);
void qemu_plugin_register_vcpu_syscall_cb(qemu_plugin_id_t id, qemu_syscall_callback *callback);
void qemu_plugin_register_vcpu_syscall_ret_cb(qemu_plugin_id_t id, qemu_return_callback *callback);
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *tb, qemu_exec_callback *callback,
					  int flags, void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *insn,
					    qemu_exec_callback *callback, int flags, void *data);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_plugin_insn *insn, qemu_memory_callback *callback,
				      int flags, int directions, void *data);
/* Version 1 only: NULL in later ones, which is how they are told apart. */
__attribute__((weak)) void qemu_plugin_register_vcpu_insn_exec_inline(struct qemu_plugin_insn *insn,
								      int operation, void *counter,
								      uint64_t amount);

size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *tb);
uint64_t qemu_plugin_tb_vaddr(const struct qemu_plugin_tb *tb);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *tb, size_t index);
void *qemu_plugin_insn_haddr(const struct qemu_plugin_insn *insn);
unsigned int qemu_plugin_mem_size_shift(qemu_plugin_meminfo_t info);
bool qemu_plugin_mem_is_store(qemu_plugin_meminfo_t info);

/* For whole machines. A reset drops all callbacks and translations, then calls @callback. */
void qemu_plugin_reset(qemu_plugin_id_t id, qemu_simple_callback *callback);
void qemu_plugin_register_flush_cb(qemu_plugin_id_t id, qemu_simple_callback *callback);
struct qemu_plugin_hwaddr *qemu_plugin_get_hwaddr(qemu_plugin_meminfo_t info, uint64_t address);
bool qemu_plugin_hwaddr_is_io(const struct qemu_plugin_hwaddr *address);
uint64_t qemu_plugin_hwaddr_phys_addr(const struct qemu_plugin_hwaddr *address);

/* Versions 2 and up, which hand over GLib's arrays. */
struct glib_array {
	char *data;
	unsigned int length;
};

__attribute__((weak)) struct glib_array *qemu_plugin_get_registers(void);
__attribute__((weak)) void qemu_plugin_read_register(void *handle, struct glib_array *bytes);
__attribute__((weak)) struct glib_array *g_byte_array_new(void);
__attribute__((weak)) void g_byte_array_unref(struct glib_array *array);
__attribute__((weak)) unsigned int g_array_get_element_size(struct glib_array *array);
__attribute__((weak)) void g_array_unref(struct glib_array *array);

/* Sets qemu_plugin_version to one that this QEMU takes. It is read before anything is called. */
#define QEMU_CHOOSE_VERSION()                                                             \
	int qemu_plugin_version;                                                          \
	__attribute__((constructor)) static void choose_version(void)                     \
	{                                                                                 \
		qemu_plugin_version = qemu_plugin_register_vcpu_insn_exec_inline ? 1 : 2; \
	}

#endif
