/*
 * Tells the board how the program gets memory: see arch/allocations.h. The board says where the
 * allocators are. Their arguments are read as they start, and their results where they return to.
 * Only the outermost call counts, so operator new hides the malloc() that it calls.
 */
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "arch/linux.h"
#include "plugin.h"

#define LINK_REGISTER 30
#define USUAL_STACK   (8 * SL_MIB)
#define ADDRESS_BITS  SL_BITS64(55, 0) /* An allocator may put a tag above them. */

struct entry {
	uint64_t address;
	uint32_t mapping, kind;
};

static SL_VEC(struct entry) entries;

/* The allocator that the calling thread is in, unless .returns_to is 0. */
static FAST_TLS struct {
	enum sl_allocator_kind kind;
	uint64_t arguments[4];
	uint64_t returns_to, sp;
} call;

/* The note comes before the block that is @ahead of the latest to have begun. */
static void send(struct sl_feed_note note, unsigned int ahead, const char *name)
{
	note.position = self.feed->writer.blocks - 1 + ahead;
	note.address &= ADDRESS_BITS;
	feed_send_note(note, name);
}

static void send_freed(uint64_t address)
{
	if (address)
		send((struct sl_feed_note){ .kind = SL_FREED, .address = address }, 0, "");
}

static void on_entry(unsigned int vcpu, void *kind)
{
	const struct general_registers *now = cpu_registers;

	(void)vcpu;
	if (!now || (call.returns_to && now->sp <= call.sp))
		return;
	call.kind = (enum sl_allocator_kind)(uintptr_t)kind;
	memcpy(call.arguments, now->x, sizeof(call.arguments));
	call.returns_to = now->x[LINK_REGISTER];
	call.sp = now->sp;
	if (call.kind == SL_LIKE_FREE)
		send_freed(now->x[0]);
	else
		send((struct sl_feed_note){ .kind = SL_NOTE_ASKED }, 0, "");
}

static uint64_t size_asked_for(void)
{
	static const uint8_t argument[] = { [SL_LIKE_MEMALIGN] = 1,
					    [SL_LIKE_POSIX_MEMALIGN] = 2,
					    [SL_LIKE_REALLOC] = 1,
					    [SL_LIKE_RUST_REALLOC] = 3 };

	return call.kind == SL_LIKE_CALLOC ? call.arguments[0] * call.arguments[1]
					   : call.arguments[argument[call.kind]];
}

static void report_result(uint64_t result)
{
	const bool resizes = call.kind == SL_LIKE_REALLOC || call.kind == SL_LIKE_RUST_REALLOC;
	const uint64_t size = size_asked_for();

	if (call.kind == SL_LIKE_POSIX_MEMALIGN &&
	    ((uint32_t)result || !memory_read(call.arguments[0], &result, sizeof(result))))
		return;
	if (resizes && result != call.arguments[0] && (result || !size))
		send_freed(call.arguments[0]);
	if (result && size)
		send((struct sl_feed_note){ .kind = SL_ALLOCATED,
					    .address = result,
					    .size = size,
					    .caller = call.returns_to },
		     0, "");
}

/*
 * If the stack is back at a return to another address, an exception has left the allocator. Code
 * that follows a call can also be jumped to, as the link register then shows.
 */
static void after_call(unsigned int vcpu, void *address)
{
	(void)vcpu;
	if (!call.returns_to || cpu_registers->sp < call.sp ||
	    (uint32_t)cpu_registers->x[LINK_REGISTER] != (uint32_t)(uintptr_t)address)
		return;
	if (call.returns_to == (uintptr_t)address && call.kind != SL_LIKE_FREE)
		report_result(cpu_registers->x[0]);
	call.returns_to = 0;
}

void allocations_learn(uint32_t mapping, uint64_t start, const struct sl_feed_file_request *answer)
{
	for (size_t i = 0; i < SL_MIN(answer->allocator_count, SL_MAX_ALLOCATORS); i++)
		if (!sl_vec_push(&entries, (struct entry){ start + answer->allocators[i].offset,
							   mapping, answer->allocators[i].kind }))
			give_up();
}

static bool follows_call(uint64_t address, const uint32_t *code)
{
	uint32_t before = 0;

	if (address % SL_PAGE_SIZE)
		before = code[-1];
	else
		(void)memory_read(address - SL_A64_SIZE, &before, sizeof(before));
	/* BL; or BLR, with or without authentication. */
	return (before & 0xfc000000) == 0x94000000 || (before & 0xfeff0000) == 0xd63f0000;
}

void allocations_instrument(struct qemu_plugin_tb *tb, const struct sl_feed_code *block,
			    const uint32_t *code)
{
	if (follows_call(block->address, code))
		qemu_plugin_register_vcpu_tb_exec_cb(tb, after_call, QEMU_PLUGIN_CB_NO_REGS,
						     (void *)block->address);
	SL_VEC_EACH(entry, &entries)
		if (entry->address == block->address && entry->mapping == block->mapping)
			qemu_plugin_register_vcpu_tb_exec_cb(tb, on_entry, QEMU_PLUGIN_CB_NO_REGS,
							     (void *)(uintptr_t)entry->kind);
}

/* System calls and stacks */

static void send_range(unsigned int kind, uint64_t start, uint64_t size)
{
	send((struct sl_feed_note){ .kind = (uint16_t)kind, .address = start, .size = size }, 1,
	     "");
}

static void send_mapping(uint64_t start, uint64_t size, uint64_t offset, const char *name)
{
	send((struct sl_feed_note){ .kind = SL_NOTE_MAPPING,
				    .address = start,
				    .size = sl_round_up(size, SL_PAGE_SIZE),
				    .offset = offset },
	     1, name);
}

static void on_anonymous(uint64_t start, uint64_t size)
{
	send_mapping(start, size, 0, "//anon");
	if (!call.returns_to)
		send_range(SL_MAPPED, start, size);
}

static void on_file(const uint64_t *arguments, uint64_t start)
{
	char link[32], path[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", (int)arguments[4]);
	send_range(SL_REPLACED, start, arguments[1]);
	if (!(arguments[2] & PROT_EXEC) && readlink(link, path, sizeof(path) - 1) > 0)
		send_mapping(start, arguments[1], arguments[5], path);
}

static void on_brk(uint64_t end)
{
	static _Atomic uint64_t start;

	if (!start)
		start = end;
	else if (end > start)
		send_mapping(start, end - start, 0, "[heap]");
}

void allocations_follow(int64_t number, const uint64_t arguments[QEMU_SYSCALL_ARGUMENTS],
			uint64_t result)
{
	if (number == SL_LINUX_MMAP && !(arguments[3] & MAP_ANONYMOUS))
		on_file(arguments, result);
	else if (number == SL_LINUX_MMAP && !(arguments[2] & PROT_EXEC))
		on_anonymous(result, arguments[1]);
	else if (number == SL_LINUX_MREMAP)
		on_anonymous(result, arguments[2]);
	else if (number == SL_LINUX_BRK)
		on_brk(result);
}

/* QEMU maps all of the first thread's stack at once, and as much as the limit allows. */
void allocations_start_thread(bool is_first)
{
	const uint64_t top = sl_round_up(cpu_registers->sp, SL_PAGE_SIZE);
	uint64_t size = USUAL_STACK;
	struct rlimit limit;

	if (!is_first) {
		send_range(SL_STACKED, cpu_registers->sp, 0);
		return;
	}
	if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
		size = SL_MIN(SL_MAX(size, limit.rlim_cur), top);
	send_mapping(top - size, size, 0, "[stack]");
}
