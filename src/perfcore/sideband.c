/* The records that tell a reader what tasks do. Each goes to the enabled events that ask for it. */
#include "perfcore/core.h"

#include <limits.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#define MAX_POKE 2048 /* Bytes of code in one record. */

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define WITH_TAIL(type, size)                         \
	union {                                       \
		type record;                          \
		char room[sizeof(type) + (size) + 8]; \
	}

static bool takes_sideband(const struct event *event)
{
	return event->base.state >= SL_EVENT_INACTIVE && event->family->ring;
}

/* Ends a record that has @size bytes so far, with zeroes up to a whole word. */
static void finish(struct perf_event_header *header, size_t size)
{
	header->size = (uint16_t)sl_round_up(size, 8);
	memset((char *)header + size, 0, header->size - size);
}

static void finish_with_name(struct perf_event_header *header, size_t name_at, const char *name,
			     size_t capacity)
{
	const size_t length = strnlen(name, capacity - 1);
	char *copy = (char *)header + name_at;

	memcpy(copy, name, length);
	copy[length] = '\0';
	finish(header, name_at + length + 1);
}

static void write_task(struct sl_perf *perf, int cpu, uint32_t type, const struct sl_task *task)
{
	const struct sl_perf_fork record = {
		{ type, 0, sizeof(record) },	.pid = task->pid,
		.parent_pid = task->parent_pid, .tid = task->tid,
		.parent_tid = task->parent_tid, .time = sl_perf_now(perf, cpu),
	};

	SL_PRESENT_EACH(event, &perf->cpus[cpu]) {
		const struct sl_perf_attr *attr = &event->base.attr;

		if (takes_sideband(event) &&
		    (attr->task || attr->comm || attr->mmap || attr->mmap2 || attr->mmap_data))
			sl_event_write(event, cpu, &record.header);
	}
}

void sl_sideband_fork(struct sl_perf *perf, int cpu, const struct sl_task *child)
{
	write_task(perf, cpu, PERF_RECORD_FORK, child);
}

void sl_sideband_exit(struct sl_perf *perf, int cpu)
{
	write_task(perf, cpu, PERF_RECORD_EXIT, perf->cpus[cpu].task);
}

void sl_sideband_comm(struct sl_perf *perf, int cpu, uint32_t tid, const char *comm, uint16_t misc)
{
	const struct sl_task *task = perf->cpus[cpu].task;
	WITH_TAIL(struct sl_perf_comm, SL_PERF_COMM_SIZE)
	new = { { { PERF_RECORD_COMM, misc, 0 }, task->pid, tid } };

	finish_with_name(&new.record.header, sizeof(new.record), comm, SL_PERF_COMM_SIZE);
	SL_PRESENT_EACH(event, &perf->cpus[cpu])
		if (takes_sideband(event) && event->base.attr.comm)
			sl_event_write(event, cpu, &new.record.header);
}

static const struct sl_mapped_file anonymous = { .path = "//anon" };

static void write_mmap(struct event *event, int cpu, const struct sl_task_mapping *mapping,
		       uint32_t protection)
{
	const struct sl_task *task = sl_event_perf(event)->cpus[cpu].task;
	const struct sl_mapped_file *file = mapping->file ? mapping->file : &anonymous;
	WITH_TAIL(struct sl_perf_mmap2, PATH_MAX) new;
	struct sl_perf_mmap2 *record = &new.record;
	size_t name_at = sizeof(*record);

	*record = (struct sl_perf_mmap2){
		{ PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, 0 },
		.pid = task->pid,
		.tid = task->tid,
		.start = mapping->start,
		.length = mapping->end - mapping->start,
		.offset = mapping->file ? mapping->offset : 0,
		.protection = protection,
		.flags = MAP_PRIVATE,
	};
	if (!(protection & PROT_EXEC))
		record->header.misc |= PERF_RECORD_MISC_MMAP_DATA;
	if (!event->base.attr.mmap2) {
		record->header.type = PERF_RECORD_MMAP;
		name_at = sizeof(struct sl_perf_mmap);
	} else if (event->base.attr.build_id && file->build_id_size) {
		record->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		record->build_id_size = (uint8_t)SL_MIN(file->build_id_size, SL_PERF_BUILD_ID_MAX);
		memcpy(record->build_id, file->build_id, record->build_id_size);
	} else {
		record->major = major(file->id.device);
		record->minor = minor(file->id.device);
		record->inode = file->id.inode;
		record->generation = file->number;
	}
	finish_with_name(&record->header, name_at, file->path, PATH_MAX);
	sl_event_write(event, cpu, &record->header);
}

void sl_sideband_mmap(struct sl_perf *perf, int cpu, const struct sl_task_mapping *mapping,
		      uint32_t protection)
{
	SL_PRESENT_EACH(event, &perf->cpus[cpu]) {
		const struct sl_perf_attr *attr = &event->base.attr;

		if (takes_sideband(event) &&
		    (protection & PROT_EXEC ? attr->mmap || attr->mmap2 : attr->mmap_data))
			write_mmap(event, cpu, mapping, protection);
	}
}

static void write_text_poke(struct sl_perf *perf, int cpu, uint64_t address, const uint8_t *code,
			    uint16_t size)
{
	const size_t bytes_at = offsetof(struct sl_perf_text_poke, bytes);
	WITH_TAIL(struct sl_perf_text_poke, MAX_POKE) new;

	new.record =
		(struct sl_perf_text_poke){ { PERF_RECORD_TEXT_POKE, PERF_RECORD_MISC_USER, 0 },
					    .address = address,
					    .new_length = size };
	memcpy(new.room + bytes_at, code, size);
	finish(&new.record.header, bytes_at + size);
	SL_PRESENT_EACH(event, &perf->cpus[cpu])
		if (takes_sideband(event) && event->base.attr.text_poke)
			sl_event_write(event, cpu, &new.record.header);
}

void sl_perf_text_poke(struct sl_perf *perf, int cpu, uint64_t address, const void *code,
		       size_t size)
{
	for (size_t done = 0; done < size; done += MAX_POKE)
		write_text_poke(perf, cpu, address + done, (const uint8_t *)code + done,
				(uint16_t)SL_MIN(size - done, MAX_POKE));
}

/* Only a CPU-wide event may learn who the other task is. */
void sl_sideband_switch(struct sl_perf *perf, int cpu, const struct sl_task *other, uint16_t misc)
{
	const struct perf_event_header own = { PERF_RECORD_SWITCH, misc, sizeof(own) };
	const struct sl_perf_thread wide = { { PERF_RECORD_SWITCH_CPU_WIDE, misc, sizeof(wide) },
					     other ? other->pid : 0,
					     other ? other->tid : 0 };

	SL_PRESENT_EACH(event, &perf->cpus[cpu])
		if (event->base.attr.context_switch && takes_sideband(event))
			sl_event_write(event, cpu, event->base.per_task ? &own : &wide.header);
}

void sl_sideband_itrace_start(struct event *event)
{
	const struct sl_task *task = sl_event_perf(event)->cpus[event->base.oncpu].task;
	const struct sl_perf_thread record = { { PERF_RECORD_ITRACE_START, 0, sizeof(record) },
					       task ? task->pid : 0,
					       task ? task->tid : 0 };

	sl_event_write(event, event->base.oncpu, &record.header);
}
