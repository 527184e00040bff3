#include "support/test.h"

#include "arch/callstack.h"

/* An imaginary program: each function is a page, named by a letter. X is setcontext(). */
#define AT(letter, index) ((uint64_t)(letter)*0x10000 + (uint64_t)(index)*4)
#define LANDING_PAD	  40

struct thread {
	struct sl_callstack stack;
	bool nameless, boundless;
	unsigned int questions, returned, unwound;
};

static void describe(void *context, uint64_t address, struct sl_code_site *site)
{
	struct thread *thread = context;
	uint64_t start = sl_round_down(address, 0x10000);

	thread->questions++;
	site->follows_call = address > start && address < start + LANDING_PAD * 4;
	if (thread->boundless)
		return;
	site->start = start;
	site->end = start + 0x1000;
	site->name = start == AT('X', 0) && !thread->nameless ? "__setcontext" : NULL;
}

static void left(void *context, const struct sl_frame *frame, bool returned)
{
	struct thread *thread = context;

	*(returned ? &thread->returned : &thread->unwound) += (unsigned int)frame->word;
}

static struct sl_callstack *start(struct thread *thread, bool complete)
{
	static const struct sl_callstack_ops ops = { .describe = describe, .left = left };

	assert_ok(sl_callstack_init(&thread->stack, &ops, thread, complete, &test_error));
	return &thread->stack;
}

/* Each of @callers makes a call that returns to its instruction 1. */
static void call_from(struct sl_callstack *stack, const char *callers)
{
	for (; *callers; callers++)
		sl_callstack_call(stack, AT(*callers, 1));
}

/* Oldest first, after a ? if older ones are unknown. */
static void assert_callers(const struct sl_callstack *stack, const char *wanted)
{
	uint64_t addresses[16];
	char text[18] = "?", *end = text + !stack->live.complete;

	for (size_t i = sl_callstack_list(stack, addresses, 16); i-- > 0;)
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
	sl_callstack_free(stack);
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
		sl_callstack_free(stack);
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
	sl_callstack_free(stack);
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
	sl_callstack_free(stack);
}

TEST(a_coroutine_resumed_out_of_turn_is_found_at_its_first_own_return)
{
	struct thread thread = { 0 };
	struct sl_callstack *stack = start(&thread, true);
	const char *bodies[] = { "acy", "by" };

	call_from(stack, "s");
	for (int i = 0; i < 2; i++) {
		call_from(stack, "m");
		sl_callstack_jump(stack, AT('X', 9), AT(bodies[i][0], 0));
		assert_callers(stack, "");
		call_from(stack, bodies[i]);
		sl_callstack_jump(stack, AT('X', 9), AT('m', 1));
		assert_callers(stack, "s");
	}
	call_from(stack, "m");
	sl_callstack_jump(stack, AT('X', 9), AT('y', 1));
	sl_callstack_return(stack, AT('b', 1));
	assert_callers(stack, "");
	call_from(stack, "b");
	sl_callstack_jump(stack, AT('X', 9), AT('y', 1));
	assert_callers(stack, "ac");
	assert_int_equal(stack->parked.count, 2);
	sl_callstack_free(stack);
}

TEST(coroutines_in_stripped_code_do_not_make_the_stack_climb)
{
	struct thread thread = { .nameless = true };
	struct sl_callstack *stack = start(&thread, true);

	call_from(stack, "sm");
	sl_callstack_jump(stack, AT('X', 9), AT('a', 0));
	call_from(stack, "a");
	for (int i = 0; i < 1000; i++) {
		call_from(stack, "y");
		sl_callstack_jump(stack, AT('X', 9), AT('m', 1));
		assert_callers(stack, "s");
		call_from(stack, "m");
		sl_callstack_jump(stack, AT('X', 9), AT('y', 1));
		assert_callers(stack, "?a");
	}
	sl_callstack_free(stack);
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
	sl_callstack_free(stack);
}

TEST(depth_is_bounded_and_every_word_is_accounted_for)
{
	struct thread thread = { 0 };
	struct sl_callstack *stack = start(&thread, true);
	const unsigned int calls = 3 * SL_CALLSTACK_MAX_DEPTH;

	for (unsigned int i = 0; i < calls; i++) {
		call_from(stack, "r");
		stack->live.top->word = 1;
	}
	assert_true(sl_callstack_depth(stack) < SL_CALLSTACK_MAX_DEPTH);
	assert_false(stack->live.complete);
	sl_callstack_reset(stack, false);
	assert_int_equal(thread.unwound, calls);
	sl_callstack_free(stack);
}

TEST(a_forked_stack_goes_its_own_way)
{
	struct thread parent = { 0 }, child = { 0 };

	call_from(start(&parent, true), "mf");
	parent.stack.live.top->word = 3;
	assert_ok(sl_callstack_copy(&child.stack, &parent.stack, &child, &test_error));
	sl_callstack_return(&child.stack, AT('f', 1));
	assert_callers(&child.stack, "m");
	assert_callers(&parent.stack, "mf");
	assert_int_equal(child.returned, 3);
	sl_callstack_free(&child.stack);
	sl_callstack_free(&parent.stack);
}
