/* Describes each block once, when it is translated, and reports it each time that it runs. */
#include <signal.h>

#include "arch/linux.h"
#include "repeatable/repeatable.h"

static uint32_t next_block;
static _Atomic bool threaded;

static bool is_svc(uint32_t opcode)
{
	return (opcode & 0xffe0001f) == 0xd4000001;
}

static struct sl_feed *feed_with_room(uintptr_t label)
{
	static FAST_TLS bool started;

	if (self.feed == &no_feed)
		tasks_take_child_feed();
	if (!started)
		start_thread();
	started = true;
	if (turns) {
		turn_before_block((uint32_t)label);
		feed_keep_room();
	} else {
		feed_make_room();
	}
	return self.feed;
}

static inline void write_block(struct sl_feed *feed, uint32_t id)
{
	uint64_t position = feed->writer.blocks;

	feed->path[position % SL_FEED_PATH] = id;
	feed->writer.mark = 0;
	/* A thread can be killed between any two stores, and the board then trusts the count. */
	atomic_signal_fence(memory_order_release);
	feed->writer.blocks = position + 1;
}

static void announce_handler(uint64_t address, bool may_ask)
{
	struct signal_frame frame;

	if (!frame_read(address, may_ask, &frame))
		return;
	signals_note_start(frame.signal);
	feed_send((struct sl_feed_event){
		.kind = SL_FEED_HANDLER,
		.stop = { sl_feed_progress(self.feed), frame.signal, frame.interrupted },
	});
}

/*
 * Apart, so that the common case needs no stack frame. The first blocks after a signal come here
 * too, in case its handler was translated before it was installed, as a plain block.
 */
__attribute__((noinline)) static void on_block_slowly(uintptr_t label)
{
	struct sl_feed *feed = feed_with_room(label);

	if (signals_has_handler_at(label >> 32))
		announce_handler(label >> 32, false);
	write_block(feed, (uint32_t)label);
	signals_force_slow_path();
}

/* A block's @label holds its id, and above that the low half of its address. */
static inline void report_block(struct sl_feed *feed, void *label)
{
	if (SL_LIKELY(feed->writer.blocks < feed->writer.block_limit))
		write_block(feed, (uint32_t)(uintptr_t)label);
	else
		on_block_slowly((uintptr_t)label);
}

static void on_block(unsigned int vcpu, void *label)
{
	(void)vcpu;
	report_block(self.feed, label);
}

/* Two dependent loads fewer, which is most of the cost. */
static void on_lone_block(unsigned int vcpu, void *label)
{
	(void)vcpu;
	report_block(&first_feed.feed, label);
}

static void on_handler_block(unsigned int vcpu, void *label)
{
	struct sl_feed *feed = feed_with_room((uintptr_t)label);

	(void)vcpu;
	announce_handler((uintptr_t)label >> 32, true);
	write_block(feed, (uint32_t)(uintptr_t)label);
	signals_force_slow_path();
}

static void on_mark(unsigned int vcpu, void *mark)
{
	(void)vcpu;
	self.feed->writer.mark = (uintptr_t)mark;
}

/* A race needs turns that can end between a load and a store of one block. */
static void on_mark_in_turn(unsigned int vcpu, void *mark)
{
	on_mark(vcpu, mark);
	if (SL_UNLIKELY(turn_steps_left))
		turn_before_access();
}

static void on_lone_mark(unsigned int vcpu, void *mark)
{
	(void)vcpu;
	first_feed.feed.writer.mark = (uintptr_t)mark;
}

/*
 * Nothing tells a plugin that a block was cut short by a fault, so each instruction that could
 * fault leaves a mark. An inline add is much cheaper than a call, but has one address for all
 * threads.
 */
static void mark_instruction(struct qemu_plugin_insn *instruction, uintptr_t mark)
{
	qemu_exec_callback *shared = turns ? on_mark_in_turn : on_mark;

	if (threaded || !qemu_count_inline(instruction, &first_feed.feed.writer.mark))
		qemu_plugin_register_vcpu_insn_exec_cb(instruction,
						       threaded ? shared : on_lone_mark,
						       QEMU_PLUGIN_CB_NO_REGS, (void *)mark);
}

static void instrument(struct qemu_plugin_tb *tb, const uint32_t *code, size_t length)
{
	uintptr_t marks = 0;

	for (unsigned int i = 0; i < length; i++) {
		struct qemu_plugin_insn *instruction = qemu_plugin_tb_get_insn(tb, i);

		if (is_svc(code[i]))
			calls_instrument(instruction);
		/* The first needs none: a block that faults with no mark has faulted there. */
		if (sl_a64_may_fault(code[i]) && marks++)
			mark_instruction(instruction, marks - 1);
		if (control->wants_accesses && !unreported_instrument(instruction, code[i], i) &&
		    sl_a64_memory(code[i]))
			accesses_instrument(instruction, code[i], i, threaded);
	}
}

void blocks_translate(struct qemu_plugin_tb *tb)
{
	size_t length = SL_MIN(qemu_plugin_tb_n_insns(tb), SL_FEED_LONGEST_BLOCK);
	const uint32_t *code = qemu_plugin_insn_haddr(qemu_plugin_tb_get_insn(tb, 0));
	struct sl_feed_code block = {
		.kind = SL_FEED_BLOCK,
		.size = (uint32_t)(length * SL_A64_SIZE),
		.id = next_block++,
		.address = qemu_plugin_tb_vaddr(tb),
	};
	void *label = (void *)(block.address << 32 | block.id);

	/* A wild branch: QEMU makes a block that only raises the fault. */
	if (block.address % SL_A64_SIZE)
		return;
	if (self.feed == &no_feed)
		tasks_take_child_feed();
	if (block.id == 0) {
		guest_base = (uintptr_t)code - block.address;
		signals_watch(SIGSEGV);
		signals_watch(SIGBUS);
	}
	block.mapping = memory_mapping_at(block.address);
	feed_define(block, code);
	if (turns)
		turn_learn_block(block.id, code, length);
	if (signals_has_handler_at(block.address))
		qemu_plugin_register_vcpu_tb_exec_cb(tb, on_handler_block, QEMU_PLUGIN_CB_R_REGS,
						     label);
	else
		qemu_plugin_register_vcpu_tb_exec_cb(tb, threaded ? on_block : on_lone_block,
						     QEMU_PLUGIN_CB_NO_REGS, label);
	instrument(tb, code, length);
	if (control->wants_allocations)
		allocations_instrument(tb, &block, code);
}

void blocks_expect_threads(void)
{
	threaded = true;
}
