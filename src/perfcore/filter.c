/* Address filters: their text, and where their files lie in each process. */
#include "perfcore/core.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define SEPARATORS " ,\n"

struct sl_file_id sl_file_id_of(const char *path)
{
	struct stat info;

	if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
		return (struct sl_file_id){ 0 };
	return (struct sl_file_id){ info.st_dev, info.st_ino };
}

/* Parsing. Each function moves *@text past what it takes. */

static bool take_action(const char **text, struct sl_filter *filter)
{
	static const char *const names[] = {
		[SL_FILTER_RANGE] = "filter", [SL_FILTER_START] = "start", [SL_FILTER_STOP] = "stop"
	};
	const size_t length = strcspn(*text, SEPARATORS);

	for (filter->action = 0; filter->action < SL_COUNT(names); filter->action++) {
		if (strlen(names[filter->action]) == length &&
		    strncmp(*text, names[filter->action], length) == 0) {
			*text += length + strspn(*text + length, SEPARATORS);
			return true;
		}
	}
	return false;
}

static bool take_number(const char **text, uint64_t *number)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	errno = 0;
	*number = strtoull(*text, &end, 0);
	*text = end;
	return !errno;
}

static bool take_char(const char **text, char wanted)
{
	return **text == wanted && ++*text;
}

static enum sl_status take_file(const char **text, struct sl_file_id *file, struct sl_error *err)
{
	const size_t length = strcspn(*text, SEPARATORS);
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%.*s", (int)SL_MIN(length, sizeof(path)), *text);
	*text += length;
	*file = sl_file_id_of(path);
	if (!file->inode)
		return sl_refuse(err, access(path, F_OK) == 0 ? EINVAL : ENOENT,
				 "a filter names %s, which is not a file; check the path", path);
	return SL_OK;
}

static enum sl_status take_filter(const char **text, struct sl_filter *filter,
				  struct sl_file_id *file, struct sl_error *err)
{
	const char *start = *text;

	if (take_action(text, filter) && take_number(text, &filter->address) &&
	    (!take_char(text, '/') || take_number(text, &filter->size)) &&
	    (filter->size || filter->action != SL_FILTER_RANGE) &&
	    sl_fits(filter->address, filter->size, UINT64_MAX)) {
		if (take_char(text, '@'))
			return take_file(text, file, err);
		if (strchr(SEPARATORS, **text))
			return SL_OK;
	}
	return sl_refuse(
		err, EINVAL,
		"cannot make sense of the filter '%s'; write filter OFFSET/SIZE@FILE, start OFFSET@FILE or stop OFFSET@FILE",
		start);
}

enum sl_status sl_family_set_filters(struct family *family, const char *text, struct sl_error *err)
{
	struct sl_event *event = &family->parent->base;
	struct sl_filter filters[SL_MAX_FILTERS] = { 0 };
	struct sl_file_id files[SL_MAX_FILTERS] = { 0 };
	size_t count = 0;

	for (; *(text += strspn(text, SEPARATORS)); count++) {
		if (count == SL_MAX_FILTERS)
			return sl_refuse(err, EOPNOTSUPP, "an event takes %d filters; give fewer",
					 SL_MAX_FILTERS);
		SL_TRY(take_filter(&text, &filters[count], &files[count], err));
		if (files[count].inode && !event->per_task)
			return sl_refuse(
				err, EOPNOTSUPP,
				"a filter on a file must follow a program; leave out -a and -C");
	}
	SL_TRY(event->pmu->ops->check_filters(event, filters, count, err));
	sl_family_sched_out(family);
	memcpy(family->filters, filters, sizeof(filters));
	memcpy(family->filter_files, files, sizeof(files));
	family->filter_count = count;
	sl_family_schedule(family);
	return SL_OK;
}

/* From file offsets to addresses */

/* Covers all of the range that is mapped, even if mprotect() has cut the mapping in pieces. */
static struct sl_filter place_filter(struct sl_filter filter, struct sl_file_id file,
				     const struct process *process)
{
	const uint64_t filter_end = filter.address + SL_MAX(filter.size, 1);
	struct sl_filter placed = { .action = filter.action };

	SL_VEC_EACH(mapping, &process->mappings) {
		const uint64_t from = SL_MAX(filter.address, mapping->offset);
		const uint64_t to =
			SL_MIN(filter_end, mapping->offset + mapping->end - mapping->start);
		const uint64_t address = mapping->start + (from - mapping->offset);

		if (!sl_file_id_equal(file, mapping->file->id) || from >= to)
			continue;
		if (!placed.mapped)
			placed = (struct sl_filter){ filter.action, address, 0, true };
		if (filter.size && address == placed.address + placed.size)
			placed.size += to - from;
	}
	return placed;
}

size_t sl_event_filters(const struct sl_event *event, struct sl_filter filters[SL_MAX_FILTERS])
{
	const struct sl_task *task = sl_event_inner(event)->task;
	const struct family *family = sl_event_inner(event)->family;

	for (size_t i = 0; i < family->filter_count; i++) {
		filters[i] = family->filters[i];
		filters[i].mapped = !family->filter_files[i].inode;
		if (!filters[i].mapped && task)
			filters[i] =
				place_filter(filters[i], family->filter_files[i], task->process);
	}
	return family->filter_count;
}

static void sched_out_filtered(struct sl_perf *perf, const struct process *process,
			       struct sl_file_id file)
{
	for (int cpu = 0; cpu < perf->cpu_count; cpu++) {
		const struct sl_task *task = perf->cpus[cpu].task;

		if (!task || task->process != process)
			continue;
		SL_PRESENT_EACH(event, &perf->cpus[cpu])
			for (size_t i = 0; i < event->family->filter_count; i++)
				if (sl_file_id_equal(file, event->family->filter_files[i]))
					sl_group_sched_out(sl_event_inner(event->base.leader));
	}
}

void sl_filters_remap(struct sl_perf *perf, int cpu, struct sl_task_mapping mapping)
{
	struct process *process = perf->cpus[cpu].task->process;

	SL_VEC_EACH(old, &process->mappings)
		if (sl_task_mapping_overlaps(old, mapping.start, mapping.end))
			sched_out_filtered(perf, process, old->file->id);
	if (mapping.file)
		sched_out_filtered(perf, process, mapping.file->id);
	if (!(mapping.file
		      ? sl_task_mappings_map(&process->mappings, mapping)
		      : sl_task_mappings_unmap(&process->mappings, mapping.start, mapping.end)))
		sl_perf_out_of_memory(perf);
	for (int each = 0; each < perf->cpu_count; each++)
		if (perf->cpus[each].task && perf->cpus[each].task->process == process)
			sl_cpu_schedule(perf, each);
}
