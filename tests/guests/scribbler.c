/*
 * WHICH FROM SIZE BYTE: works, overwrites part of its "feed" or of the "control" segment, and works
 * on. A BYTE of -1 means random ones. build: -O1 -static
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#include "counted.h"

COUNTED(before);
COUNTED(after);

/* A feed is over 4 MiB long, and the control segment is not. QEMU hides both from /proc/self/maps.
 */
static char *attach(const char *which, size_t *size)
{
	FILE *maps = fopen("/proc/thread-self/maps", "r");
	char line[512];

	while (maps && fgets(line, sizeof(line), maps)) {
		const char *device = strrchr(line, ':');
		struct shmid_ds segment;
		int id;

		if (!strstr(line, "/SYSV"))
			continue;
		id = (int)strtol(strchr(device, ' '), NULL, 10);
		if (shmctl(id, IPC_STAT, &segment) != 0 ||
		    (segment.shm_segsz > 4 << 20) != (strcmp(which, "feed") == 0))
			continue;
		*size = segment.shm_segsz;
		return shmat(id, NULL, 0);
	}
	exit(2);
}

int main(int argc, char **argv)
{
	unsigned short state[3] = { 1 };
	size_t size, from, end;
	char *memory, *junk;
	long byte;

	if (argc != 5)
		return 2;
	memory = attach(argv[1], &size);
	from = strtoul(argv[2], NULL, 0);
	end = from + strtoul(argv[3], NULL, 0);
	end = end < size ? end : size;
	byte = strtol(argv[4], NULL, 0);
	junk = malloc(end - from);
	for (size_t at = 0; at < end - from; at++)
		junk[at] = (char)(byte < 0 ? nrand48(state) >> 8 : byte);
	before(1000);
	after(1000000); /* More than a feed holds, so the board has seen the rest. */

	memcpy(memory + from, junk, end - from);
	free(junk);
	shmdt(memory);
	if (fork() == 0)
		_exit(0);
	after(1000000);
	return wait(NULL) < 0;
}
