/*
 * APC protocol 8: for each overflow, a counters message with the change and a backtrace. A frame of
 * a backtrace is a file's cookie and an offset, so the mappings have to be followed here.
 */
#include "capture/apc/writer.h"
#include "capture/leaf_caller.h"

struct mapping {
	uint64_t start, end, offset;
	uint32_t cookie;
};

struct process {
	SL_VEC(struct mapping) mappings; /* A later one hides an earlier. */
	uint32_t program;		 /* The cookie of the first. */
};

struct held_record {
	uint64_t time;
	size_t offset;
	int cpu;
};

struct dialect8 {
	struct sl_apc_writer base;
	/* A mapping in one CPU's ring may matter to another's samples, so rounds are sorted. */
	struct sl_buffer held;
	SL_VEC(struct held_record) order;

	struct sl_map processes;  /* By pid. */
	struct sl_map names;	  /* By tid: strings. */
	SL_VEC(char *) paths;	  /* A cookie is an index from 1. */
	struct sl_map introduced; /* By CPU and cookie. */
	struct sl_map reported;	  /* By ID: the counter's value, as far as it has been written. */
	uint64_t frames[SL_MAX_STORED_FRAMES + 1];

	/* A backtrace has no registers, so the callers of leaves have to be found now. */
	struct sl_images images;
	struct sl_unwinder *unwinder; /* Made for the first sample that needs it. */
};

static void check_memory(struct dialect8 *self, bool enough)
{
	self->base.file.pending.failed |= !enough;
}

static uint64_t wall_time(const struct dialect8 *self, uint64_t time)
{
	return self->base.started.real + (time ? time - self->base.started.raw : 0);
}

/* Following the processes */

static struct process *process_of(struct dialect8 *self, uint32_t pid)
{
	struct sl_map_entry *entry = sl_map_insert(&self->processes, pid);

	if (entry && !entry->pointer)
		entry->pointer = calloc(1, sizeof(struct process));
	check_memory(self, entry && entry->pointer);
	return entry ? entry->pointer : NULL;
}

static uint32_t cookie_of(struct dialect8 *self, const char *path)
{
	char *copy;

	for (size_t i = 0; i < self->paths.count; i++)
		if (strcmp(self->paths.items[i], path) == 0)
			return (uint32_t)i + 1;
	copy = strdup(path);
	if (copy && sl_vec_push(&self->paths, copy))
		return (uint32_t)self->paths.count;
	free(copy);
	check_memory(self, false);
	return SL_APC8_UNKNOWN_COOKIE;
}

static void follow_mmap(struct dialect8 *self, const struct sl_perf_mmap2 *record)
{
	struct process *process = process_of(self, record->pid);
	const bool has_file = strncmp(record->name, "//", 2) != 0;
	const struct mapping mapping = { record->start, record->start + record->length,
					 record->offset,
					 has_file ? cookie_of(self, record->name)
						  : SL_APC8_UNKNOWN_COOKIE };

	if (!process)
		return;
	if (!process->mappings.count)
		process->program = mapping.cookie;
	check_memory(self, sl_vec_push(&process->mappings, mapping));
}

static void name_thread(struct dialect8 *self, int cpu, uint64_t time, uint32_t tid,
			const char *name)
{
	struct sl_buffer *out = &self->base.cpus.items[cpu];
	char *copy = strdup(name);
	struct sl_map_entry *entry = copy ? sl_map_insert(&self->names, tid) : NULL;

	sl_apc8_pack(out, SL_APC8_THREAD);
	sl_apc8_pack(out, wall_time(self, time));
	sl_apc8_pack(out, tid);
	sl_apc8_pack_text(out, name);
	check_memory(self, entry);
	free(entry ? entry->pointer : copy);
	if (entry)
		entry->pointer = copy;
}

static void follow_comm(struct dialect8 *self, const struct held_record *held,
			const struct sl_perf_comm *record)
{
	struct process *process = process_of(self, record->pid);

	if (process && record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		process->mappings.count = 0;
	name_thread(self, held->cpu, held->time, record->tid, record->name);
}

static void follow_fork(struct dialect8 *self, const struct held_record *held,
			const struct sl_perf_fork *record)
{
	const char *name = sl_map_pointer(&self->names, record->parent_tid);
	const struct process *parent = process_of(self, record->parent_pid);
	struct process *child = process_of(self, record->pid);

	if (name)
		name_thread(self, held->cpu, held->time, record->tid, name);
	if (!parent || !child || parent == child)
		return;
	child->program = parent->program;
	child->mappings.count = 0;
	SL_VEC_EACH(mapping, &parent->mappings)
		check_memory(self, sl_vec_push(&child->mappings, *mapping));
}

/* Messages */

static void put_change(struct dialect8 *self, const struct held_record *held,
		       const struct sl_recorded_event *event, uint64_t change)
{
	const uint64_t words[] = { SL_APC8_COUNTERS,
				   wall_time(self, held->time),
				   2,
				   sl_apc_key(self->base.recording, event),
				   change,
				   0 };

	for (size_t i = 0; i < SL_COUNT(words); i++)
		sl_apc8_pack(&self->base.cpus.items[held->cpu], words[i]);
}

/* The first value is the baseline, and gives a zero. The last gives what no sample has carried. */
static void put_value(struct dialect8 *self, const struct held_record *held,
		      const struct sl_perf_read *read)
{
	const struct sl_recorded_event *event = sl_apc_event_of(&self->base, read->id);
	const bool is_baseline = !sl_map_find(&self->reported, read->id);
	struct sl_map_entry *reported = sl_map_insert(&self->reported, read->id);

	check_memory(self, reported);
	if (!event || !reported)
		return;
	put_change(self, held, event, is_baseline ? 0 : read->value - reported->value);
	reported->value = read->value;
}

/* Each CPU's frames explain their own cookies. */
static void introduce(struct dialect8 *self, int cpu, uint32_t cookie)
{
	struct sl_buffer *out = &self->base.cpus.items[cpu];
	struct sl_map_entry *entry;

	if (cookie == SL_APC8_KERNEL_COOKIE || cookie == SL_APC8_UNKNOWN_COOKIE)
		return;
	entry = sl_map_insert(&self->introduced, (uint64_t)cpu << 32 | cookie);
	check_memory(self, entry);
	if (!entry || entry->value++)
		return;
	sl_apc8_pack(out, SL_APC8_COOKIE);
	sl_apc8_pack(out, cookie);
	sl_apc8_pack_text(out, self->paths.items[cookie - 1]);
}

/* Returns the cookie of the file that is mapped at *@address, which becomes an offset in it. */
static uint32_t locate(const struct process *process, uint64_t *address)
{
	for (size_t i = process->mappings.count; i-- > 0;) {
		const struct mapping *mapping = &process->mappings.items[i];

		if (*address < mapping->start || *address >= mapping->end)
			continue;
		if (mapping->cookie != SL_APC8_UNKNOWN_COOKIE)
			*address += mapping->offset - mapping->start;
		return mapping->cookie;
	}
	return SL_APC8_UNKNOWN_COOKIE;
}

static void add_leaf_caller(struct dialect8 *self, const struct process *process,
			    struct sl_sample *sample)
{
	const struct sl_register_set *set = sl_registers_of(self->base.recording->machine);
	struct sl_image_identity file = { .kind = SL_IMAGE_FILE };
	struct sl_image *image;
	uint64_t offset;
	uint32_t cookie;

	if (!sl_may_lack_leaf_caller(sample, set) || self->base.failure.status != SL_OK)
		return;
	offset = sample->frames[sample->kernel_depth];
	cookie = locate(process, &offset);
	if (cookie == SL_APC8_UNKNOWN_COOKIE ||
	    (!self->unwinder &&
	     sl_unwinder_new(set, &self->unwinder, &self->base.failure) != SL_OK))
		return;
	file.path = self->paths.items[cookie - 1];
	image = sl_images_get(&self->images, &file);
	check_memory(self, image);
	if (image)
		sl_add_leaf_caller(self->unwinder, image, offset, sample, self->frames);
}

static void put_frame(struct dialect8 *self, int cpu, const struct process *process,
		      uint64_t address, bool in_kernel)
{
	const uint32_t cookie = in_kernel ? SL_APC8_KERNEL_COOKIE : locate(process, &address);

	introduce(self, cpu, cookie);
	sl_apc8_pack(&self->base.cpus.items[cpu], address & ~UINT64_C(1));
	sl_apc8_pack(&self->base.cpus.items[cpu], cookie);
}

static void put_backtrace(struct dialect8 *self, const struct held_record *held,
			  struct sl_sample *sample)
{
	const struct process *process = process_of(self, (uint32_t)sample->pid);
	struct sl_buffer *out = &self->base.cpus.items[held->cpu];

	if (!process)
		return;
	add_leaf_caller(self, process, sample);
	introduce(self, held->cpu, process->program);
	sl_apc8_pack(out, SL_APC8_BACKTRACE);
	sl_apc8_pack(out, wall_time(self, held->time));
	sl_apc8_pack(out, process->program);
	sl_apc8_pack(out, (uint32_t)sample->pid);
	sl_apc8_pack(out, (uint32_t)sample->tid);
	sl_apc8_pack(out, sample->kernel_depth != 0);
	for (uint32_t i = 0; i < sample->depth; i++)
		put_frame(self, held->cpu, process, sample->frames[i], i < sample->kernel_depth);
	sl_apc8_pack(out, SL_APC8_END_BACKTRACE);
}

static void put_sample(struct dialect8 *self, const struct held_record *held,
		       const struct perf_event_header *record)
{
	struct sl_sample sample;
	const struct sl_recorded_event *event =
		sl_apc_decode_sample(&self->base, record, &sample, self->frames);
	struct sl_map_entry *reported;

	if (!event)
		return;
	reported = sl_map_find(&self->reported, sample.id);
	if (reported)
		reported->value += sample.period;
	put_change(self, held, event, sample.period);
	put_backtrace(self, held, &sample);
}

static void put_loss(struct dialect8 *self, const struct held_record *held)
{
	struct sl_buffer *out = &self->base.file.pending;
	const size_t start = sl_apc_begin_frame(&self->base);

	sl_apc8_pack(out, SL_APC8_TIMER_FRAME);
	sl_apc8_pack(out, (uint64_t)held->cpu);
	sl_apc8_pack(out, SL_APC8_LOSS);
	sl_apc8_pack(out, wall_time(self, held->time));
	sl_apc_end_frame(&self->base, start);
}

static void translate(struct dialect8 *self, const struct held_record *held)
{
	const void *record = self->held.data + held->offset;

	switch (((const struct perf_event_header *)record)->type) {
	case PERF_RECORD_SAMPLE:
		put_sample(self, held, record);
		break;
	case PERF_RECORD_READ:
		put_value(self, held, record);
		break;
	case PERF_RECORD_LOST:
		put_loss(self, held);
		break;
	case PERF_RECORD_MMAP2:
		sl_apc_seal(&self->base, record, (struct sl_build_id){ 0 });
		follow_mmap(self, record);
		break;
	case PERF_RECORD_COMM:
		follow_comm(self, held, record);
		break;
	case PERF_RECORD_FORK:
		follow_fork(self, held, record);
		break;
	default:
		break;
	}
	sl_apc_check_buffer(&self->base, held->cpu);
}

/* The dialect's operations */

static struct dialect8 *dialect_of(struct sl_apc_writer *base)
{
	return SL_CONTAINER_OF(base, struct dialect8, base);
}

static void hold(struct sl_apc_writer *base, int cpu, const struct perf_event_header *record)
{
	struct dialect8 *self = dialect_of(base);
	struct held_record held = { .offset = self->held.size, .cpu = cpu };
	struct sl_sample sample;

	if (record->type != PERF_RECORD_SAMPLE)
		held.time = sl_record_trailer_of(record)->time;
	else if (sl_apc_decode_sample(base, record, &sample, NULL))
		held.time = sample.time;
	sl_buffer_add(&self->held, record, record->size);
	check_memory(self, !self->held.failed && sl_vec_push(&self->order, held));
}

static int compare_held(const void *left, const void *right)
{
	const struct held_record *a = left, *b = right;

	return a->time != b->time ? SL_COMPARE(a->time, b->time) : SL_COMPARE(a->offset, b->offset);
}

static void settle(struct sl_apc_writer *base)
{
	struct dialect8 *self = dialect_of(base);

	sl_vec_sort(&self->order, compare_held);
	SL_VEC_EACH(held, &self->order)
		translate(self, held);
	self->order.count = 0;
	sl_buffer_clear(&self->held);
}

static void put_frame_header(struct sl_buffer *out, int cpu, size_t size)
{
	(void)size;
	sl_apc8_pack(out, SL_APC8_EVENT_FRAME);
	sl_apc8_pack(out, (uint64_t)cpu);
}

static void free_dialect(struct sl_apc_writer *base)
{
	struct dialect8 *self = dialect_of(base);

	SL_MAP_EACH(entry, &self->processes) {
		struct process *process = entry->pointer;

		if (process)
			sl_vec_free(&process->mappings);
		free(process);
	}
	SL_MAP_EACH(entry, &self->names)
		free(entry->pointer);
	SL_VEC_EACH(path, &self->paths)
		free(*path);
	sl_unwinder_free(self->unwinder);
	sl_images_free(&self->images);
	sl_buffer_free(&self->held);
	sl_vec_free(&self->order);
	sl_vec_free(&self->paths);
	sl_map_free(&self->processes);
	sl_map_free(&self->names);
	sl_map_free(&self->introduced);
	sl_map_free(&self->reported);
}

const struct sl_apc_dialect sl_apc8_dialect = {
	.size = sizeof(struct dialect8),
	.record = hold,
	.frame_header = put_frame_header,
	.settle = settle,
	.free = free_dialect,
};
