/* Writes code and runs it, then other code at that address: 100 x (11 + 5). build: -O1 -static */
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

#define NOP 0xd503201f
#define RET 0xd65f03c0

static void write_and_run(uint32_t *code, int nops)
{
	for (int i = 0; i < nops; i++)
		code[i] = NOP;
	code[nops] = RET;
	__builtin___clear_cache((char *)code, (char *)(code + nops + 1));
	for (int i = 0; i < 100; i++)
		((void (*)(void))code)();
}

int main(void)
{
	uint32_t *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	write_and_run(code, 10);
	write_and_run(code, 4);
	printf("%lx\n", (unsigned long)code);
	return 0;
}
