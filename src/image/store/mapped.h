/*
 * The ELF file behind a mapping of a running process. A path is only a hint: by now it may hold
 * another file, or mean something else to the process. So whatever is opened must have the
 * mapping's inode.
 */
#ifndef SL_IMAGE_STORE_MAPPED_H
#define SL_IMAGE_STORE_MAPPED_H

#include <limits.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "image/elf/build_id.h"

struct sl_process_mapping {
	pid_t pid;
	uint64_t start, end, offset;
	dev_t device;
	uint64_t inode;	     /* 0 if it is anonymous. */
	uint32_t generation; /* Of the inode; 0 if it is not known. */
	uint64_t made_at;    /* On CLOCK_REALTIME; 0 if it is not known. */
	const char *path;
};

#define SL_MAPPED_SEGMENTS 16

struct sl_mapped_elf {
	int fd;
	struct stat info;
	uint64_t start, size; /* In that file, which may be an archive. */
	struct sl_build_id build_id;
	bool whole;	/* It has all that its headers announce. */
	bool recovered; /* It is not the file itself: see recover.h. */
	struct sl_mapped_segment {
		uint64_t address, offset, size;
		bool is_code;
	} segments[SL_MAPPED_SEGMENTS]; /* The first that are loaded. */
	size_t segment_count;
	char path[PATH_MAX]; /* As the kernel names it. */
};

enum sl_mapped_result {
	SL_MAPPED_ELF,	  /* Close its .fd. */
	SL_MAPPED_OTHER,  /* It is anonymous, is not ELF, or may not be read. */
	SL_MAPPED_GONE,	  /* It can no longer be reached, or has been written to since. */
	SL_MAPPED_FAILED, /* It was opened, and then the system failed. */
};

/* From a line of /proc/PID/maps, which it changes and borrows. */
bool sl_process_mapping_parse(pid_t pid, char *line, struct sl_process_mapping *mapping);
/* In that file a newline looks like the four characters "\012". This tells them apart. */
void sl_process_mapping_unescape(pid_t pid, uint64_t start, uint64_t end, char *path);

enum sl_mapped_result sl_mapped_elf_open(const struct sl_process_mapping *mapping,
					 struct sl_mapped_elf *elf);
/* The one at @path that holds @offset. */
bool sl_mapped_elf_open_path(const char *path, uint64_t offset, struct sl_mapped_elf *elf);
/*
 * To get huge pages, programs copy their code to other memory at the same address. If @mapping is
 * such a copy, this opens the original, and turns @mapping into the one that it replaced. Its path
 * is then @elf's.
 */
bool sl_mapped_elf_open_moved(struct sl_process_mapping *mapping, struct sl_mapped_elf *elf);

#endif
