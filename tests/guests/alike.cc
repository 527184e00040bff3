/* build: -O2 -static -nostdlib -fno-exceptions */
/* Functions that look alike, and calls from inlined code. spin(n) runs 2n + 1 instructions. */
#define REAL __attribute__((noipa))

extern "C" void spin(long rounds);
__asm__(".text\n.type spin, %function\nspin: subs x0, x0, #1\nb.ne spin\nret\n.size spin, . - spin");

static volatile int sink;

static inline void twice(long rounds)
{
	spin(rounds);
	spin(10 * rounds); /* the second spin */
	sink = 1;
}

REAL void put(int)
{
	spin(10);
	sink = 2;
}

REAL void put(double)
{
	twice(100);
	put(0);
	sink = 3;
}

struct a_type_that_stands_in_the_middle_of_a_name_and_makes_it_too_long_to_show;

template <class Type, bool fast> struct box {
	static REAL void run()
	{
		sink = fast;
	}
};

extern "C" void _start()
{
	using type = a_type_that_stands_in_the_middle_of_a_name_and_makes_it_too_long_to_show;

	for (int i = 0; i < 10; i++)
		put(1.0);
	put(1);
	box<type, true>::run();
	box<type, false>::run();
	__asm__ volatile("mov x0, #0\nmov x8, #93\nsvc #0");
}
