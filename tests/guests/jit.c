/*
 * jit map|dump|both SCENE [FOLDER]: a compiler of loops, which lists them as real ones do for perf.
 * A loop of N nops that turns T times runs (N + 2) T + 1 instructions. build: -O1 -static
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOP  0xd503201fU
#define SUBS 0xf1000400U /* subs x0, x0, #1 */
#define RET  0xd65f03c0U

static FILE *map, *dump;
static char path[4096]; /* Of the last that was opened. */

static void open_dump(const char *folder)
{
	const uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 183, 0, (uint32_t)getpid() };

	snprintf(path, sizeof(path), "%s/jit-%d.dump", folder, getpid());
	dump = fopen(path, "w+");
	fwrite(header, sizeof(header), 1, dump);
	fflush(dump);
	(void)mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0);
	puts(path);
}

static void open_map(void)
{
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	puts(path);
}

static void announce(const char *name, uint32_t *code, uint64_t size)
{
	static uint64_t index;
	const uint64_t record[7] = { (sizeof(record) + strlen(name) + 1 + size) << 32,
				     (uint64_t)clock(),
				     0,
				     (uintptr_t)code,
				     (uintptr_t)code,
				     size,
				     ++index };

	__builtin___clear_cache((char *)code, (char *)code + size);
	if (map)
		fprintf(map, "%lx %lx %s\n", (unsigned long)code, size, name);
	if (dump) {
		fwrite(record, sizeof(record), 1, dump);
		fwrite(name, strlen(name) + 1, 1, dump);
		fwrite(code, size, 1, dump);
	}
	fflush(NULL);
}

/* The last instruction never runs. */
static void compile(const char *name, uint32_t *code, uint32_t nops)
{
	for (uint32_t i = 0; i < nops; i++)
		code[i] = NOP;
	code[nops] = SUBS;
	code[nops + 1] = 0x54000001 | (-(nops + 1) & 0x7ffff) << 5; /* b.ne to the start */
	code[nops + 2] = RET;
	code[nops + 3] = 0xd4200000; /* brk #0 */
	announce(name, code, 4 * (nops + 4UL));
}

static void run(uint32_t *code, long turns)
{
	((void (*)(long))code)(turns);
}

static void reuse(uint32_t *code)
{
	compile("idle", code, 9);
	compile("first", code, 1);
	run(code, 1000);
	compile("second", code, 3);
	run(code, 100);
	compile("third", code, 0);
	run(code, 10);
}

/* The two have the same last block, which comes after the one that differs. */
static void share(uint32_t *code)
{
	compile("first", code, 1);
	run(code, 1000);
	code[0] = 0xaa0103e1; /* mov x1, x1 */
	announce("second", code, 20);
	run(code, 100);
}

static void patch(uint32_t *code)
{
	compile("first", code, 1);
	run(code, 1000);
	code[0] = 0xaa0103e1;
	__builtin___clear_cache((char *)code, (char *)(code + 1));
	run(code, 100);
}

static void split(uint32_t *code)
{
	compile("first", code, 1);
	compile("second", code + 64, 3);
	run(code, 1000);
	if (!fork()) {
		open_map();
		compile("third", code + 128, 0);
		run(code + 64, 100);
		run(code + 128, 10);
		exit(0);
	}
	wait(NULL);
}

int main(int argc, char **argv)
{
	uint32_t *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (strcmp(argv[1], "dump") != 0)
		open_map();
	if (strcmp(argv[1], "link") == 0 && (unlink(path) != 0 || symlink(argv[2], path) != 0))
		return 1;
	if (strcmp(argv[1], "dump") == 0 || strcmp(argv[1], "both") == 0)
		open_dump(argc > 3 ? argv[3] : ".");
	if (strcmp(argv[2], "reuse") == 0) {
		reuse(code);
	} else if (strcmp(argv[2], "share") == 0) {
		share(code);
	} else if (strcmp(argv[2], "patch") == 0) {
		patch(code);
	} else if (strcmp(argv[2], "fork") == 0) {
		split(code);
	} else {
		compile("first", code, 1);
		compile("second", code + 64, 3);
		run(code, 1000);
		run(code + 64, 100);
	}
	return strcmp(argv[2], "tidy") == 0 && unlink(path) != 0;
}
