#include "spaces.h"

/* Page tables with the 4 KiB granule. */
#define INDEX_BITS     9U
#define ENTRIES	       SL_BIT(INDEX_BITS)
#define ENTRY_SIZE     8U
#define ENTRY_VALID    SL_BIT64(0)
#define ENTRY_TABLE    SL_BIT64(1) /* Else, above the last level, it maps one large page. */
#define ENTRY_ADDRESS  SL_BITS64(47, 12)
#define ENTRY_NOT_CODE SL_BIT64(54)
#define MOST_LEVELS    4U
#define FEWEST_LEVELS  3U

/* How far the two pointers are looked for, in bytes. */
#define TASK_REACH 1024
#define MM_REACH   512
/* Tables that point at each other must not make a search endless. This is 8 GiB of pages. */
#define MAX_SEARCHED_TABLES 4096U

#define NOWHERE UINT64_MAX

/* Levels count up from 1, the last. */
static unsigned int level_shift(unsigned int level)
{
	return PAGE_BITS + (level - 1) * INDEX_BITS;
}

static uint64_t load_entry(const struct ram *ram, uint64_t table, uint64_t index)
{
	return ram_load(ram, table + index * ENTRY_SIZE, ENTRY_SIZE);
}

static bool is_table(uint64_t entry, unsigned int level)
{
	return level > 1 && entry & ENTRY_VALID && entry & ENTRY_TABLE;
}

static bool is_code(uint64_t entry)
{
	return entry & ENTRY_VALID && !(entry & ENTRY_NOT_CODE);
}

static uint64_t top_table(const struct layout *layout, struct task task)
{
	uint64_t mm = ram_load(layout->ram, task.physical + (uint64_t)layout->mm, sizeof(mm));

	return ram_load(layout->ram, mm - layout->linear + (uint64_t)layout->table, sizeof(mm)) -
	       layout->linear;
}

/* The physical address of @virtual, or NOWHERE. A user's address must be one of code. */
static uint64_t walk(const struct layout *layout, uint64_t table, uint64_t virtual)
{
	for (unsigned int level = layout->levels;; level--) {
		unsigned int shift = level_shift(level);
		uint64_t entry = load_entry(layout->ram, table, (virtual >> shift) % ENTRIES);

		table = entry & ENTRY_ADDRESS;
		if (is_table(entry, level))
			continue;
		if (is_kernel_address(virtual) ? entry & ENTRY_VALID : is_code(entry))
			return table + virtual % SL_BIT64(shift);
		return NOWHERE;
	}
}

static bool fits(struct layout *layout, struct task task, uint64_t virtual, uint64_t physical)
{
	uint64_t table = top_table(layout, task);

	if (table % PAGE || !ram_holds(layout->ram, table, PAGE))
		return false;
	for (layout->levels = MOST_LEVELS; layout->levels >= FEWEST_LEVELS; layout->levels--)
		if (walk(layout, table, virtual) == physical)
			return true;
	return false;
}

/* Linux has a task's address space before its ID, so the search goes backwards from there. */
void layout_learn(struct layout *layout, struct task task, uint64_t virtual, uint64_t physical)
{
	struct layout trial = { layout->ram, .linear = task.virtual - task.physical,
				.some_task = task };
	const int64_t step = sizeof(uint64_t);

	for (trial.mm = -(int64_t)(task.physical % sizeof(uint64_t)); trial.mm > -TASK_REACH;
	     trial.mm -= step)
		for (trial.table = 0; trial.table < MM_REACH; trial.table += step)
			if (fits(&trial, task, virtual, physical)) {
				*layout = trial;
				return;
			}
}

struct search {
	const struct ram *ram;
	uint64_t physical;
	unsigned int tables;
};

/* The offset of the code within what @table covers, or NOWHERE. */
static uint64_t search_table(struct search *search, uint64_t table, unsigned int level)
{
	uint64_t span = SL_BIT64(level_shift(level));

	if (++search->tables > MAX_SEARCHED_TABLES)
		return NOWHERE;
	for (uint64_t i = 0; i < ENTRIES; i++) {
		uint64_t entry = load_entry(search->ram, table, i), offset = NOWHERE;

		if (is_table(entry, level))
			offset = search_table(search, entry & ENTRY_ADDRESS, level - 1);
		else if (is_code(entry))
			offset = search->physical - (entry & ENTRY_ADDRESS);
		if (offset < span)
			return i * span + offset;
	}
	return NOWHERE;
}

bool space_locate(const struct layout *layout, struct task task, struct page_guesses *guesses,
		  uint64_t physical, uint64_t *virtual)
{
	uint64_t *guess = &guesses->pages[physical / PAGE % SL_COUNT(guesses->pages)];
	uint64_t table = top_table(layout, task);

	if (!layout->levels)
		return false;
	*virtual = *guess + physical % PAGE;
	if (walk(layout, table, *virtual) == physical)
		return true;
	*virtual = search_table(&(struct search){ layout->ram, physical, 0 }, table,
				layout->levels);
	if (*virtual == NOWHERE)
		return false;
	*guess = sl_round_down(*virtual, PAGE);
	return true;
}

uint32_t space_id(const struct layout *layout, struct task task)
{
	return (uint32_t)(top_table(layout, task) / PAGE);
}

/* The kernel's top table is the one that maps a task. It is in its image, early in the RAM. */
static uint64_t find_kernel_table(const struct layout *layout, struct task task)
{
	for (uint64_t table = SL_VM_RAM_BASE; ram_holds(layout->ram, table, PAGE); table += PAGE)
		if (walk(layout, table, task.virtual) == task.physical)
			return table;
	return 0;
}

bool space_translate_kernel(struct layout *layout, uint64_t *address)
{
	if (layout->levels && !layout->kernel_table)
		layout->kernel_table = find_kernel_table(layout, layout->some_task);
	*address = layout->kernel_table ? walk(layout, layout->kernel_table, *address) : NOWHERE;
	return *address != NOWHERE;
}
