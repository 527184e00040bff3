/*
 * As little as gives a file inlined calls, a lambda, a landing pad, a clone, an ifunc and stubs.
 * It is a first input for the fuzzer, and is never run.
 * build: -O2 -g -nostdlib -shared -fPIC
 */
extern "C" void imported(int);

struct guard {
	int value; /* NOLINT(misc-non-private-member-variables-in-classes) */
	~guard()
	{
		imported(value);
	}
};

__attribute__((noinline)) static void scale(int *value, int factor)
{
	imported(*value * factor);
}

extern "C" {
static void chosen()
{
}

void (*choose())()
{
	return chosen;
}

__attribute__((ifunc("choose"), visibility("hidden"))) void pick();
}

void work(int value)
{
	guard held{ value };

	[&] { scale(&value, 7); }();
	pick();
}
