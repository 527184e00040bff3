#include "analysis/memory/sharing.h"

#include "analysis/memory/contention.h"
#include "arch/a64.h"
#include "capture/samples.h"

#define TRANSFER_SLOTS SL_TUNED(SL_BIT(22), 64)
#define MOST_NAMES     4

struct helper {
	uint64_t function; /* Its key. */
	sl_atomic_calls calls;
	bool searched;
};

static struct sl_sharing *sharing_of(struct sl_consumer *consumer)
{
	return SL_CONTAINER_OF(consumer, struct sl_sharing, consumer);
}

static uint64_t visit_of(uint64_t thread, uint32_t function)
{
	return thread << 32 | function;
}

/* Taking samples */

static bool is_transfer(const struct sl_sample *sample, struct sl_data_source served)
{
	return served.from_peer || (served.is_store && sl_missed_l1(sample, served));
}

/* Processes that share memory have other addresses for it, but the same physical ones. */
static struct sl_line_use place_of(const struct sl_sample *sample)
{
	const uint64_t physical = sample->physical_address;

	return (struct sl_line_use){
		.process = physical ? UINT64_MAX : (uint32_t)sample->pid,
		.line = (physical ? physical : sample->address) / SL_CACHE_LINE,
		.offset = sample->address % SL_CACHE_LINE,
	};
}

static uint8_t *transfers_of(const struct sl_sharing *sharing, const struct sl_line_use *use)
{
	return &sharing->transfers[sl_hash(use->line + sl_hash(use->process)) % TRANSFER_SLOTS];
}

static enum sl_status count_transfers(struct sl_sharing *sharing, struct sl_sample_reader *reader,
				      struct sl_error *err)
{
	for (;;) {
		const struct sl_sample *sample;
		struct sl_line_use use;
		uint8_t *count;

		SL_TRY(sl_sample_reader_next(reader, &sample, err));
		if (!sample)
			return SL_OK;
		if (!sl_sample_is_access(sample) ||
		    !is_transfer(sample, sl_data_source_of(sample->data_source)))
			continue;
		use = place_of(sample);
		count = transfers_of(sharing, &use);
		if (*count < SL_LEAST_TRANSFERS)
			++*count;
	}
}

static enum sl_status begin(struct sl_consumer *consumer, const struct sl_capture *capture,
			    struct sl_error *err)
{
	struct sl_sharing *sharing = sharing_of(consumer);
	struct sl_sample_reader *reader;
	enum sl_status status;

	free(sharing->transfers);
	sharing->transfers = calloc(TRANSFER_SLOTS, 1);
	if (!sharing->transfers)
		return sl_fail_memory(err);
	SL_TRY(sl_sample_reader_new(capture, SL_STORED_ORDER, &reader, err));
	sl_sample_reader_ignore_misses(reader);
	status = count_transfers(sharing, reader, err);
	sl_sample_reader_free(reader);
	return status == SL_OK ? sl_data_begin(&sharing->data, consumer, capture, err) : status;
}

static enum sl_status describe_use(struct sl_sharing *sharing, const struct sl_item *item,
				   struct sl_line_use *use, struct sl_error *err)
{
	struct sl_data_place place = { 0 };
	struct sl_buffer field = { 0 };

	SL_TRY(sl_sampled_opcode(item, &place.opcode, err));
	SL_TRY(sl_data_find(&sharing->data, item, &place, err));
	use->address = item->sample->address;
	use->first = item->time;
	use->function = item->frames->function;
	use->whole = place.whole;
	use->size = SL_MAX(sl_a64_access_size(place.opcode), 1U);
	use->writes = sl_a64_memory(place.opcode) & SL_A64_STORE;
	sl_data_describe(&field, &sharing->data, &place, use->address);
	use->field = field.data;
	return sl_buffer_check(&field, err);
}

static void count_use(struct sl_line_use *use, const struct sl_sample *sample,
		      struct sl_data_source served)
{
	sl_access_cost_count(&use->cost, sample, served);
	use->first = SL_MIN(use->first, sample->time);
	use->last = SL_MAX(use->last, sample->time);
	use->writes |= served.is_store;
	use->saw_peer |= served.from_peer;
	use->saw_dirty |= served.was_dirty;
	if (!is_transfer(sample, served))
		return;
	use->transfers++;
	use->transfer_weight = sl_weight_sum(use->transfer_weight, sl_access_weight(sample));
}

static enum sl_status take(struct sl_consumer *consumer, const struct sl_item *item,
			   struct sl_error *err)
{
	struct sl_sharing *sharing = sharing_of(consumer);
	const struct sl_sample *sample = item->sample;
	struct sl_line_use key, *use;
	struct sl_data_source served;

	if (!sl_sample_is_access(sample) || !sample->address)
		return SL_OK;
	served = sl_data_source_of(sample->data_source);
	sl_access_cost_count(&sharing->sum, sample, served);
	if (!sl_map_insert(&sharing->visits, visit_of(item->who.thread, item->frames->function)))
		return sl_fail_memory(err);
	key = place_of(sample);
	if (*transfers_of(sharing, &key) < SL_LEAST_TRANSFERS)
		return SL_OK;
	key.capture = sharing->data.captures;
	key.thread = item->who.thread;
	key.image = (uintptr_t)item->frames->image;
	key.code_offset = item->frames->offset;
	use = sl_map_record(&sharing->seen,
			    (struct sl_key){ &key, offsetof(struct sl_line_use, cost) },
			    sizeof(*use));
	if (!use)
		return sl_fail_memory(err);
	if (!use->field)
		SL_TRY(describe_use(sharing, item, use, err));
	count_use(use, sample, served);
	return SL_OK;
}

/* Finishing */

static int by_line(const struct sl_line_use *a, const struct sl_line_use *b)
{
	if (a->capture != b->capture)
		return SL_COMPARE(a->capture, b->capture);
	return a->process != b->process ? SL_COMPARE(a->process, b->process)
					: SL_COMPARE(a->line, b->line);
}

static int compare_uses(const void *left, const void *right)
{
	const struct sl_line_use *a = left, *b = right;

	if (by_line(a, b))
		return by_line(a, b);
	if (a->offset != b->offset)
		return SL_COMPARE(a->offset, b->offset);
	if (a->thread != b->thread)
		return SL_COMPARE(a->thread, b->thread);
	return a->function != b->function ? SL_COMPARE(a->function, b->function)
					  : SL_COMPARE(a->code_offset, b->code_offset);
}

static int worst_first(const void *left, const void *right)
{
	const struct sl_contended_line *a = left, *b = right;

	return a->transfer_weight != b->transfer_weight
		       ? SL_COMPARE(b->transfer_weight, a->transfer_weight)
		       : by_line(a->uses, b->uses);
}

/* That of the uses from @first on. */
static struct sl_contended_line sum_up_line(const struct sl_sharing *sharing, size_t first)
{
	struct sl_contended_line line = { .uses = &sharing->uses.items[first] };

	line.address = sl_round_down(line.uses->address, SL_CACHE_LINE);
	for (const struct sl_line_use *use = line.uses;
	     first + line.use_count < sharing->uses.count && !by_line(line.uses, use); use++) {
		line.use_count++;
		sl_access_cost_add(&line.cost, &use->cost);
		line.transfers += use->transfers;
		line.transfer_weight = sl_weight_sum(line.transfer_weight, use->transfer_weight);
	}
	return line;
}

/* NULL when memory runs out. */
static char *name_line(const struct sl_data *data, const struct sl_contended_line *line)
{
	struct sl_buffer name = { 0 };
	uint32_t named[MOST_NAMES + 1];
	size_t count = 0;

	for (size_t i = 0; i < line->use_count && count <= MOST_NAMES; i++) {
		size_t known = 0;

		named[count] = line->uses[i].whole;
		while (named[known] != named[count])
			known++;
		if (known < count)
			continue;
		sl_buffer_printf(&name, "%s%s", count ? ", " : "",
				 count < MOST_NAMES ? data->all.items[named[count]].name : "…");
		count++;
	}
	if (name.failed)
		sl_buffer_free(&name);
	return name.data;
}

static bool choose_calls(const struct sl_sharing *sharing, const sl_atomic_calls *all,
			 struct sl_line_use *use)
{
	size_t likely = 0;

	SL_VEC_EACH(call, all)
		likely += sl_map_find(&sharing->visits, visit_of(use->thread, call->function)) !=
			  NULL;
	use->calls_guessed = likely && likely < all->count;
	SL_VEC_EACH(call, all)
		if ((!likely ||
		     sl_map_find(&sharing->visits, visit_of(use->thread, call->function))) &&
		    !sl_vec_push(&use->calls, *call))
			return false;
	return true;
}

static enum sl_status find_calls(struct sl_sharing *sharing, struct sl_line_use *use,
				 struct sl_error *err)
{
	struct sl_functions *functions = &sharing->data.analysis->functions;
	struct helper *helper;

	if (!sl_is_atomic_helper(sl_function_numbered(functions, use->function)))
		return SL_OK;
	helper = sl_map_record(&sharing->helpers, SL_KEY(use->function), sizeof(*helper));
	if (!helper)
		return sl_fail_memory(err);
	if (!helper->searched)
		SL_TRY(sl_atomic_calls_find(functions, use->function, &helper->calls, err));
	helper->searched = true;
	return choose_calls(sharing, &helper->calls, use) ? SL_OK : sl_fail_memory(err);
}

static enum sl_status finish(struct sl_consumer *consumer, struct sl_error *err)
{
	struct sl_sharing *sharing = sharing_of(consumer);

	SL_MAP_EACH(entry, &sharing->seen)
		if (!sl_vec_push(&sharing->uses, *(struct sl_line_use *)entry->bytes))
			return sl_fail_memory(err);
	sl_vec_sort(&sharing->uses, compare_uses);
	for (size_t next = 0; next < sharing->uses.count;) {
		struct sl_contended_line line = sum_up_line(sharing, next);
		bool is_contended;

		next += line.use_count;
		if (!sl_judge_line(&line, &is_contended))
			return sl_fail_memory(err);
		if (!is_contended)
			continue;
		for (size_t i = next - line.use_count; i < next; i++)
			SL_TRY(find_calls(sharing, &sharing->uses.items[i], err));
		line.name = name_line(&sharing->data, &line);
		if (!line.name || !sl_vec_push(&sharing->lines, line)) {
			free(line.name);
			return sl_fail_memory(err);
		}
	}
	sl_vec_sort(&sharing->lines, worst_first);
	return SL_OK;
}

void sl_sharing_init(struct sl_sharing *sharing, struct sl_analysis *analysis)
{
	*sharing = (struct sl_sharing){
		.consumer = { SL_ITEMS_SAMPLES, .ignores_misses = true, .begin = begin,
			      .take = take, .finish = finish },
	};
	sl_data_init(&sharing->data, analysis);
	sl_analysis_add_consumer(analysis, &sharing->consumer);
}

enum sl_status sl_sharing_check(const struct sl_sharing *sharing, struct sl_error *err)
{
	const struct sl_access_cost *sum = &sharing->sum;
	const struct sl_account *account = &sharing->data.analysis->account;

	if (!sum->samples)
		return sl_explain_no_accesses(account, "c2c", err);
	if (sum->loads[SL_LEVEL_UNKNOWN] == sum->samples)
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"the samples in %s do not say where loads were served from; record with 'sightline c2c record'",
			account->path);
	if (!sharing->lines.count && !sum->stores &&
	    sum->loads[SL_LEVEL_PEER] >= SL_LEAST_TRANSFERS)
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"%s has loads from other cores but no stores, so it cannot show who writes; record with 'sightline c2c record'",
			account->path);
	return SL_OK;
}

void sl_sharing_free(struct sl_sharing *sharing)
{
	SL_VEC_EACH(line, &sharing->lines)
		free(line->name);
	SL_MAP_EACH(entry, &sharing->seen)
		free(((struct sl_line_use *)entry->bytes)->field);
	SL_MAP_EACH(entry, &sharing->helpers)
		sl_vec_free(&((struct helper *)entry->bytes)->calls);
	SL_VEC_EACH(use, &sharing->uses)
		sl_vec_free(&use->calls);
	sl_map_free(&sharing->helpers);
	sl_map_free(&sharing->visits);
	sl_vec_free(&sharing->lines);
	sl_vec_free(&sharing->uses);
	sl_map_free(&sharing->seen);
	free(sharing->transfers);
	sl_data_free(&sharing->data);
}
