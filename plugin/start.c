/*
 * Before a program's first instruction: shows it the features of the board's cores.
 *
 * QEMU runs its "max" CPU, which can execute everything. But the program is told only of what its
 * core has, so that libraries choose the routines that they would there.
 */
#include <elf.h>

#include "plugin.h"

#define AT_HWCAP_3 29
#define AT_HWCAP_4 30
/* QEMU needs to be told when code has been written, which a core with this bit does not. */
#define CTR_DIC SL_BIT(29)

static Elf64_auxv_t *find_auxiliary_vector(void)
{
	uint64_t *word = (void *)(guest_base + cpu_registers->sp);

	word += 1 + *word + 1;
	while (*word++)
		;
	return (void *)word;
}

static void show_features(const struct sl_core_features *features, Elf64_auxv_t *entry)
{
	for (; entry->a_type != AT_NULL; entry++)
		if (entry->a_type == AT_HWCAP)
			entry->a_un.a_val &= features->hwcap;
		else if (entry->a_type == AT_HWCAP2)
			entry->a_un.a_val &= features->hwcap2;
		else if (entry->a_type == AT_HWCAP_3 || entry->a_type == AT_HWCAP_4)
			entry->a_un.a_val = 0;
	if (features->ctr)
		cpu_set_cache_type(features->ctr & ~CTR_DIC);
}

static uint64_t value_of(const Elf64_auxv_t *entry, uint64_t type)
{
	while (entry->a_type != AT_NULL && entry->a_type != type)
		entry++;
	return entry->a_un.a_val;
}

/* No system call maps the program's own zeroed data. Its headers are in its first page. */
static void report_zeroed_data(const Elf64_auxv_t *vector)
{
	const uint64_t headers = value_of(vector, AT_PHDR), count = value_of(vector, AT_PHNUM);
	uint64_t bias = UINT64_MAX;
	Elf64_Phdr segment;

	for (uint64_t i = 0;
	     i < count && memory_read(headers + i * sizeof(segment), &segment, sizeof(segment));
	     i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		if (bias == UINT64_MAX)
			bias = sl_round_down(headers, SL_PAGE_SIZE) - segment.p_vaddr;
		regions_add_anonymous(bias + segment.p_vaddr + segment.p_filesz,
				      segment.p_memsz - segment.p_filesz);
	}
}

void start_thread(void)
{
	static bool started;
	const bool is_first = !started;

	started = true;
	cpu_adopt(is_first);
	if (cpu_registers && control->wants_allocations)
		allocations_start_thread(is_first);
	if (!is_first || !cpu_registers)
		return;
	show_features(&control->launcher.features, find_auxiliary_vector());
	report_zeroed_data(find_auxiliary_vector());
}
