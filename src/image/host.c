#include "image/host.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/dynlib.h"
#include "base/spool.h"
#include "image/elf/elf.h"

/* The client's few calls are stable, and declaring them here saves a package at build time. */
struct debuginfod_client *debuginfod_begin(void);
void debuginfod_end(struct debuginfod_client *client);
int debuginfod_find_executable(struct debuginfod_client *client, const unsigned char *id, int size,
			       char **path);
int debuginfod_find_debuginfo(struct debuginfod_client *client, const unsigned char *id, int size,
			      char **path);

#define DEBUGINFOD_CALLS(X) \
	X(debuginfod_begin) \
	X(debuginfod_end) X(debuginfod_find_executable) X(debuginfod_find_debuginfo)
SL_DYNLIB(debuginfod, DEBUGINFOD_CALLS)

struct sl_file sl_host_vdso(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return (struct sl_file){ 0 };
	/* The section headers come last. */
	return (struct sl_file){ (const uint8_t *)header,
				 header->e_shoff + (size_t)header->e_shnum * header->e_shentsize };
}

bool sl_host_has_vdso(const struct sl_build_id *id)
{
	struct sl_file vdso = sl_host_vdso();
	struct sl_elf *elf;
	bool same;

	if (!id->size || sl_elf_from_memory("[vdso]", vdso.data, vdso.size, &elf, NULL) != SL_OK)
		return false;
	same = sl_build_id_equal(id, &elf->build_id);
	sl_elf_close(elf);
	return same;
}

static bool runs_kernel(const struct sl_build_id *id)
{
	struct sl_buffer notes = { 0 };
	bool same = id->size && sl_file_read("/sys/kernel/notes", &notes, NULL) == SL_OK &&
		    notes.size && memmem(notes.data, notes.size, id->bytes, id->size);

	sl_buffer_free(&notes);
	return same;
}

bool sl_host_kallsyms(const struct sl_build_id *id, struct sl_file *file)
{
	struct sl_spool copy = { 0 };
	bool ok;
	int fd;

	if (!runs_kernel(id) || sl_file_open("/proc/kallsyms", &fd, NULL) != SL_OK)
		return false;
	ok = sl_spool_add_fd(&copy, fd, NULL) == SL_OK && sl_spool_map(&copy, file, NULL) == SL_OK;
	sl_spool_free(&copy);
	close(fd);
	return ok;
}

char *sl_host_download(const struct sl_build_id *id, bool debug)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	struct debuginfod_client *client;
	struct debuginfod calls;
	char *path = NULL;
	int fd;

	if (!servers || !*servers || debuginfod_load(&calls, "libdebuginfod.so.1", NULL) != SL_OK)
		return NULL;
	client = calls.debuginfod_begin();
	if (!client)
		return NULL;
	fd = (debug ? calls.debuginfod_find_debuginfo
		    : calls.debuginfod_find_executable)(client, id->bytes, id->size, &path);
	calls.debuginfod_end(client);
	if (fd < 0)
		return NULL;
	close(fd);
	return path;
}

bool sl_host_is_not(const char *name)
{
	struct utsname ours;

	return name && *name && uname(&ours) == 0 && strcmp(name, ours.nodename) != 0;
}
