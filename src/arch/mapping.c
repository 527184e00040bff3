#include "arch/mapping.h"

#include "base/bits.h"

const struct sl_task_mapping *sl_task_mappings_find(const sl_task_mappings *mappings,
						    uint64_t address)
{
	SL_VEC_EACH(mapping, mappings)
		if (address >= mapping->start && address < mapping->end)
			return mapping;
	return NULL;
}

static bool insert(sl_task_mappings *mappings, struct sl_task_mapping mapping)
{
	size_t at = mappings->count;

	if (!sl_vec_push(mappings, mapping))
		return false;
	for (; at > 0 && mappings->items[at - 1].start > mapping.start; at--)
		mappings->items[at] = mappings->items[at - 1];
	mappings->items[at] = mapping;
	return true;
}

bool sl_task_mappings_unmap(sl_task_mappings *mappings, uint64_t start, uint64_t end)
{
	for (size_t i = mappings->count; i-- > 0;) {
		const struct sl_task_mapping old = mappings->items[i];
		const struct sl_task_mapping above = { end, old.end,
						       sl_task_mapping_offset(&old, end),
						       old.file };

		if (!sl_task_mapping_overlaps(&old, start, end))
			continue;
		if (old.end > end && !insert(mappings, above))
			return false;
		if (old.start < start)
			mappings->items[i].end = start;
		else
			sl_vec_remove(mappings, i);
	}
	return true;
}

bool sl_task_mappings_map(sl_task_mappings *mappings, struct sl_task_mapping mapping)
{
	return sl_task_mappings_unmap(mappings, mapping.start, mapping.end) &&
	       insert(mappings, mapping);
}

bool sl_is_anonymous_name(const char *name)
{
	static const char *const prefixes[] = { "//anon", "/anon_hugepage", "/dev/zero", "[heap]",
						"[stack", "[anon",	    "/memfd:",	 "/SYSV" };

	for (size_t i = 0; i < SL_COUNT(prefixes); i++)
		if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	return !*name;
}
