/*
 * The part of QEMU's public plugin interface that we call. Debian ships no header for it, and one
 * build must serve every QEMU. So this declares only what is the same in all of them, and qemu.c
 * has the rest.
 */
#ifndef SL_PLUGIN_QEMU_H
#define SL_PLUGIN_QEMU_H

#include <limits.h>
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

typedef void qemu_exec_callback(unsigned int vcpu, void *data);
typedef void qemu_memory_callback(unsigned int vcpu, qemu_plugin_meminfo_t info, uint64_t address,
				  void *data);

/* What a plugin defines. */
QEMU_EXPORT int qemu_plugin_install(qemu_plugin_id_t id, const void *info, int argc, char **argv);

/* What QEMU defines. */
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *tb, qemu_exec_callback *callback,
					  int flags, void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *insn,
					    qemu_exec_callback *callback, int flags, void *data);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_plugin_insn *insn, qemu_memory_callback *callback,
				      int flags, int directions, void *data);

size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *tb);
uint64_t qemu_plugin_tb_vaddr(const struct qemu_plugin_tb *tb);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *tb, size_t index);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *insn);
void *qemu_plugin_insn_haddr(const struct qemu_plugin_insn *insn);
unsigned int qemu_plugin_mem_size_shift(qemu_plugin_meminfo_t info);
bool qemu_plugin_mem_is_store(qemu_plugin_meminfo_t info);

struct qemu_plugin_hwaddr *qemu_plugin_get_hwaddr(qemu_plugin_meminfo_t info, uint64_t address);
bool qemu_plugin_hwaddr_is_io(const struct qemu_plugin_hwaddr *address);
uint64_t qemu_plugin_hwaddr_phys_addr(const struct qemu_plugin_hwaddr *address);

/* qemu.c: what differs between versions. */

#define QEMU_SYSCALL_ARGUMENTS 6

/* All but the first may be NULL. */
struct qemu_callbacks {
	void (*translate)(struct qemu_plugin_tb *tb);
	void (*syscall)(int64_t number, const uint64_t arguments[QEMU_SYSCALL_ARGUMENTS]);
	void (*syscall_return)(int64_t number, int64_t result);
	void (*cpu_gone)(void);
	void (*translations_dropped)(void);
	void (*exit)(void);
};

/* From qemu_plugin_install(), once. */
void qemu_register(qemu_plugin_id_t id, const struct qemu_callbacks *callbacks);
/* Has QEMU drop all translations, a little after the running block has ended. */
void qemu_retranslate(void);

/* Adds 1 to @counter before each run of @insn, with no call. False if this QEMU cannot. */
bool qemu_count_inline(struct qemu_plugin_insn *insn, uint64_t *counter);

bool qemu_shows_registers(void);
/* If so, from a callback with QEMU_PLUGIN_CB_R_REGS. X0 to X30 are 0 to 30, and SP is 31. */
void qemu_read_registers(size_t count, const unsigned int *numbers, uint64_t *values);
/* Likewise: the first @size bytes of SVE's register Z0 to Z31 or, from 32 on, P0 to P15. */
void qemu_read_vector(unsigned int number, void *to, size_t size);
/* Whether memory callbacks are made for SVE's gathers and scatters. */
bool qemu_reports_scattered_accesses(void);

/*
 * While translating. Before 9.0, QEMU ignores QEMU_PLUGIN_CB_R_REGS, and may never compute a
 * register that only a prefetch uses. This has 7.2 bring its state up to date before a
 * callback; 8.x cannot.
 */
void qemu_expect_register_reads(void);

#define QEMU_UNKNOWN_CPU UINT_MAX

/*
 * In a whole machine, the CPU that is running a callback with QEMU_PLUGIN_CB_R_REGS, which was told
 * @vcpu. The machine must have secure=on, and one host thread for its CPUs.
 */
unsigned int qemu_running_cpu(unsigned int vcpu);

#endif
