/*
 * The QEMU plugin, which writes the feed (arch/feed.h). QEMU's callbacks carry no context, so its
 * state is global. QEMU translates under one lock, which covers all that only translation touches.
 */
#ifndef SL_PLUGIN_PLUGIN_H
#define SL_PLUGIN_PLUGIN_H

#include "arch/feed.h"
#include "base/buffer.h"
#include "qemu.h"

/* writer.c: the calling thread's feed. */

/* The default model would call the dynamic loader for each block. */
#define FAST_TLS _Thread_local __attribute__((tls_model("initial-exec")))

#define LARGEST_PAGE 65536

struct feed_handle {
	struct sl_feed *feed; /* A private one, which nobody reads, if the board could give none. */
	int id;		      /* -1 then. */
};

extern struct sl_feed_control *control;
extern FAST_TLS struct feed_handle self;
/* What self.feed is until a thread has its own. It has no room, so the first write notices. */
extern struct sl_feed no_feed;
/* The first thread's feed is mapped over this, so a lone thread's has a fixed address. */
extern __attribute__((visibility("hidden"))) union feed_pages {
	struct sl_feed feed;
	alignas(LARGEST_PAGE) char page;
} first_feed;

/* The block at which the thread takes the slow path, whatever room it has. */
extern FAST_TLS uint64_t feed_stop;

/* Kills the process, and has the board end the run with errno as the cause. */
_Noreturn void give_up(void);
struct feed_handle feed_attach(int id);
/* @sibling is the caller's feed if the new one is for a thread of its process, or else -1. */
struct feed_handle feed_request(int sibling);
/* Moves a feed to @place, over whatever is mapped there. */
struct feed_handle feed_move(struct feed_handle handle, struct sl_feed *place);
void feed_detach(struct feed_handle handle);
/* Publishes what has been written, and waits until more can be. */
void feed_make_room(void);
/* The same, but only if the room that was made has been used up. */
void feed_keep_room(void);
/* Publishes what has been written, and says how much that is. */
struct sl_feed_heads feed_publish(void);
void feed_send(struct sl_feed_event event);
void feed_send_note(struct sl_feed_note note, const char *name);
void feed_define(struct sl_feed_code record, const void *contents);
/* Has the board answer self.feed->file_request. With no board, the answer is no file. */
void feed_ask_for_file(void);
void wake_board(void);
/* False if the time ran out. Kills the process if the board has gone. */
bool wait_for_board(_Atomic uint32_t *word, uint32_t while_equal);

/* imports.c */

typedef void any_function(void);

/* From now on QEMU calls @replacement for the C library's @name. False if it never calls that. */
bool imports_redirect(const char *name, any_function *replacement);

/* placement.c */

void placement_init(void);

/* calls.c: changing system calls, and answering them in the host's place. */

struct call {
	int64_t number;
	uint64_t arguments[QEMU_SYSCALL_ARGUMENTS];
};

/* Gives a call's result, or minus an errno value. It may wait, as QEMU's own calls do. */
typedef int64_t call_answer(const uint64_t *arguments);

/* The calling thread's current or latest call, as the guest made it. */
extern FAST_TLS struct call current_call;

void calls_init(void);
void calls_instrument(struct qemu_plugin_insn *svc);
/* Sets current_call, given what QEMU is about to do. */
void calls_begin(int64_t number, const uint64_t arguments[QEMU_SYSCALL_ARGUMENTS]);
/* Whether the host's kernel will see the current call. */
bool calls_reach_host(void);

/* affinity.c and views.c: the board's CPUs, by system calls and by files. NULL if it is neither. */

call_answer *affinity_examine(const struct call *call);
/* Whether the child will have anything to inherit. */
bool affinity_before_clone(void);
void affinity_inherit(void);
void affinity_forget(void);
struct sl_cpuset affinity_of(pid_t tid);
/* Waits until the board has replayed the thread up to here, and gives its CPU there. */
uint32_t ask_board(void);

call_answer *views_examine(const struct call *call);
void views_after_call(const struct call *call, int64_t result);

/* tasks.c: threads, forks and execs. */

void tasks_start_program(int previous_feed);
/* Gives a thread that has not run yet the feed that its parent prepared. */
void tasks_take_child_feed(void);
int tasks_before_clone(const uint64_t *arguments);
void tasks_after_clone(int64_t result);
/* Returns only if the program is not ours to run. */
void tasks_exec(int folder, uint64_t path, uint64_t argv, uint64_t envp);
void tasks_thread_ended(void);
/* From the guest's memory. Kills the process if there is no memory for it. */
bool tasks_read_string(uint64_t address, struct sl_buffer *text);

/* names.c */

void names_after_call(int64_t number, const uint64_t *arguments, int64_t result);

/* death.c */

void death_watch(void);

/* blocks.c: instrumenting code. */

void blocks_translate(struct qemu_plugin_tb *tb);
/* From now on, translated code may be run by several threads. */
void blocks_expect_threads(void);

/* start.c */

/* From a thread's first callback. */
void start_thread(void);

/* cpu.c: QEMU's state of the calling thread's CPU. */

struct general_registers {
	uint64_t x[31], sp, pc;
};

#define SVE_LONGEST_VECTOR 256U

struct vector_registers {
	uint8_t z[32][SVE_LONGEST_VECTOR], p[16][SVE_LONGEST_VECTOR / 8];
};

/* Up to date between blocks. NULL until cpu_adopt(), and on a host that is not known here. */
extern FAST_TLS const struct general_registers *cpu_registers;

/* From a callback, before the thread runs anything. Has DC ZVA clear one line of 64 bytes. */
void cpu_adopt(bool is_first);
unsigned int cpu_zero_size(void);
/* NULL in a QEMU that shows registers, which has no need of it. */
const struct vector_registers *cpu_vectors(void);
void cpu_set_cache_type(uint64_t ctr);

/* Number 31 is the stack pointer in the one, and zero in the other. */
static inline uint64_t cpu_base_register(unsigned int number)
{
	return number == 31 ? cpu_registers->sp : cpu_registers->x[number];
}

static inline uint64_t cpu_data_register(unsigned int number)
{
	return number == 31 ? 0 : cpu_registers->x[number];
}

static inline bool sve_is_access(uint32_t opcode)
{
	return (opcode & 0x9e000000) == 0x84000000;
}

/* accesses.c, unreported.c and sve.c. @index is that of an instruction in its block. */

void accesses_report(unsigned int index, uint64_t address, unsigned int size, bool is_store);
/* For those that QEMU reports. */
void accesses_instrument(struct qemu_plugin_insn *instruction, uint32_t opcode, unsigned int index,
			 bool threaded);
/* False if it is none of those that QEMU does not report. */
bool unreported_instrument(struct qemu_plugin_insn *instruction, uint32_t opcode, uintptr_t index);
bool sve_is_unreported(uint32_t opcode);
void sve_report(uint32_t opcode, unsigned int index);
void sve_set_length(unsigned int bytes);

/* regions.c */

/* After a system call that has succeeded. */
void regions_follow(int64_t number, const uint64_t arguments[QEMU_SYSCALL_ARGUMENTS],
		    uint64_t result);
void regions_add_anonymous(uint64_t start, uint64_t length);

/* allocations.c, if the board wants them. */

/* While translating: the board has given its @answer about the mapping at @start. */
void allocations_learn(uint32_t mapping, uint64_t start, const struct sl_feed_file_request *answer);
/* After the callback that reports the block. */
void allocations_instrument(struct qemu_plugin_tb *tb, const struct sl_feed_code *block,
			    const uint32_t *code);
/* After a system call that has succeeded. */
void allocations_follow(int64_t number, const uint64_t arguments[QEMU_SYSCALL_ARGUMENTS],
			uint64_t result);
void allocations_start_thread(bool is_first);

/* signals.c: handlers and faults. */

#define SIGNALS 64

/* Once QEMU has set its handler for the signal. */
void signals_watch(int signal);
void signals_note_action(uint64_t signal, uint64_t action);
/* In these two, the low half of @address is enough. */
bool signals_has_handler_at(uint64_t address);
/* Whether the code at @address can be what @signal, which may be any number, is delivered to. */
bool signals_may_start(uint64_t signal, uint64_t address);
void signals_note_start(unsigned int signal);
/* While a signal that has arrived is due, sends the next few blocks down the slow path. */
void signals_expect_handler(void);
void signals_force_slow_path(void);
/* Whether QEMU holds a signal for this thread, which it will deliver before the next block. */
bool signals_are_due(void);
/* Whether the latest to arrive has SA_RESTART. */
bool signals_restart_calls(void);

/* frame.c */

struct signal_frame {
	unsigned int signal;
	uint64_t interrupted;
};

/*
 * From the callback of the block at @handler, which @may_ask if it has QEMU_PLUGIN_CB_R_REGS. False
 * if the handler was simply called.
 */
bool frame_read(uint64_t handler, bool may_ask, struct signal_frame *frame);

/* memory.c: the guest's address space. */

extern uintptr_t guest_base; /* What to add to a guest address to get the host's. */

bool memory_read(uint64_t address, void *to, size_t size);
bool memory_write(uint64_t address, const void *from, size_t size);
/* The id of the mapping that holds @address, which is defined in the feed if it is new. */
uint32_t memory_mapping_at(uint64_t address);
/* Before the guest maps code from @fd, which it may close and delete before any of that runs. */
void memory_show_file(int fd, uint64_t offset);
/* What was known of mappings in this range no longer holds. */
void memory_forget(uint64_t address, uint64_t length);
void memory_init(void);

#endif
