#include "support/test.h"

#include "arch/callstack.h"

/* An imaginary program: each function is a page, named by a letter. */
#define AT(letter, index) ((uint64_t)(letter)*0x10000 + (uint64_t)(index)*4)
#define LANDING_PAD	  40
/* The branches that end a function like setcontext(), and a hand-written switch. */
#define SETCONTEXT AT('X', 3)
#define SWITCH	   AT('S', 3)

struct thread {
	struct sl_callstack stack;
	struct sl_coroutines suspended;
	bool codeless, boundless;
	unsigned int questions, returned, unwound;
};

static void describe(void *context, uint64_t address, struct sl_code_site *site)
{
	/* mov x2, sp; mov sp, x1; ldr x30, [sp]; br x16 */
	static const uint32_t switching[] = { 0x910003e2, 0x9100003f, 0xf94003fe, 0xd61f0200 };
	struct thread *thread = context;
	uint64_t start = sl_round_down(address, 0x10000);

	thread->questions++;
	if (address > start && address < start + LANDING_PAD * 4)
		site->previous = 0x94000000; /* bl */
	if (thread->boundless)
		return;
	site->parts[0] = (struct sl_code_span){ start, 0x1000 };
	site->is_entry = address == start;
	site->is_generated = start == AT('G', 0);
	site->name = start == AT('K', 0) ? "__schedule" : NULL;
	site->code = (const uint8_t *)(switching + SL_COUNT(switching) - 1);
	if (!thread->codeless && (address == SETCONTEXT || address == SWITCH))
		site->before = SL_COUNT(switching) - 1;
}

static void left(void *context, const struct sl_frame *frame, bool returned)
{
	struct thread *thread = context;

	*(returned ? &thread->returned : &thread->unwound) += (unsigned int)frame->word;
}

static struct sl_callstack *start(struct thread *thread, bool complete)
{
	static const struct sl_callstack_ops ops = { .describe = describe, .left = left };

	assert_ok(sl_callstack_init(&thread->stack, &ops, thread, &thread->suspended, complete,
				    &test_error));
	return &thread->stack;
}

static void finish(struct sl_callstack *stack)
{
	sl_coroutines_free(stack->suspended);
	sl_callstack_free(stack);
}

/* Each of @callers makes a call that returns to its instruction 1. */
static void call_from(struct sl_callstack *stack, const char *callers)
{
	for (; *callers; callers++)
		sl_callstack_call(stack, AT(*callers, 1));
}

/* Oldest first, after a ? if older ones are unknown. */
static void assert_callers(struct sl_callstack *stack, const char *wanted)
{
	uint64_t addresses[16];
	char text[18] = "?", *end = text + !stack->live.complete;

	for (size_t i = sl_frames_list(&stack->live, addresses, 16); i-- > 0;)
		*end++ = (char)(addresses[i] / 0x10000);
	*end = 0;
	assert_string_equal(text, wanted);
}

static void call_setjmp(struct sl_callstack *stack, char caller)
{
	sl_callstack_call(stack, AT(caller, 5));
	assert_int_equal(sl_callstack_return(stack, AT(caller, 5)), SL_STACK_RETURNED);
}

TEST(calls_returns_and_repeated_tail_calls_ask_nothing)
{
	struct thread thread = { 0 };
	struct sl_callstack *stack = start(&thread, true);

	for (int i = 0; i < 100; i++) {
		call_from(stack, "mf");
		assert_int_equal(sl_callstack_jump(stack, AT('p', 3), AT('f', 0)), SL_STACK_SAME);
		assert_callers(stack, "mf");
		sl_callstack_return(stack, AT('f', 1));
		sl_callstack_return(stack, AT('m', 1));
	}
	assert_callers(stack, "");
	assert_int_equal(thread.questions, 2);
	finish(stack);
}

TEST(longjmp_lands_in_the_instance_that_called_setjmp)
{
	for (int stripped = 0; stripped < 2; stripped++) {
		struct thread thread = { .boundless = stripped };
		struct sl_callstack *stack = start(&thread, true);

		call_from(stack, "mr");
		call_setjmp(stack, 'r');
		call_from(stack, "rrrl");
		stack->live.top[-1].word = 7;
		assert_int_equal(sl_callstack_jump(stack, AT('j', 9), AT('r', 5)),
				 SL_STACK_UNWOUND);
		assert_callers(stack, "mr");
		assert_int_equal(thread.unwound, 7);
		finish(stack);
	}
}

TEST(an_exception_cleans_up_one_recursive_instance_after_another)
{
	struct thread thread = { 0 };
	struct sl_callstack *stack = start(&thread, true);

	call_from(stack, "mrrrt");
	sl_callstack_return(stack, AT('r', LANDING_PAD));
	assert_callers(stack, "mrr");
	call_from(stack, "r");
	sl_callstack_return(stack, AT('r', LANDING_PAD));
	assert_callers(stack, "mr");
	call_from(stack, "r");
	sl_callstack_return(stack, AT('m', LANDING_PAD));
	assert_callers(stack, "");
	finish(stack);
}

TEST(a_handler_is_left_by_sigreturn_or_siglongjmp)
{
	struct thread thread = { 0 };
	struct sl_callstack *stack = start(&thread, true);

	call_from(stack, "m");
	call_setjmp(stack, 'f');
	sl_callstack_signal(stack, AT('f', 0));
	stack->live.top->word = 1;
	sl_callstack_return(stack, AT('v', 0));
	assert_int_equal(thread.returned, 1);
	assert_callers(stack, "mf");
	sl_callstack_sigreturn(stack);
	assert_callers(stack, "m");

	sl_callstack_signal(stack, AT('f', 0));
	call_from(stack, "hl");
	sl_callstack_jump(stack, AT('j', 9), AT('f', 5));
	assert_callers(stack, "m");
	assert_int_equal(thread.returned + thread.unwound, 1);
	finish(stack);
}

static void switch_to(struct sl_callstack *stack, uint64_t target)
{
	sl_callstack_step(stack, SL_A64_INDIRECT | SL_A64_RETURN, SWITCH, target);
}

/* Starts a coroutine for each body, which runs until it yields. */
static void start_coroutines(struct sl_callstack *stack, const char *first, const char *second)
{
	const char *bodies[] = { first, second };

	call_from(stack, "s");
	for (int i = 0; i < 2; i++) {
		call_from(stack, "m");
		sl_callstack_jump(stack, SETCONTEXT, AT(bodies[i][0], 0));
		assert_callers(stack, "");
		call_from(stack, bodies[i]);
		switch_to(stack, AT('m', 1));
		assert_callers(stack, "s");
	}
	call_from(stack, "m");
}

TEST(coroutines_that_wait_at_one_address_are_told_apart_by_their_returns)
{
	struct thread thread = { 0 };
	struct sl_callstack *stack = start(&thread, true);

	start_coroutines(stack, "acy", "dby");
	switch_to(stack, AT('y', 1));
	assert_callers(stack, "?");
	sl_callstack_return(stack, AT('b', 1));
	assert_callers(stack, "d");
	/* This switch looks like a plain return, and could be one. */
	call_from(stack, "by");
	switch_to(stack, AT('y', 1));
	assert_callers(stack, "?");
	sl_callstack_return(stack, AT('c', 1));
	assert_callers(stack, "a");
	assert_int_equal(thread.suspended.all.count, 2);
	finish(stack);
}

TEST(a_coroutine_that_yields_again_before_it_is_known_stays_unknown)
{
	struct thread thread = { 0 };
	struct sl_callstack *stack = start(&thread, true);

	start_coroutines(stack, "eawy", "fbwy");
	for (int i = 0; i < 100; i++) {
		switch_to(stack, AT('y', 1));
		sl_callstack_return(stack, AT('w', 1));
		call_from(stack, "wy");
		assert_callers(stack, "?wy");
		switch_to(stack, AT('m', 1));
		call_from(stack, "m");
		assert_callers(stack, "sm");
	}
	assert_int_equal(thread.suspended.all.count, 2);
	switch_to(stack, AT('y', 1));
	sl_callstack_return(stack, AT('w', 1));
	sl_callstack_return(stack, AT('b', 1));
	assert_callers(stack, "f");
	finish(stack);
}

TEST(after_a_gap_the_only_coroutine_that_is_known_may_not_be_the_one)
{
	struct thread thread = { 0 };
	struct sl_callstack *stack = start(&thread, true);

	sl_callstack_reset(stack, false);
	call_from(stack, "awy");
	switch_to(stack, AT('y', 1));
	assert_callers(stack, "?");
	finish(stack);
}

TEST(a_coroutine_can_move_to_another_thread)
{
	struct thread first = { 0 }, second = { 0 };

	start_coroutines(start(&first, true), "ay", "bz");
	start(&second, true)->suspended = &first.suspended;
	switch_to(&second.stack, AT('z', 1));
	assert_callers(&second.stack, "b");
	sl_callstack_free(&second.stack);
	finish(&first.stack);
}

TEST(a_coroutine_that_seems_to_be_resumed_before_it_is_suspended_gets_its_callers_back)
{
	struct thread first = { 0 }, second = { 0 };

	start_coroutines(start(&first, true), "ay", "bz");
	start(&second, true)->suspended = &first.suspended;
	switch_to(&second.stack, AT('v', 1));
	call_from(&second.stack, "w");
	switch_to(&second.stack, AT('y', 1));
	call_from(&first.stack, "v");
	switch_to(&first.stack, AT('w', 1));
	assert_callers(&first.stack, "sm");
	sl_callstack_free(&second.stack);
	finish(&first.stack);
}

TEST(a_sleep_keeps_the_callers_of_the_scheduler)
{
	struct thread thread = { 0 };
	struct sl_callstack *stack = start(&thread, true);

	call_from(stack, "mr");
	assert_false(sl_callstack_in_scheduler(stack));
	call_from(stack, "Kod");
	assert_true(sl_callstack_in_scheduler(stack));
	sl_callstack_sleep(stack);
	assert_int_equal(sl_callstack_return(stack, AT('e', 1)), SL_STACK_SAME);
	assert_int_equal(sl_callstack_return(stack, AT('K', 7)), SL_STACK_UNWOUND);
	assert_callers(stack, "mr");
	finish(stack);
}

TEST(an_interpreter_that_returns_without_calling_keeps_its_callers)
{
	struct thread thread = { 0 };
	struct sl_callstack *stack = start(&thread, true);

	call_from(stack, "mGrG");
	for (int i = 0; i < 10; i++)
		sl_callstack_return(stack, AT('G', 100));
	assert_callers(stack, "mGrG");
	finish(stack);
}

TEST(a_short_list_keeps_the_callers_of_a_recursion)
{
	const uint64_t wanted[] = { AT('l', 1),	       AT('r', 1), AT('r', 1), AT('r', 1),
				    SL_FRAMES_OMITTED, AT('r', 1), AT('m', 1), AT('s', 1) };
	struct thread thread = { 0 };
	struct sl_callstack *stack = start(&thread, true);
	uint64_t found[SL_COUNT(wanted)];

	call_from(stack, "smrrrrrrrrrrrrrrrrrrrrl");
	assert_int_equal(sl_frames_list(&stack->live, found, SL_COUNT(found)), SL_COUNT(found));
	assert_memory_equal(found, wanted, sizeof(wanted));
	finish(stack);
}

TEST(switches_that_cannot_be_read_do_not_make_the_stack_climb)
{
	struct thread thread = { .codeless = true };
	struct sl_callstack *stack = start(&thread, true);

	call_from(stack, "sm");
	sl_callstack_jump(stack, SETCONTEXT, AT('a', 0));
	call_from(stack, "a");
	for (int i = 0; i < 1000; i++) {
		call_from(stack, "y");
		sl_callstack_jump(stack, SETCONTEXT, AT('m', 1));
		assert_callers(stack, "s");
		call_from(stack, "m");
		sl_callstack_jump(stack, SETCONTEXT, AT('y', 1));
		assert_callers(stack, "?a");
	}
	finish(stack);
}

TEST(callers_from_before_the_start_or_a_gap_are_unknown)
{
	struct thread thread = { 0 };
	struct sl_callstack *stack = start(&thread, false);

	assert_int_equal(sl_callstack_return(stack, AT('f', 1)), SL_STACK_REPLACED);
	call_from(stack, "fl");
	assert_callers(stack, "?fl");
	sl_callstack_jump(stack, AT('j', 9), AT('m', 5));
	assert_callers(stack, "?");
	sl_callstack_reset(stack, true);
	call_from(stack, "mf");
	sl_callstack_reset(stack, false);
	sl_callstack_return(stack, AT('f', 1));
	assert_callers(stack, "?");
	finish(stack);
}

TEST(depth_is_bounded_and_every_word_is_accounted_for)
{
	struct thread thread = { 0 };
	struct sl_callstack *stack = start(&thread, true);
	const unsigned int calls = SL_CALLSTACK_MAX_DEPTH * 3 / 2;

	call_from(stack, "sm");
	for (unsigned int i = 0; i < calls; i++) {
		call_from(stack, "r");
		stack->live.top->word = 1;
	}
	assert_true(sl_callstack_depth(stack) < SL_CALLSTACK_MAX_DEPTH);
	for (unsigned int i = 0; i < calls; i++)
		sl_callstack_return(stack, AT('r', 1));
	assert_callers(stack, "sm");
	assert_int_equal(thread.returned + thread.unwound, calls);
	finish(stack);
}

TEST(a_forked_stack_goes_its_own_way)
{
	struct thread parent = { 0 }, child = { 0 };

	call_from(start(&parent, true), "mf");
	parent.stack.live.top->word = 3;
	assert_true(sl_callstack_inherit(start(&child, false), &parent.stack.live));
	sl_callstack_return(&child.stack, AT('f', 1));
	assert_callers(&child.stack, "m");
	assert_callers(&parent.stack, "mf");
	assert_int_equal(child.returned, 3);
	finish(&child.stack);
	finish(&parent.stack);
}
