/*
 * Prints its own backtrace, as addresses, each time that it calls mark(). It goes there through
 * containers, exceptions, a thread, and coroutines that switch in three ways.
 */
#include <algorithm>
#include <csetjmp>
#include <cstdio>
#include <execinfo.h>
#include <functional>
#include <stdexcept>
#include <thread>
#include <ucontext.h>
#include <vector>

#define FUNCTION extern "C" __attribute__((noipa))
#define STAY()	 __asm__ volatile("") /* Keeps the call before it from being a tail call. */

FUNCTION void mark()
{
}

FUNCTION void point()
{
	void *frames[64];
	const int count = backtrace(frames, 64);

	for (int i = 0; i < count; i++)
		printf("%p%c", (void *)((char *)frames[i] - 4), i + 1 < count ? ' ' : '\n');
	mark();
	STAY();
}

struct guard {
	~guard()
	{
		point();
	}
};

FUNCTION void throwing(int depth)
{
	const guard cleaning;

	if (!depth)
		throw std::runtime_error("thrown");
	throwing(depth - 1);
}

FUNCTION void catching()
{
	try {
		throwing(2);
	} catch (const std::exception &) {
		point();
	}
	point();
	STAY();
}

FUNCTION void sorting()
{
	std::vector<int> numbers = { 3, 1, 2 };
	const std::function<bool(int, int)> less = [](int a, int b) {
		point();
		return a < b;
	};

	std::sort(numbers.begin(), numbers.end(), less);
}

/* Coroutines */

struct coroutine {
	void *stack_pointer;
	ucontext_t context;
	jmp_buf jump;
	bool has_jump;
	alignas(16) char stack[65536];
};

/* Its return goes to the same address whichever stack it has taken. */
extern "C" void swap_stacks(void **save, void *load);
extern "C" void first_frame();
__asm__(".text; .globl swap_stacks, first_frame; .type swap_stacks, %function; swap_stacks:\n"
	"sub sp, sp, #96; stp x29, x30, [sp]; stp x19, x20, [sp, #16]; stp x21, x22, [sp, #32]\n"
	"stp x23, x24, [sp, #48]; stp x25, x26, [sp, #64]; stp x27, x28, [sp, #80]\n"
	"mov x2, sp; str x2, [x0]; mov sp, x1\n"
	"ldp x29, x30, [sp]; ldp x19, x20, [sp, #16]; ldp x21, x22, [sp, #32]\n"
	"ldp x23, x24, [sp, #48]; ldp x25, x26, [sp, #64]; ldp x27, x28, [sp, #80]\n"
	"add sp, sp, #96; ret; .size swap_stacks, . - swap_stacks\n"
	".type first_frame, %function; first_frame: .cfi_startproc; .cfi_undefined x30\n"
	"blr x19; brk #0; .cfi_endproc; .size first_frame, . - first_frame");

enum way {
	BY_HAND,
	BY_CONTEXT,
	BY_LONGJMP,
};

static coroutine coroutines[3];
static unsigned int running, turns;
static enum way way;

/* Every coroutine waits here, and they do not take turns in order. */
FUNCTION void yield()
{
	static const unsigned char order[] = { 1, 2, 1, 0, 2, 2, 0, 1, 0 };
	coroutine *from = &coroutines[running];
	coroutine *to = &coroutines[running = order[turns++ % sizeof(order)]];

	if (way == BY_HAND && from != to) {
		swap_stacks(&from->stack_pointer, to->stack_pointer);
	} else if (way == BY_CONTEXT) {
		swapcontext(&from->context, &to->context);
	} else if (way == BY_LONGJMP && !_setjmp(from->jump)) {
		from->has_jump = true;
		if (to->has_jump)
			_longjmp(to->jump, 1);
		setcontext(&to->context);
	}
	point();
	STAY();
}

FUNCTION void shared_step()
{
	yield();
	point();
	STAY();
}

FUNCTION void first_body()
{
	for (;;)
		shared_step();
}

FUNCTION void second_body()
{
	for (;;) {
		shared_step();
		catching();
	}
}

static void prepare(coroutine *made, void (*body)())
{
	void **saved = (void **)(made->stack + sizeof(made->stack)) - 12;

	saved[0] = nullptr;
	saved[1] = (void *)first_frame;
	saved[2] = (void *)body;
	made->stack_pointer = saved;
	if (way == BY_HAND)
		return;
	getcontext(&made->context);
	made->context.uc_stack = { made->stack, 0, sizeof(made->stack) };
	makecontext(&made->context, body, 0);
}

FUNCTION void scheduling()
{
	prepare(&coroutines[1], first_body);
	prepare(&coroutines[2], second_body);
	for (int i = 0; i < 6; i++)
		yield();
	STAY();
}

int main(int argc, char **argv)
{
	way = (enum way)(argc > 1 ? argv[1][0] - '0' : 0);
	sorting();
	catching();
	std::thread(catching).join();
	scheduling();
	return 0;
}
