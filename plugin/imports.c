/* Puts the plugin's functions in the place of those that QEMU takes from the C library. */
#include <link.h>
#include <string.h>
#include <sys/mman.h>

#include "plugin.h"

/* What QEMU's dynamic section says. The loader has already relocated the addresses in it. */
struct imports {
	uintptr_t base, read_only_start, read_only_end;
	uintptr_t values[DT_NUM];
};

static int read_imports(struct dl_phdr_info *qemu, size_t size, void *result)
{
	struct imports *imports = result;

	(void)size;
	imports->base = qemu->dlpi_addr;
	for (size_t i = 0; i < qemu->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &qemu->dlpi_phdr[i];
		const uintptr_t start = qemu->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_GNU_RELRO) {
			imports->read_only_start = start;
			imports->read_only_end = start + segment->p_memsz;
		}
		if (segment->p_type != PT_DYNAMIC)
			continue;
		for (const ElfW(Dyn) *entry = (void *)start; entry->d_tag != DT_NULL; entry++)
			if (entry->d_tag < DT_NUM)
				imports->values[entry->d_tag] = entry->d_un.d_val;
	}
	return 1; /* The first object is QEMU itself. */
}

static bool replace(const struct imports *imports, uintptr_t slot, any_function *replacement)
{
	const size_t size = (size_t)getpagesize();
	const uintptr_t page = sl_round_down(slot, size);

	if (mprotect((void *)page, size, PROT_READ | PROT_WRITE) != 0)
		return false;
	*(any_function **)slot = replacement;
	if (slot >= imports->read_only_start && page + size <= imports->read_only_end)
		mprotect((void *)page, size, PROT_READ);
	return true;
}

static bool redirect_among(const struct imports *imports, const ElfW(Rela) * relocations,
			   size_t size, const char *name, any_function *replacement)
{
	const ElfW(Sym) *symbols = (void *)imports->values[DT_SYMTAB];
	const char *names = (void *)imports->values[DT_STRTAB];
	bool found = false;

	for (size_t i = 0; i < size / sizeof(*relocations); i++) {
		const size_t symbol = ELF64_R_SYM(relocations[i].r_info);

		if (symbol && strcmp(names + symbols[symbol].st_name, name) == 0)
			found |= replace(imports, imports->base + relocations[i].r_offset,
					 replacement);
	}
	return found;
}

bool imports_redirect(const char *name, any_function *replacement)
{
	struct imports imports = { 0 };
	const uintptr_t *values = imports.values;

	dl_iterate_phdr(read_imports, &imports);
	/* A build with -fno-plt has them in the second table, which is much the longer. */
	return redirect_among(&imports, (void *)values[DT_JMPREL], values[DT_PLTRELSZ], name,
			      replacement) ||
	       redirect_among(&imports, (void *)values[DT_RELA], values[DT_RELASZ], name,
			      replacement);
}
