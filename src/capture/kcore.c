#include "capture/kcore.h"

#include <elf.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/file.h"
#include "base/output.h"
#include "base/vec.h"
#include "image/name_list.h"

#define ALIGNMENT    (64 * SL_KIB) /* The largest page. */
#define MAX_SEGMENTS 4096
#define MAX_CODE     (1024 * SL_MIB)

struct path {
	char text[PATH_MAX];
};

typedef SL_VEC(Elf64_Phdr) segment_list;

struct kernel {
	struct sl_buffer symbols, modules;
	int fd; /* Of /proc/kcore, which cannot be mapped. */
	Elf64_Ehdr header;
	segment_list memory; /* All that it holds. */
	segment_list code;   /* The parts that we keep, with their offsets in it. */
};

static struct path join(const char *folder, const char *name)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), "%s/%s", folder, name);
	return path;
}

static enum sl_status read_segments(struct kernel *kernel, const char *path, struct sl_error *err)
{
	Elf64_Ehdr *header = &kernel->header;
	size_t size;

	SL_TRY(sl_file_open(path, &kernel->fd, err));
	if (pread(kernel->fd, header, sizeof(*header), 0) != sizeof(*header) ||
	    header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_phnum > MAX_SEGMENTS)
		return sl_fail(err, SL_E_FORMAT, "%s is not a 64-bit core file", path);
	if (!sl_vec_extend(&kernel->memory, (size_t)header->e_phnum))
		return sl_fail_memory(err);
	size = header->e_phnum * sizeof(Elf64_Phdr);
	if (pread(kernel->fd, kernel->memory.items, size, (off_t)header->e_phoff) != (ssize_t)size)
		return sl_fail(err, SL_E_FORMAT, "%s is cut short", path);
	return SL_OK;
}

static enum sl_status keep(struct kernel *kernel, uint64_t start, uint64_t size,
			   struct sl_error *err)
{
	SL_VEC_EACH(memory, &kernel->memory) {
		uint64_t skip = start - memory->p_vaddr;
		Elf64_Phdr code = { .p_type = PT_LOAD,
				    .p_flags = PF_R | PF_W | PF_X,
				    .p_offset = memory->p_offset + skip,
				    .p_vaddr = start,
				    .p_align = 4 * SL_KIB };

		if (memory->p_type != PT_LOAD || skip >= memory->p_filesz || size > MAX_CODE)
			continue;
		code.p_filesz = code.p_memsz = SL_MIN(size, memory->p_filesz - skip);
		return sl_vec_push(&kernel->code, code) ? SL_OK : sl_fail_memory(err);
	}
	return SL_OK;
}

/* Each line is "NAME SIZE USERS NEEDS STATE ADDRESS". */
bool sl_next_module(const char **text, struct sl_module *module)
{
	while (**text) {
		const char *line = *text, *end = strchrnul(line, '\n');
		const char *size = strchr(line, ' '), *address = strstr(line, " 0x");

		*text = end + (*end == '\n');
		if (!address || address > end)
			continue;
		snprintf(module->name, sizeof(module->name), "[%.*s]", (int)(size - line), line);
		module->size = strtoull(size, NULL, 10);
		module->address = strtoull(address, NULL, 16);
		if (module->address)
			return true;
	}
	return false;
}

static enum sl_status keep_modules(struct kernel *kernel, struct sl_error *err)
{
	const char *rest = sl_buffer_text(&kernel->modules);
	struct sl_module module;

	while (sl_next_module(&rest, &module))
		SL_TRY(keep(kernel, module.address, module.size, err));
	return SL_OK;
}

static enum sl_status survey(struct kernel *kernel, const char *proc, struct sl_error *err)
{
	struct sl_file symbols;
	uint64_t start;

	SL_TRY(sl_file_read(join(proc, "kallsyms").text, &kernel->symbols, err));
	sl_file_read(join(proc, "modules").text, &kernel->modules, NULL); /* It may have none. */
	symbols = (struct sl_file){ (const uint8_t *)kernel->symbols.data, kernel->symbols.size };
	start = sl_kallsyms_address(&symbols, "_stext");
	if (!start)
		return sl_fail(err, SL_E_UNSUPPORTED, "its addresses are hidden; run as root");
	SL_TRY(read_segments(kernel, join(proc, "kcore").text, err));
	SL_TRY(keep(kernel, start, sl_kallsyms_address(&symbols, "_etext") - start, err));
	if (!kernel->code.count)
		return sl_fail(err, SL_E_FORMAT, "%s/kcore does not hold it", proc);
	return keep_modules(kernel, err);
}

static enum sl_status copy_segment(int fd, const Elf64_Phdr *code, FILE *out, struct sl_error *err)
{
	char chunk[ALIGNMENT];

	for (uint64_t done = 0; done < code->p_filesz; done += sizeof(chunk)) {
		size_t size = SL_MIN(sizeof(chunk), code->p_filesz - done);

		if (pread(fd, chunk, size, (off_t)(code->p_offset + done)) != (ssize_t)size)
			return sl_fail_errno(err, "cannot read the kernel's memory");
		fwrite(chunk, 1, sizeof(chunk), out);
	}
	return SL_OK;
}

static enum sl_status put_code(const struct kernel *kernel, FILE *out, struct sl_error *err)
{
	const uint64_t first = sl_round_up(
		sizeof(Elf64_Ehdr) + kernel->code.count * sizeof(Elf64_Phdr), ALIGNMENT);
	Elf64_Ehdr header = kernel->header;
	uint64_t offset = first;

	header.e_phoff = sizeof(header);
	header.e_phnum = (uint16_t)kernel->code.count;
	fwrite(&header, sizeof(header), 1, out);
	SL_VEC_EACH(code, &kernel->code) {
		Elf64_Phdr placed = *code;

		placed.p_offset = offset;
		fwrite(&placed, sizeof(placed), 1, out);
		offset += sl_round_up(code->p_filesz, ALIGNMENT);
	}
	fseek(out, (long)first, SEEK_SET);
	SL_VEC_EACH(code, &kernel->code)
		SL_TRY(copy_segment(kernel->fd, code, out, err));
	return SL_OK;
}

/* @text, or if that is NULL, the code. */
static enum sl_status save_file(const struct kernel *kernel, struct path path,
				const struct sl_buffer *text, struct sl_error *err)
{
	enum sl_status status = SL_OK;
	struct sl_output out;

	SL_TRY(sl_output_open(&out, path.text, S_IRUSR | S_IWUSR, err));
	if (text)
		fputs(sl_buffer_text(text), out.stream);
	else
		status = put_code(kernel, out.stream, err);
	if (status == SL_OK)
		return sl_output_commit(&out, err);
	sl_output_discard(&out);
	return status;
}

static enum sl_status fill(const struct kernel *kernel, const char *folder, const char *capture,
			   struct sl_error *err)
{
	const struct path data = join(folder, "data");

	if (mkdir(join(folder, "kcore_dir").text, S_IRWXU) != 0)
		return sl_fail_errno(err, "cannot write in %s", folder);
	SL_TRY(save_file(kernel, join(folder, "kcore_dir/kallsyms"), &kernel->symbols, err));
	SL_TRY(save_file(kernel, join(folder, "kcore_dir/modules"), &kernel->modules, err));
	SL_TRY(save_file(kernel, join(folder, "kcore_dir/kcore"), NULL, err));
	if (rename(capture, data.text) != 0)
		return sl_fail_errno(err, "cannot move %s", capture);
	if (rename(folder, capture) == 0)
		return SL_OK;
	sl_error_set_errno(err, "cannot replace %s", capture);
	rename(data.text, capture);
	return SL_E_SYSTEM;
}

static enum sl_status save(const struct kernel *kernel, const char *capture, struct sl_error *err)
{
	enum sl_status status;
	struct path draft;
	struct stat info;

	if (lstat(capture, &info) != 0 || !S_ISREG(info.st_mode))
		return sl_fail(err, SL_E_INVALID, "%s is not a plain file; give -o one", capture);
	snprintf(draft.text, sizeof(draft.text), "%s.XXXXXX", capture);
	if (!mkdtemp(draft.text))
		return sl_fail_errno(err, "cannot make a folder beside %s", capture);
	status = fill(kernel, draft.text, capture, err);
	if (status != SL_OK && access(capture, F_OK) == 0)
		sl_kcore_remove_folder(draft.text);
	return status;
}

enum sl_status sl_kcore_save(const char *capture, const char *proc, struct sl_error *err)
{
	struct kernel kernel = { .fd = -1 };
	enum sl_status status = survey(&kernel, proc, err);

	if (status == SL_OK)
		status = save(&kernel, capture, err);
	if (kernel.fd >= 0)
		close(kernel.fd);
	sl_buffer_free(&kernel.symbols);
	sl_buffer_free(&kernel.modules);
	sl_vec_free(&kernel.memory);
	sl_vec_free(&kernel.code);
	return status;
}

bool sl_kcore_is_folder(const char *path)
{
	return access(join(path, "data").text, F_OK) == 0 &&
	       access(join(path, "kcore_dir").text, F_OK) == 0;
}

void sl_kcore_remove_folder(const char *path)
{
	static const char *const parts[] = { "kcore_dir/kcore", "kcore_dir/kallsyms",
					     "kcore_dir/modules", "kcore_dir", "data" };

	for (size_t i = 0; i < SL_COUNT(parts); i++)
		remove(join(path, parts[i]).text);
	rmdir(path);
}
