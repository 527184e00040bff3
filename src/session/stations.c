/* Opening a recorder's events and rings, CPU by CPU. */
#include "session/cs_etm.h"
#include "session/diagnose.h"
#include "session/recorder_parts.h"

#define DEFAULT_DATA_SIZE (512 * SL_KIB)
#define DEFAULT_COPY_SIZE (8 * SL_MIB) /* For samples that hold kilobytes of stack. */
#define DEFAULT_AUX_SIZE  (4 * SL_MIB)
#define SMALLEST_DEFAULT  (128 * SL_KIB)

static bool has_aux(const struct sl_recorder *recorder)
{
	return recorder->channels.items[0].role == SL_ROLE_AUX;
}

/* Mappings are tracked on every CPU, because code that is mapped on one can run on another. */
static bool belongs(const struct sl_recorder *recorder, const struct sl_station *station,
		    const struct sl_channel *channel)
{
	if (channel->tracks || station->cpu < 0)
		return true;
	return !station->dropped && sl_cpuset_has(&recorder->target->cpus, station->cpu) &&
	       (!channel->pmu || sl_cpuset_has(&channel->pmu->cpus, station->cpu));
}

/* Among the openings from @first on, which are one thread's. A group cannot span core PMUs. */
static int find_leader(const struct sl_recorder *recorder, const struct sl_station *station,
		       size_t first, const struct sl_channel *member)
{
	int leader = SL_NO_EVENT;

	for (size_t i = first; !member->leads && i < station->openings.count; i++) {
		const struct sl_channel *channel = station->openings.items[i].channel;

		if (channel->event == &recorder->options->events->items[member->event->leader] &&
		    (leader == SL_NO_EVENT || channel->pmu == member->pmu))
			leader = station->openings.items[i].handle;
	}
	return leader;
}

static enum sl_status map_rings(struct sl_recorder *recorder, struct sl_station *station,
				const struct sl_opening *opening, struct sl_error *err)
{
	const struct sl_ring_sizes *sizes = &recorder->sizes;
	enum sl_status status =
		sl_kernel_map(recorder->kernel, opening->handle, sizes->data, &station->ring, err);

	station->owner = opening->handle;
	if (status == SL_OK && opening->channel->role == SL_ROLE_AUX)
		status = sl_kernel_map_aux(recorder->kernel, opening->handle, sizes->aux,
					   recorder->options->snapshot, &station->ring, err);
	if (status != SL_OK)
		sl_diagnose_map(&recorder->target->pmus,
				(sizes->data + sizes->aux) * recorder->stations.count, err);
	return status;
}

static enum sl_status note_id(struct sl_recorder *recorder, struct sl_opening *opening,
			      struct sl_error *err)
{
	struct sl_channel *channel = opening->channel;
	struct sl_map_entry *entry;

	SL_TRY(sl_kernel_ioctl(recorder->kernel, opening->handle, PERF_EVENT_IOC_ID,
			       (uintptr_t)&opening->id, err));
	entry = sl_map_insert(&recorder->channel_of_id, opening->id);
	if (!entry ||
	    !sl_vec_push(&recorder->recording.events.items[channel->recorded].ids, opening->id))
		return sl_fail_memory(err);
	entry->pointer = channel;
	return SL_OK;
}

static enum sl_status connect_output(struct sl_recorder *recorder, struct sl_station *station,
				     struct sl_opening *opening, struct sl_error *err)
{
	if (station->owner == SL_NO_EVENT)
		SL_TRY(map_rings(recorder, station, opening, err));
	else
		SL_TRY(sl_kernel_ioctl(recorder->kernel, opening->handle, PERF_EVENT_IOC_SET_OUTPUT,
				       (uintptr_t)station->owner, err));
	return note_id(recorder, opening, err);
}

static enum sl_status open_channel(struct sl_recorder *recorder, struct sl_station *station,
				   struct sl_channel *channel, struct sl_event_place place,
				   struct sl_error *err)
{
	const char *filter = channel->event->filter;
	struct sl_opening opening = { .channel = channel };

	if (!sl_vec_reserve(&station->openings, station->openings.count + 1))
		return sl_fail_memory(err);
	if (channel->tracks && recorder->options->keeps_changes) {
		channel->attr.watermark = 1;
		channel->attr.wakeup_watermark = (uint32_t)(recorder->sizes.data / 4 * 3);
	}
	SL_TRY(sl_target_open(recorder->target, channel->event, &channel->attr, place,
			      &opening.handle, err));
	station->openings.items[station->openings.count++] = opening;
	if (filter && sl_kernel_ioctl(recorder->kernel, opening.handle, PERF_EVENT_IOC_SET_FILTER,
				      (uintptr_t)filter, err) != SL_OK) {
		sl_diagnose_filter(&channel->attr, err);
		sl_error_prefix(err, "%s does not take the filter '%s'", channel->event->name,
				filter);
		return SL_E_SYSTEM;
	}
	if (channel->role == SL_ROLE_SILENT)
		return SL_OK;
	return connect_output(recorder, station, sl_vec_last(&station->openings), err);
}

static enum sl_status open_thread(struct sl_recorder *recorder, struct sl_station *station,
				  pid_t thread, struct sl_error *err)
{
	size_t first = station->openings.count, count = recorder->channels.count;
	/* The ring is the first event's. One that may be closed early cannot be that. */
	size_t from = recorder->options->keeps_changes ? count - 1 : 0;

	for (size_t i = 0; i < count; i++) {
		struct sl_channel *channel = &recorder->channels.items[(from + i) % count];
		struct sl_event_place place = { thread, station->cpu,
						find_leader(recorder, station, first, channel) };

		if (belongs(recorder, station, channel) &&
		    (channel->leads || place.leader != SL_NO_EVENT))
			SL_TRY(open_channel(recorder, station, channel, place, err));
	}
	return SL_OK;
}

static enum sl_status open_threads(struct sl_recorder *recorder, struct sl_station *station,
				   struct sl_error *err)
{
	const struct sl_target *target = recorder->target;

	SL_VEC_EACH(thread, &target->threads) {
		enum sl_status status;

		if (target->unbound && *thread != station->thread)
			continue;
		status = open_thread(recorder, station, *thread, err);
		/* One thread of a running process may end while the others are being opened. */
		if (status != SL_OK && !(err->errnum == ESRCH && target->threads.count > 1))
			return status;
	}
	return SL_OK;
}

static enum sl_status drop(struct sl_station *station, const char *why, struct sl_error *err)
{
	station->dropped = strdup(why);
	return station->dropped ? SL_OK : sl_fail_memory(err);
}

/* This is how the kernel says that a CPU has no way to a sink. */
static bool lacks_sink(const struct sl_station *station, const struct sl_error *failure)
{
	return failure->status != SL_E_MEMORY && failure->errnum == ENOMEM && station->cpu >= 0 &&
	       station->openings.count == 1 &&
	       station->openings.items[0].channel->role == SL_ROLE_AUX && station->ring.control;
}

enum sl_status sl_station_open(struct sl_recorder *recorder, struct sl_station *station,
			       struct sl_error *err)
{
	struct sl_error failure;
	enum sl_status status;

	if (has_aux(recorder) && station->cpu >= 0 &&
	    belongs(recorder, station, recorder->channels.items) &&
	    !sl_cpuset_has(recorder->options->tracers, station->cpu))
		SL_TRY(drop(station, sl_cs_etm_no_tracer(recorder->kernel), err));
	status = open_threads(recorder, station, &failure);
	if (status != SL_OK && lacks_sink(station, &failure)) {
		sl_station_close(recorder, station);
		SL_TRY(drop(station, failure.message, err));
		status = open_threads(recorder, station, &failure);
	}
	if (status != SL_OK && err)
		*err = failure;
	return status;
}

struct sl_opening_reading sl_opening_read(struct sl_recorder *recorder,
					  const struct sl_opening *opening)
{
	uint64_t words[8];
	size_t count = 0;

	sl_kernel_read(recorder->kernel, opening->handle, words, SL_COUNT(words), &count,
		       &recorder->unread);
	if (!count)
		return (struct sl_opening_reading){ 0 };
	return (struct sl_opening_reading){ true, words[0], words[count - 1] };
}

void sl_station_close(struct sl_recorder *recorder, struct sl_station *station)
{
	for (; station->openings.count; station->openings.count--) {
		struct sl_opening *opening = sl_vec_last(&station->openings);

		if (recorder->running)
			opening->channel->count += sl_opening_read(recorder, opening).count;
		sl_kernel_close(recorder->kernel, opening->handle);
	}
	station->owner = SL_NO_EVENT;
	station->ring = (struct sl_ring){ 0 };
	station->aux_base += sl_round_up(station->aux_read, 4 * SL_KIB);
	station->aux_read = 0;
	station->held.count = 0;
	station->lost = 0;
}

static enum sl_status enable_groups(struct sl_recorder *recorder, const struct sl_station *station,
				    bool tracking, struct sl_error *err)
{
	SL_VEC_EACH(opening, &station->openings)
		if (opening->channel->leads && opening->channel->tracks == tracking)
			SL_TRY(sl_kernel_ioctl(recorder->kernel, opening->handle,
					       PERF_EVENT_IOC_ENABLE, 0, err));
	return SL_OK;
}

enum sl_status sl_station_start(struct sl_recorder *recorder, struct sl_station *station,
				struct sl_error *err)
{
	/* Mappings are being tracked by the time that anything needs them. */
	SL_TRY(enable_groups(recorder, station, true, err));
	return enable_groups(recorder, station, false, err);
}

static enum sl_status add_station(struct sl_recorder *recorder, int cpu, pid_t thread,
				  struct sl_error *err)
{
	struct sl_station station = {
		.cpu = cpu,
		.thread = thread,
		.index = cpu < 0 ? (uint32_t)recorder->stations.count : (uint32_t)cpu,
		.owner = SL_NO_EVENT,
	};

	return sl_vec_push(&recorder->stations, station) ? SL_OK : sl_fail_memory(err);
}

static enum sl_status add_stations(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_target *target = recorder->target;

	if (target->unbound) {
		SL_VEC_EACH(thread, &target->threads)
			SL_TRY(add_station(recorder, -1, *thread, err));
	} else {
		SL_CPUSET_EACH(cpu, &target->pmus.present)
			SL_TRY(add_station(recorder, cpu, -1, err));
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
	SL_VEC_EACH(station, &recorder->stations)
		if (station->cpu < 0 || sl_cpuset_has(&recorder->target->pmus.online, station->cpu))
			SL_TRY(sl_station_open(recorder, station, err));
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
	SL_VEC_EACH(station, &recorder->stations)
		sl_station_close(recorder, station);
	SL_VEC_EACH(event, &recorder->recording.events)
		event->ids.count = 0;
	return true;
}

static bool dropped_alike(const struct sl_station *one, const struct sl_station *other)
{
	return one->dropped && other->dropped && strcmp(one->dropped, other->dropped) == 0;
}

/* Describes the CPUs that were dropped for @station's reason, unless an earlier one has. */
static bool describe_drop(const struct sl_recorder *recorder, const struct sl_station *station,
			  struct sl_buffer *text)
{
	struct sl_cpuset cpus = { 0 };

	SL_VEC_EACH(other, &recorder->stations)
		if (dropped_alike(station, other))
			sl_cpuset_add(&cpus, other->cpu);
	if (!station->dropped || sl_cpuset_next(&cpus, -1) != station->cpu)
		return false;
	sl_buffer_printf(text, "%sCPU ", text->size ? ". " : "");
	sl_cpuset_format(&cpus, text);
	sl_buffer_printf(text, " is not traced: %s", station->dropped);
	return true;
}

static enum sl_status report_drops(const struct sl_recorder *recorder, struct sl_error *err)
{
	struct sl_buffer text = { 0 };
	bool any_left = false;

	SL_VEC_EACH(station, &recorder->stations)
		any_left |= station->ring.aux != NULL;
	SL_VEC_EACH(station, &recorder->stations) {
		if (describe_drop(recorder, station, &text) && any_left) {
			sl_warn(recorder->target->log, "%s", sl_buffer_text(&text));
			sl_buffer_clear(&text);
		}
	}
	if (!any_left)
		sl_error_set(err, SL_E_UNSUPPORTED, 0, "no CPU is left to trace. %s",
			     text.size ? sl_buffer_text(&text) : "Those in scope are offline");
	sl_buffer_free(&text);
	return any_left ? SL_OK : SL_E_UNSUPPORTED;
}

enum sl_status sl_stations_open(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_ring_sizes *asked = &recorder->options->sizes;
	struct sl_error failure;
	enum sl_status status;

	recorder->sizes.data = ring_size(recorder, asked->data,
					 sl_recorder_copies_stacks(recorder) ? DEFAULT_COPY_SIZE
									     : DEFAULT_DATA_SIZE);
	recorder->sizes.aux =
		has_aux(recorder) ? ring_size(recorder, asked->aux, DEFAULT_AUX_SIZE) : 0;
	SL_TRY(add_stations(recorder, err));
	do
		status = open_online(recorder, &failure);
	while (status != SL_OK && failure.errnum == EPERM && start_again_smaller(recorder));
	if (status != SL_OK && err)
		*err = failure;
	return status == SL_OK && has_aux(recorder) ? report_drops(recorder, err) : status;
}
