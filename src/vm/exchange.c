#include "vm/exchange.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arch/vm.h"

static const char *const names[SL_VM_FILES] = {
	[SL_VM_FILE_OUTPUT] = "out",
	[SL_VM_FILE_ERRORS] = "err",
	[SL_VM_FILE_BREACHES] = SL_VM_BREACHES_FILE,
	[SL_VM_FILE_NAMES] = SL_VM_NAMES_FILE,
	[SL_VM_FILE_NOTES] = "notes",
};

static const char *path_of(const struct sl_vm_exchange *exchange, enum sl_vm_file file,
			   char path[PATH_MAX])
{
	return snprintf(path, PATH_MAX, "%s/%s", exchange->folder, names[file]) < PATH_MAX ? path
											   : "";
}

enum sl_status sl_vm_exchange_open(struct sl_vm_exchange *exchange, struct sl_error *err)
{
	const char *scratch = getenv("TMPDIR");
	char path[PATH_MAX];

	memset(exchange->files, -1, sizeof(exchange->files));
	snprintf(path, sizeof(path), "%s/sightline.XXXXXX", scratch && *scratch ? scratch : "/tmp");
	if (!mkdtemp(path))
		return sl_fail_errno(err, "cannot create %s", path);
	memcpy(exchange->folder, path, sizeof(path));
	for (enum sl_vm_file file = 0; file < SL_VM_FILES; file++) {
		exchange->files[file] =
			open(path_of(exchange, file, path), O_RDONLY | O_CREAT | O_CLOEXEC, 0644);
		if (exchange->files[file] < 0)
			return sl_fail_errno(err, "cannot create a file in %s", exchange->folder);
	}
	return SL_OK;
}

void sl_vm_exchange_close(struct sl_vm_exchange *exchange)
{
	char path[PATH_MAX];

	if (!exchange->folder[0])
		return;
	for (enum sl_vm_file file = 0; file < SL_VM_FILES && exchange->files[file] >= 0; file++) {
		close(exchange->files[file]);
		unlink(path_of(exchange, file, path));
	}
	rmdir(exchange->folder);
}

struct sl_file sl_vm_exchange_map(const struct sl_vm_exchange *exchange, enum sl_vm_file file)
{
	const int fd = exchange->files[file];
	const off_t size = lseek(fd, 0, SEEK_END);
	void *data =
		size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;

	return data == MAP_FAILED ? (struct sl_file){ 0 } : (struct sl_file){ data, (size_t)size };
}
