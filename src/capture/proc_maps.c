#include "capture/proc_maps.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

const char *sl_parse_maps_line(char *line, struct sl_perf_mmap2 *mapping)
{
	const char *access;

	mapping->start = strtoull(line, &line, 16);
	if (*line != '-')
		return NULL;
	mapping->length = strtoull(line + 1, &line, 16) - mapping->start;
	access = line + 1;
	if (strlen(line) < sizeof(" rwxp"))
		return NULL;
	mapping->protection = (access[2] == 'x' ? PROT_EXEC : 0) |
			      (access[0] == 'r' ? PROT_READ : 0) |
			      (access[1] == 'w' ? PROT_WRITE : 0);
	mapping->flags = access[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	mapping->offset = strtoull(access + 4, &line, 16);
	mapping->major = (uint32_t)strtoul(line, &line, 16);
	mapping->minor = (uint32_t)strtoul(line + (*line == ':'), &line, 16);
	mapping->inode = strtoull(line, &line, 10);
	line += strspn(line, " ");
	return *line ? line : "//anon";
}
