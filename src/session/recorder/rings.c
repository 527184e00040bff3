/* Opening a recorder's events and rings, CPU by CPU. */
#include "session/events/diagnose.h"
#include "session/recorder/internal.h"

#define DEFAULT_DATA_SIZE (512 * SL_KIB)
#define DEFAULT_COPY_SIZE (8 * SL_MIB) /* For samples that hold kilobytes of stack. */
#define DEFAULT_AUX_SIZE  (4 * SL_MIB)
#define SMALLEST_DEFAULT  (128 * SL_KIB)

/* Mappings are tracked on every CPU, because code that is mapped on one can run on another. */
static bool belongs(const struct sl_recorder *recorder, const struct sl_recorder_ring *ring,
		    const struct sl_evsel *evsel)
{
	if (evsel->tracks || ring->cpu < 0)
		return true;
	return !ring->dropped && sl_cpuset_has(&recorder->target->cpus, ring->cpu) &&
	       (!evsel->pmu || sl_cpuset_has(&evsel->pmu->cpus, ring->cpu));
}

/* Among the descriptors from @first on, which are one thread's. A group cannot span core PMUs. */
static int find_leader(const struct sl_recorder *recorder, const struct sl_recorder_ring *ring,
		       size_t first, const struct sl_evsel *member)
{
	int leader = SL_NO_EVENT;

	for (size_t i = first; !member->leads && i < ring->descriptors.count; i++) {
		const struct sl_evsel *evsel = ring->descriptors.items[i].evsel;

		if (evsel->event == &recorder->options->events->items[member->event->leader] &&
		    (leader == SL_NO_EVENT || evsel->pmu == member->pmu))
			leader = ring->descriptors.items[i].handle;
	}
	return leader;
}

static enum sl_status map_rings(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
				const struct sl_descriptor *descriptor, struct sl_error *err)
{
	const struct sl_ring_sizes *sizes = &recorder->sizes;
	const char *why_no_buffer = NULL;
	enum sl_status status =
		sl_kernel_map(recorder->kernel, descriptor->handle, sizes->data, &ring->map, err);

	ring->owner = descriptor->handle;
	if (status == SL_OK && descriptor->evsel->role == SL_ROLE_AUX) {
		status = sl_kernel_map_aux(recorder->kernel, descriptor->handle, sizes->aux,
					   recorder->options->snapshot, &ring->map, err);
		why_no_buffer = recorder->aux_kind->why_no_buffer;
	}
	if (status != SL_OK)
		sl_diagnose_map(&recorder->target->pmus,
				(sizes->data + sizes->aux) * recorder->rings.count, why_no_buffer,
				err);
	return status;
}

static enum sl_status note_id(struct sl_recorder *recorder, struct sl_descriptor *descriptor,
			      struct sl_error *err)
{
	struct sl_evsel *evsel = descriptor->evsel;
	struct sl_map_entry *entry;

	SL_TRY(sl_kernel_ioctl(recorder->kernel, descriptor->handle, PERF_EVENT_IOC_ID,
			       (uintptr_t)&descriptor->id, err));
	entry = sl_map_insert(&recorder->evsel_of_id, descriptor->id);
	if (!entry ||
	    !sl_vec_push(&recorder->recording.events.items[evsel->recorded].ids, descriptor->id))
		return sl_fail_memory(err);
	entry->pointer = evsel;
	return SL_OK;
}

static enum sl_status connect_output(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
				     struct sl_descriptor *descriptor, struct sl_error *err)
{
	if (ring->owner == SL_NO_EVENT)
		SL_TRY(map_rings(recorder, ring, descriptor, err));
	else
		SL_TRY(sl_kernel_ioctl(recorder->kernel, descriptor->handle,
				       PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)ring->owner, err));
	return note_id(recorder, descriptor, err);
}

static enum sl_status open_evsel(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
				 struct sl_evsel *evsel, struct sl_event_place place,
				 struct sl_error *err)
{
	const char *filter = evsel->event->filter;
	struct sl_descriptor descriptor = { .evsel = evsel };

	if (!sl_vec_reserve(&ring->descriptors, ring->descriptors.count + 1))
		return sl_fail_memory(err);
	if (evsel->tracks && recorder->options->reads_deltas) {
		evsel->attr.watermark = 1;
		evsel->attr.wakeup_watermark = (uint32_t)(recorder->sizes.data / 4 * 3);
	}
	SL_TRY(sl_target_open(recorder->target, evsel->event, &evsel->attr, place,
			      &descriptor.handle, err));
	ring->descriptors.items[ring->descriptors.count++] = descriptor;
	if (filter && sl_kernel_ioctl(recorder->kernel, descriptor.handle,
				      PERF_EVENT_IOC_SET_FILTER, (uintptr_t)filter, err) != SL_OK) {
		sl_diagnose_filter(&evsel->attr, err);
		sl_error_prefix(err, "%s does not take the filter '%s'", evsel->event->name,
				filter);
		return SL_E_SYSTEM;
	}
	if (evsel->role == SL_ROLE_SILENT)
		return SL_OK;
	return connect_output(recorder, ring, sl_vec_last(&ring->descriptors), err);
}

static enum sl_status open_thread(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
				  pid_t thread, struct sl_error *err)
{
	size_t first = ring->descriptors.count, count = recorder->evsels.count;
	/* The ring is the first event's. One that may be closed early cannot be that. */
	size_t from = recorder->options->reads_deltas ? count - 1 : 0;

	for (size_t i = 0; i < count; i++) {
		struct sl_evsel *evsel = &recorder->evsels.items[(from + i) % count];
		struct sl_event_place place = { thread, ring->cpu,
						find_leader(recorder, ring, first, evsel) };

		if (belongs(recorder, ring, evsel) && (evsel->leads || place.leader != SL_NO_EVENT))
			SL_TRY(open_evsel(recorder, ring, evsel, place, err));
	}
	return SL_OK;
}

static enum sl_status open_threads(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
				   struct sl_error *err)
{
	const struct sl_target *target = recorder->target;

	SL_VEC_EACH(thread, &target->threads) {
		enum sl_status status;

		if (target->unbound && *thread != ring->thread)
			continue;
		status = open_thread(recorder, ring, *thread, err);
		/* One thread of a running process may end while the others are being opened. */
		if (status != SL_OK && !(err->errnum == ESRCH && target->threads.count > 1))
			return status;
	}
	return SL_OK;
}

static enum sl_status drop(struct sl_recorder_ring *ring, const char *why, struct sl_error *err)
{
	ring->dropped = strdup(why);
	return ring->dropped ? SL_OK : sl_fail_memory(err);
}

/* This is how the kernel says that a CPU has no way to a sink. */
static bool lacks_sink(const struct sl_recorder_ring *ring, const struct sl_error *failure)
{
	return failure->status != SL_E_MEMORY && failure->errnum == ENOMEM && ring->cpu >= 0 &&
	       ring->descriptors.count == 1 &&
	       ring->descriptors.items[0].evsel->role == SL_ROLE_AUX && ring->map.control;
}

enum sl_status sl_recorder_ring_open(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
				     struct sl_error *err)
{
	struct sl_error failure;
	enum sl_status status;

	if (recorder->aux_kind && ring->cpu >= 0 && !ring->dropped &&
	    sl_cpuset_has(&recorder->target->cpus, ring->cpu) &&
	    !sl_cpuset_has(&recorder->aux_cpus, ring->cpu))
		SL_TRY(drop(ring, recorder->aux_kind->why_not_on_cpu(recorder->kernel), err));
	status = open_threads(recorder, ring, &failure);
	if (status != SL_OK && lacks_sink(ring, &failure)) {
		sl_recorder_ring_close(recorder, ring);
		SL_TRY(drop(ring, failure.message, err));
		status = open_threads(recorder, ring, &failure);
	}
	if (status != SL_OK && err)
		*err = failure;
	return status;
}

struct sl_descriptor_reading sl_descriptor_read(struct sl_recorder *recorder,
						const struct sl_descriptor *descriptor)
{
	uint64_t words[8];
	size_t count = 0;

	sl_kernel_read(recorder->kernel, descriptor->handle, words, SL_COUNT(words), &count,
		       &recorder->unread);
	if (!count)
		return (struct sl_descriptor_reading){ 0 };
	return (struct sl_descriptor_reading){ true, words[0], words[count - 1] };
}

void sl_recorder_ring_close(struct sl_recorder *recorder, struct sl_recorder_ring *ring)
{
	for (; ring->descriptors.count; ring->descriptors.count--) {
		struct sl_descriptor *descriptor = sl_vec_last(&ring->descriptors);

		if (recorder->running)
			descriptor->evsel->count += sl_descriptor_read(recorder, descriptor).count;
		sl_kernel_close(recorder->kernel, descriptor->handle);
	}
	sl_wakeups_close(recorder, ring);
	ring->owner = SL_NO_EVENT;
	ring->map = (struct sl_ring){ 0 };
	ring->aux_base += sl_round_up(ring->aux_read, 4 * SL_KIB);
	ring->aux_read = 0;
	ring->held.count = 0;
	ring->lost = 0;
}

static enum sl_status enable_groups(struct sl_recorder *recorder,
				    const struct sl_recorder_ring *ring, bool tracking,
				    struct sl_error *err)
{
	SL_VEC_EACH(descriptor, &ring->descriptors)
		if (descriptor->evsel->leads && descriptor->evsel->tracks == tracking)
			SL_TRY(sl_kernel_ioctl(recorder->kernel, descriptor->handle,
					       PERF_EVENT_IOC_ENABLE, 0, err));
	return SL_OK;
}

enum sl_status sl_recorder_ring_start(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
				      struct sl_error *err)
{
	/* Mappings are being tracked by the time that anything needs them. */
	SL_TRY(enable_groups(recorder, ring, true, err));
	return enable_groups(recorder, ring, false, err);
}

struct sl_record_trailer sl_recorder_ring_trailer(struct sl_recorder *recorder,
						  const struct sl_recorder_ring *ring,
						  const struct sl_descriptor *descriptor)
{
	return (struct sl_record_trailer){ UINT32_MAX, UINT32_MAX, sl_kernel_time(recorder->kernel),
					   (uint32_t)ring->cpu, .id = descriptor->id };
}

static enum sl_status add_ring(struct sl_recorder *recorder, int cpu, pid_t thread,
			       struct sl_error *err)
{
	struct sl_recorder_ring ring = {
		.cpu = cpu,
		.thread = thread,
		.index = cpu < 0 ? (uint32_t)recorder->rings.count : (uint32_t)cpu,
		.owner = SL_NO_EVENT,
	};

	return sl_vec_push(&recorder->rings, ring) ? SL_OK : sl_fail_memory(err);
}

static enum sl_status add_rings(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_target *target = recorder->target;

	if (target->unbound) {
		SL_VEC_EACH(thread, &target->threads)
			SL_TRY(add_ring(recorder, -1, *thread, err));
	} else {
		SL_CPUSET_EACH(cpu, &target->pmus.present)
			SL_TRY(add_ring(recorder, cpu, -1, err));
	}
	return SL_OK;
}

static size_t ring_size(const struct sl_recorder *recorder, size_t asked, size_t usual)
{
	size_t size = sl_kernel_info(recorder->kernel)->page_size;

	while (size < (asked ? asked : usual))
		size *= 2;
	return size;
}

static enum sl_status open_online(struct sl_recorder *recorder, struct sl_error *err)
{
	SL_VEC_EACH(ring, &recorder->rings)
		if (ring->cpu < 0 || sl_cpuset_has(&recorder->target->pmus.online, ring->cpu))
			SL_TRY(sl_recorder_ring_open(recorder, ring, err));
	return SL_OK;
}

/* Halves a ring whose size the user left to us, and undoes all that has been opened. */
static bool start_again_smaller(struct sl_recorder *recorder)
{
	const struct sl_ring_sizes *asked = &recorder->options->sizes;
	struct sl_ring_sizes *sizes = &recorder->sizes;

	if (!asked->aux && sizes->aux > SMALLEST_DEFAULT &&
	    (asked->data || sizes->aux >= sizes->data))
		sizes->aux /= 2;
	else if (!asked->data && sizes->data > SMALLEST_DEFAULT)
		sizes->data /= 2;
	else
		return false;
	SL_VEC_EACH(ring, &recorder->rings)
		sl_recorder_ring_close(recorder, ring);
	SL_VEC_EACH(event, &recorder->recording.events)
		event->ids.count = 0;
	return true;
}

static bool dropped_alike(const struct sl_recorder_ring *one, const struct sl_recorder_ring *other)
{
	return one->dropped && other->dropped && strcmp(one->dropped, other->dropped) == 0;
}

/* Describes the CPUs that were dropped for @ring's reason, unless an earlier one has. */
static bool describe_drop(const struct sl_recorder *recorder, const struct sl_recorder_ring *ring,
			  struct sl_buffer *text)
{
	struct sl_cpuset cpus = { 0 };

	SL_VEC_EACH(other, &recorder->rings)
		if (dropped_alike(ring, other))
			sl_cpuset_add(&cpus, other->cpu);
	if (!ring->dropped || sl_cpuset_next(&cpus, -1) != ring->cpu)
		return false;
	sl_buffer_printf(text, "%sCPU ", text->size ? ". " : "");
	sl_cpuset_format(&cpus, text);
	sl_buffer_printf(text, " is not %s: %s",
			 sl_recorder_traces(recorder) ? "traced" : "sampled", ring->dropped);
	return true;
}

static enum sl_status report_drops(const struct sl_recorder *recorder, struct sl_error *err)
{
	struct sl_buffer text = { 0 };
	bool any_left = false;

	SL_VEC_EACH(ring, &recorder->rings)
		any_left |= ring->map.aux != NULL;
	SL_VEC_EACH(ring, &recorder->rings) {
		if (describe_drop(recorder, ring, &text) && any_left) {
			sl_warn(recorder->target->log, "%s", sl_buffer_text(&text));
			sl_buffer_clear(&text);
		}
	}
	if (!any_left)
		sl_error_set(err, SL_E_UNSUPPORTED, 0, "no CPU is left to %s. %s",
			     sl_recorder_traces(recorder) ? "trace" : "sample",
			     text.size ? sl_buffer_text(&text) : "Those in scope are offline");
	sl_buffer_free(&text);
	return any_left ? SL_OK : SL_E_UNSUPPORTED;
}

enum sl_status sl_recorder_rings_open(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_ring_sizes *asked = &recorder->options->sizes;
	struct sl_error failure;
	enum sl_status status;

	recorder->sizes.data = ring_size(recorder, asked->data,
					 sl_recorder_copies_stacks(recorder) ? DEFAULT_COPY_SIZE
									     : DEFAULT_DATA_SIZE);
	recorder->sizes.aux =
		recorder->aux_kind ? ring_size(recorder, asked->aux, DEFAULT_AUX_SIZE) : 0;
	SL_TRY(add_rings(recorder, err));
	do
		status = open_online(recorder, &failure);
	while (status != SL_OK && failure.errnum == EPERM && start_again_smaller(recorder));
	if (status != SL_OK && err)
		*err = failure;
	return status == SL_OK && recorder->aux_kind ? report_drops(recorder, err) : status;
}
