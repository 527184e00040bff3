#include "image/store/mapped.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/clock.h"
#include "base/file.h"
#include "image/elf/elf.h"
#include "image/store/process.h"

#define PAGE	     UINT64_C(4096) /* The smallest. */
#define LARGEST_PAGE UINT64_C(65536)
/* How far before its mapping a member of an archive may begin. */
#define MAX_DISTANCE (256 * SL_MIB)
#define MAX_HEADERS  64

void sl_process_mapping_unescape(pid_t pid, uint64_t start, uint64_t end, char *path)
{
	char link[80], exact[PATH_MAX];
	ssize_t size;

	if (!strstr(path, "\\012"))
		return;
	snprintf(link, sizeof(link), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, start, end);
	size = readlink(link, exact, sizeof(exact));
	if (size > 0 && (size_t)size < strlen(path))
		*(char *)mempcpy(path, exact, (size_t)size) = '\0';
}

bool sl_process_mapping_parse(pid_t pid, char *line, struct sl_process_mapping *mapping)
{
	unsigned long major;

	*mapping = (struct sl_process_mapping){ pid, .start = strtoull(line, &line, 16) };
	if (*line != '-')
		return false;
	mapping->end = strtoull(line + 1, &line, 16);
	mapping->offset = strtoull(line + strnlen(line, strlen(" rwxp")), &line, 16);
	major = strtoul(line, &line, 16);
	if (*line != ':')
		return false;
	mapping->device = makedev((unsigned int)major, (unsigned int)strtoul(line + 1, &line, 16));
	mapping->inode = strtoull(line, &line, 10);
	line += strspn(line, " ");
	sl_process_mapping_unescape(pid, mapping->start, mapping->end, line);
	mapping->path = line;
	return true;
}

/* Opening the file */

/* An overlay may put a layer's number in the upper bits. */
static bool has_inode(const struct stat *info, const struct sl_process_mapping *mapping)
{
	return S_ISREG(info->st_mode) && (uint32_t)info->st_ino == (uint32_t)mapping->inode;
}

/* On overlayfs and btrfs, stat() makes up a device. A rebuild often gets the same inode again. */
static bool is_mapped_file(int fd, const struct sl_process_mapping *mapping)
{
	struct statfs system;
	struct stat info;
	long generation = 0;

	if (fstat(fd, &info) != 0 || !has_inode(&info, mapping))
		return false;
	if (info.st_dev != mapping->device &&
	    (major(info.st_dev) || (fstatfs(fd, &system) == 0 && system.f_type == TMPFS_MAGIC)))
		return false;
	return !mapping->generation || ioctl(fd, FS_IOC_GETVERSION, &generation) != 0 ||
	       !(uint32_t)generation || (uint32_t)generation == mapping->generation;
}

static int checked(int fd, const struct sl_process_mapping *mapping)
{
	if (fd < 0 || is_mapped_file(fd, mapping))
		return fd;
	close(fd);
	return -1;
}

static int open_path(const char *path, const struct sl_process_mapping *mapping)
{
	struct stat info;
	int fd = -1;

	if (stat(path, &info) == 0 && has_inode(&info, mapping))
		sl_file_open(path, &fd, NULL);
	return checked(fd, mapping);
}

static int open_among(const char *links, const struct sl_process_mapping *mapping)
{
	const struct dirent *entry;
	char path[64 + NAME_MAX];
	DIR *folder;
	int fd = -1;

	snprintf(path, sizeof(path), "/proc/%d/%s", mapping->pid, links);
	folder = opendir(path);
	while (fd < 0 && folder && (entry = readdir(folder))) {
		snprintf(path, sizeof(path), "/proc/%d/%s/%s", mapping->pid, links, entry->d_name);
		errno = 0;
		fd = open_path(path, mapping);
		if (errno == EPERM)
			break;
	}
	if (folder)
		closedir(folder);
	return fd;
}

/* Only map_files always has it, and only root may open what is there. */
static int open_file(const struct sl_process_mapping *mapping)
{
	int fd = checked(sl_process_open_file(mapping->pid, mapping->path), mapping);
	char link[80];

	if (fd < 0)
		fd = open_path(mapping->path, mapping);
	snprintf(link, sizeof(link), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mapping->pid,
		 mapping->start, mapping->end);
	if (fd < 0)
		fd = open_path(link, mapping);
	snprintf(link, sizeof(link), "/proc/%d/exe", mapping->pid);
	if (fd < 0)
		fd = open_path(link, mapping);
	if (fd < 0)
		fd = open_among("fd", mapping);
	return fd < 0 ? open_among("map_files", mapping) : fd;
}

/* Reading its headers. The file may shrink at any time, so it is not mapped. */

static bool read_at(const struct sl_mapped_elf *elf, uint64_t offset, void *to, size_t size)
{
	return offset < (uint64_t)elf->info.st_size &&
	       pread(elf->fd, to, size, (off_t)(elf->start + offset)) == (ssize_t)size;
}

static bool read_header(const struct sl_mapped_elf *elf, Elf64_Ehdr *header)
{
	Elf32_Ehdr small;

	if (!read_at(elf, 0, header, sizeof(*header)) ||
	    memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
		return false;
	if (header->e_ident[EI_CLASS] != ELFCLASS32)
		return true;
	memcpy(&small, header, sizeof(small));
	header->e_phoff = small.e_phoff;
	header->e_phnum = small.e_phnum;
	header->e_shoff = small.e_shoff;
	header->e_shnum = small.e_shnum;
	header->e_shentsize = small.e_shentsize;
	header->e_shstrndx = small.e_shstrndx;
	return true;
}

static bool read_segment(const struct sl_mapped_elf *elf, const Elf64_Ehdr *header, size_t index,
			 Elf64_Phdr *segment)
{
	Elf32_Phdr small;

	if (header->e_ident[EI_CLASS] != ELFCLASS32)
		return read_at(elf, header->e_phoff + index * sizeof(*segment), segment,
			       sizeof(*segment));
	if (!read_at(elf, header->e_phoff + index * sizeof(small), &small, sizeof(small)))
		return false;
	*segment = (Elf64_Phdr){ small.p_type,
				 small.p_flags,
				 small.p_offset,
				 small.p_vaddr,
				 .p_filesz = small.p_filesz,
				 .p_align = small.p_align };
	return true;
}

static void read_notes(struct sl_mapped_elf *elf, const Elf64_Phdr *segment)
{
	const uint64_t unit = segment->p_align == 8 ? 8 : 4;
	struct {
		Elf64_Nhdr header;
		char name[sizeof(ELF_NOTE_GNU)];
	} note;
	uint8_t id[SL_BUILD_ID_MAX];

	for (uint64_t at = 0; at < SL_MIN(segment->p_filesz, LARGEST_PAGE) && !elf->build_id.size &&
			      read_at(elf, segment->p_offset + at, &note, sizeof(note));) {
		const size_t size = SL_MIN(note.header.n_descsz, sizeof(id));

		at = sl_round_up(at + sizeof(note.header) + note.header.n_namesz, unit);
		if (note.header.n_type == NT_GNU_BUILD_ID &&
		    note.header.n_namesz == sizeof(note.name) &&
		    memcmp(note.name, ELF_NOTE_GNU, sizeof(note.name)) == 0 &&
		    sl_round_up(at + note.header.n_descsz, 4) <= segment->p_filesz &&
		    read_at(elf, segment->p_offset + at, id, size))
			elf->build_id = sl_build_id_from(id, size);
		at = sl_round_up(at + note.header.n_descsz, unit);
	}
}

/* Tools such as patchelf put sections after their table. */
static void add_sections(struct sl_mapped_elf *elf, const Elf64_Ehdr *header)
{
	const bool is_small = header->e_ident[EI_CLASS] == ELFCLASS32;

	for (size_t i = 0; i < header->e_shnum; i++) {
		union {
			Elf32_Shdr small;
			Elf64_Shdr large;
		} section;

		if (!read_at(elf, header->e_shoff + i * header->e_shentsize, &section,
			     is_small ? sizeof(section.small) : sizeof(section.large)))
			return;
		if (section.small.sh_type != SHT_NOBITS)
			elf->size =
				SL_MAX(elf->size,
				       is_small ? section.small.sh_offset + section.small.sh_size
						: section.large.sh_offset + section.large.sh_size);
	}
}

static bool has_section_names(const struct sl_mapped_elf *elf, const Elf64_Ehdr *header)
{
	uint32_t name_and_type[2];

	return !header->e_shnum || header->e_shstrndx >= header->e_shnum ||
	       (read_at(elf, header->e_shoff + (uint64_t)header->e_shstrndx * header->e_shentsize,
			name_and_type, sizeof(name_and_type)) &&
		name_and_type[1] == SHT_STRTAB);
}

static bool read_elf_at(struct sl_mapped_elf *elf, uint64_t start)
{
	const uint64_t room = (uint64_t)elf->info.st_size - start;
	Elf64_Ehdr header;
	Elf64_Phdr segment;

	elf->start = start;
	elf->segment_count = 0;
	elf->build_id = (struct sl_build_id){ 0 };
	if (!read_header(elf, &header))
		return false;
	elf->size = header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize;
	for (size_t i = 0;
	     i < SL_MIN(header.e_phnum, MAX_HEADERS) && read_segment(elf, &header, i, &segment);
	     i++) {
		if (segment.p_type == PT_NOTE)
			read_notes(elf, &segment);
		if (segment.p_type != PT_LOAD || !segment.p_filesz)
			continue;
		elf->size = SL_MAX(elf->size, segment.p_offset + segment.p_filesz);
		if (elf->segment_count < SL_MAPPED_SEGMENTS)
			elf->segments[elf->segment_count++] =
				(struct sl_mapped_segment){ segment.p_vaddr, segment.p_offset,
							    segment.p_filesz,
							    segment.p_flags & PF_X };
	}
	if (start)
		add_sections(elf, &header);
	elf->whole = elf->size <= room && has_section_names(elf, &header);
	elf->size = start ? SL_MIN(elf->size, room) : room;
	return true;
}

static bool maps_segment(const struct sl_mapped_segment *segment, uint64_t offset)
{
	return offset >= sl_round_down(segment->offset, LARGEST_PAGE) &&
	       offset < segment->offset + segment->size;
}

static bool is_loaded(const struct sl_mapped_elf *elf, uint64_t offset)
{
	for (size_t i = 0; i < elf->segment_count; i++)
		if (maps_segment(&elf->segments[i], offset - elf->start))
			return true;
	return false;
}

/* A JIT maps thousands of parts of one huge memfd, which is too many to search. */
static bool may_be_archive(const struct sl_mapped_elf *elf)
{
	char magic[SELFMAG];

	return elf->info.st_nlink ||
	       (read_at(elf, 0, magic, sizeof(magic)) &&
		(memcmp(magic, ELFMAG, SELFMAG) == 0 || memcmp(magic, "PK", 2) == 0));
}

/* A member can be mapped only if it starts on a page. The archive may be an ELF file too. */
static bool find_elf(struct sl_mapped_elf *elf, uint64_t offset)
{
	if (offset >= (uint64_t)elf->info.st_size)
		return false;
	if (read_elf_at(elf, 0) && is_loaded(elf, offset))
		return true;
	if (!may_be_archive(elf))
		return false;
	for (uint64_t at = sl_round_down(offset, PAGE); at && offset - at < MAX_DISTANCE;
	     at -= PAGE)
		if (read_elf_at(elf, at) && is_loaded(elf, offset))
			return true;
	return read_elf_at(elf, 0);
}

/* Takes over @fd, whose status is in .info. */
static bool adopt(int fd, uint64_t offset, struct sl_mapped_elf *elf)
{
	char link[32];
	ssize_t size;

	elf->fd = fd;
	elf->recovered = false;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	size = readlink(link, elf->path, sizeof(elf->path) - 1);
	elf->path[SL_MAX(size, 0)] = '\0';
	if (find_elf(elf, offset))
		return true;
	close(fd);
	return false;
}

bool sl_mapped_elf_open_path(const char *path, uint64_t offset, struct sl_mapped_elf *elf)
{
	int fd;

	if (sl_file_open(path, &fd, NULL) != SL_OK)
		return false;
	if (fstat(fd, &elf->info) == 0)
		return adopt(fd, offset, elf);
	close(fd);
	return false;
}

/* A time in the future is from another clock, and says nothing. */
static bool was_written_since(const struct stat *info, uint64_t time)
{
	const uint64_t written = sl_nanoseconds(info->st_mtim);

	return time && written > time && written <= sl_clock_now(CLOCK_REALTIME);
}

enum sl_mapped_result sl_mapped_elf_open(const struct sl_process_mapping *mapping,
					 struct sl_mapped_elf *elf)
{
	struct stat info;
	int fd;

	if (!mapping->inode)
		return SL_MAPPED_OTHER;
	fd = open_file(mapping);
	if (fd < 0) {
		const bool is_there = stat(mapping->path, &info) == 0 && has_inode(&info, mapping);

		return is_there && access(mapping->path, R_OK) != 0 ? SL_MAPPED_OTHER
								    : SL_MAPPED_GONE;
	}
	if (fstat(fd, &elf->info) != 0) {
		close(fd);
		return SL_MAPPED_FAILED;
	}
	if (was_written_since(&elf->info, mapping->made_at)) {
		close(fd);
		return SL_MAPPED_GONE;
	}
	if (!adopt(fd, mapping->offset, elf))
		return SL_MAPPED_OTHER;
	if (!elf->path[0])
		snprintf(elf->path, sizeof(elf->path), "%s", mapping->path);
	return SL_MAPPED_ELF;
}

/* Code that was moved */

static bool holds_same_bytes(const struct sl_process_mapping *copy, const struct sl_mapped_elf *elf,
			     uint64_t address, uint64_t offset, uint64_t size)
{
	uint8_t ours[PAGE], theirs[PAGE];
	char path[32];
	bool same;
	int memory;

	size = SL_MIN(size, PAGE);
	snprintf(path, sizeof(path), "/proc/%d/mem", copy->pid);
	if (!read_at(elf, offset, ours, size) || sl_file_open(path, &memory, NULL) != SL_OK)
		return false;
	same = pread(memory, theirs, size, (off_t)address) == (ssize_t)size &&
	       memcmp(ours, theirs, size) == 0;
	close(memory);
	return same;
}

/* Whether @copy holds code of @elf, if that was loaded @bias above its addresses. */
static bool restore(struct sl_process_mapping *copy, const struct sl_mapped_elf *elf, uint64_t bias)
{
	for (size_t i = 0; i < elf->segment_count; i++) {
		const struct sl_mapped_segment *code = &elf->segments[i];
		const uint64_t at = code->address + bias, start = SL_MAX(at, copy->start);
		const uint64_t end = SL_MIN(at + code->size, copy->end);

		if (!code->is_code || start >= end ||
		    !holds_same_bytes(copy, elf, start, code->offset + start - at, end - start))
			continue;
		copy->start = sl_round_down(start, PAGE);
		copy->end = sl_round_up(end, PAGE);
		copy->offset = elf->start + code->offset + copy->start - at;
		copy->device = elf->info.st_dev;
		copy->inode = elf->info.st_ino;
		copy->generation = 0;
		copy->path = elf->path;
		return true;
	}
	return false;
}

/* Two segments can share a page of the file, so each that @neighbour may be is tried. */
static bool is_copy_from(struct sl_process_mapping *copy,
			 const struct sl_process_mapping *neighbour, struct sl_mapped_elf *elf)
{
	if (sl_mapped_elf_open(neighbour, elf) != SL_MAPPED_ELF)
		return false;
	for (size_t i = 0; i < elf->segment_count; i++) {
		const struct sl_mapped_segment *segment = &elf->segments[i];
		const uint64_t offset = neighbour->offset - elf->start;

		if (maps_segment(segment, offset) &&
		    restore(copy, elf,
			    neighbour->start - (segment->address - segment->offset + offset)))
			return true;
	}
	close(elf->fd);
	return false;
}

/* What was not moved, such as the data, is still mapped from the file, next to the copy. */
bool sl_mapped_elf_open_moved(struct sl_process_mapping *mapping, struct sl_mapped_elf *elf)
{
	struct sl_process_mapping before = { 0 }, after = { 0 }, other;
	struct sl_buffer maps = { 0 };
	char path[32], *rest, *line;
	bool found;

	snprintf(path, sizeof(path), "/proc/%d/maps", mapping->pid);
	sl_file_read(path, &maps, NULL);
	for (rest = maps.data; !after.inode && (line = strsep(&rest, "\n"));) {
		if (!sl_process_mapping_parse(mapping->pid, line, &other) || !other.inode ||
		    other.inode == mapping->inode)
			continue;
		if (other.end <= mapping->start)
			before = other;
		else if (other.start >= mapping->end)
			after = other;
	}
	found = is_copy_from(mapping, &after, elf) || is_copy_from(mapping, &before, elf);
	sl_buffer_free(&maps);
	return found;
}
