/* build: -O2 -g -static */
/* Five functions that each wait for one thing. The arguments name those to run. */
#include <stdint.h>
#include <string.h>

#define LINES (1 << 17) /* Of 64 bytes: more than any core's L2 holds. */

static struct line {
	uint64_t next, rest[7];
} lines[LINES];

/* Half a megabyte of code, of which one instruction in each 192 bytes runs. */
__attribute__((noinline)) static void frontend(void)
{
	for (int round = 0; round < 60; round++)
		__asm__ volatile(".rept 2700\n b 1f\n .skip 188\n1:\n .endr");
}

__attribute__((noinline)) static void speculation(void)
{
	uint64_t random = 1;

	for (int i = 0; i < 5000; i++) {
		random = random * 6364136223846793005 + 1442695040888963407;
		__asm__ volatile(".irp bit, 63, 62, 61, 60, 59, 58, 57, 56, 55, 54, 53, 52\n"
				 " tbz %0, \\bit, 1f\n nop\n1:\n .endr" ::"r"(random));
	}
}

/* Each load's address waits for the load before, which gave 0. */
__attribute__((noinline)) static void memory(void)
{
	uint64_t at = 0;

	for (int i = 0; i < 20000; i++)
		at = (at * 5 + 12345 + ((volatile struct line *)lines)[at].next) % LINES;
}

__attribute__((noinline)) static void divide(void)
{
	double value = 1e300;

	for (int i = 0; i < 20000; i++)
		__asm__ volatile(".rept 4\n fdiv %d0, %d0, %d1\n .endr"
				 : "+w"(value)
				 : "w"(1.0001));
}

__attribute__((noinline)) static void retiring(void)
{
	for (int i = 0; i < 20000; i++)
		__asm__ volatile(
			".rept 16\n add x9, x0, 1\n add x10, x0, 2\n add x11, x0, 3\n"
			" add v1.2d, v0.2d, v0.2d\n add v2.2d, v0.2d, v0.2d\n ldr x12, [sp]\n .endr" ::
				: "x9", "x10", "x11", "x12", "v1", "v2");
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} all[] = { { "frontend", frontend },
		    { "speculation", speculation },
		    { "memory", memory },
		    { "divide", divide },
		    { "retiring", retiring } };

	for (int arg = 1; arg < argc; arg++)
		for (unsigned int i = 0; i < sizeof(all) / sizeof(*all); i++)
			if (strcmp(argv[arg], all[i].name) == 0)
				all[i].run();
	return 0;
}
