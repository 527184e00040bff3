/* A report as JSON. docs/json.md describes the keys, which are promises. */
#include "cli/render/columns.h"
#include "cli/render/json_objects.h"
#include "cli/render/report.h"

static void add_image(json_t **object, const struct sl_image *image)
{
	bool has_id = image && image->is.build_id.size && !image->is.build_id.is_digest;

	sl_json_set(object, "name", sl_json_text(sl_image_name(image)));
	sl_json_set(object, "path", sl_json_text_or_null(image ? image->is.path : NULL));
	sl_json_set(object, "build_id",
		    has_id ? json_string(sl_build_id_hex(&image->is.build_id).text) : json_null());
}

static json_t *identify(const struct sl_rank *rank, enum sl_grouping by)
{
	json_t *object;

	if (rank->function)
		return cli_describe_function(rank->function);
	object = json_object();
	if (rank->thread) {
		sl_json_set(&object, "pid", sl_json_id(rank->thread->pid));
		sl_json_set(&object, "tid", sl_json_id(rank->thread->tid));
		sl_json_set(&object, "name", sl_json_text(rank->thread->name));
	} else if (by == SL_BY_IMAGE) {
		add_image(&object, rank->image);
	} else {
		sl_json_set(&object, "cpu", sl_json_id(rank->cpu));
	}
	return object;
}

/* @event is NULL for the overall lists. */
static json_t *describe_rank(const struct sl_rank *rank, enum sl_grouping by,
			     const struct sl_measure *event)
{
	json_t *object = identify(rank, by);

	sl_json_set(&object, event ? "self" : "instructions",
		    sl_json_number(rank->share.self.weight));
	if (event && event->has_stacks)
		sl_json_set(&object, "total", sl_json_number(rank->share.total));
	sl_json_set(&object, "samples", sl_json_number(rank->share.self.samples));
	return object;
}

static json_t *describe_overall(const struct sl_profile *profile, const struct sl_rank *rank,
				enum sl_grouping by)
{
	const struct sl_share cycles = sl_measure_get(&profile->cycles, by, rank->index);
	json_t *object = describe_rank(rank, by, NULL);

	if (profile->cycles.event)
		sl_json_set(&object, "cycles", sl_json_number(cycles.self.weight));
	cli_set_columns(&object, profile, sl_profile_columns_at(profile, by, rank->index), NULL);
	return object;
}

static void add_rankings(json_t **object, const struct sl_profile *profile,
			 const struct sl_measure *event, const struct cli_row_filter *filter)
{
	static const char *const keys[SL_GROUPINGS] = { "functions", "images", "threads", "cpus" };
	sl_ranking ranking = { 0 };

	for (enum sl_grouping by = 0; by < SL_GROUPINGS; by++) {
		enum sl_status status = event ? sl_rank_measure(profile, event, by, &ranking, NULL)
					      : sl_rank_overall(profile, by, &ranking, NULL);
		json_t *list = status == SL_OK ? json_array() : NULL;

		cli_filter_ranking(filter, by, (event ? event : &profile->traced)->sum.weight,
				   &ranking);
		SL_VEC_EACH(rank, &ranking)
			sl_json_append(&list, event ? describe_rank(rank, by, event)
						    : describe_overall(profile, rank, by));
		sl_json_set(object, keys[by], list);
	}
	sl_vec_free(&ranking);
}

static json_t *describe_event(const struct sl_profile *profile, const struct sl_measure *measure,
			      const struct cli_row_filter *filter)
{
	json_t *event = json_pack("{so so so}", "name", sl_json_text(measure->event), "samples",
				  sl_json_number(measure->sum.samples), "count",
				  sl_json_number(measure->sum.weight));

	add_rankings(&event, profile, measure, filter);
	return event;
}

static json_t *describe_events(const struct sl_profile *profile,
			       const struct cli_row_filter *filter)
{
	json_t *list = json_array();

	if (profile->cycles.event)
		sl_json_append(&list, describe_event(profile, &profile->cycles, filter));
	SL_VEC_EACH(measure, &profile->sampled)
		sl_json_append(&list, describe_event(profile, measure, filter));
	return list;
}

static json_t *describe_gaps(const struct sl_stream_account *counts)
{
	json_t *gaps = json_object();

	for (enum sl_gap_cause cause = 0; cause < SL_GAP_CAUSES; cause++)
		sl_json_set(&gaps, sl_gap_name(cause), sl_json_number(counts->gaps[cause]));
	return gaps;
}

static json_t *describe_streams(const struct sl_account *account)
{
	json_t *list = json_array();

	SL_VEC_EACH(stream, &account->streams)
		sl_json_append(&list,
			       json_pack("{so so ss so so so}", "cpu", sl_json_id(stream->cpu),
					 "trace_id", sl_json_number(stream->trace_id), "protocol",
					 sl_protocol_name(stream->protocol), "instructions",
					 sl_json_number(stream->counts.instructions), "bytes",
					 sl_json_number(stream->counts.bytes), "gaps",
					 describe_gaps(&stream->counts)));
	return list;
}

static json_t *describe_bytes(const struct sl_account *account)
{
	json_t *bytes = json_object();

	sl_json_set(&bytes, "captured", sl_json_number(account->trace_bytes));
	sl_json_set(&bytes, "decoded",
		    sl_json_number(account->total.bytes - account->total.skipped));
	sl_json_set(&bytes, "skipped", sl_json_number(account->total.skipped));
	sl_json_set(&bytes, "unclaimed", sl_json_number(account->unclaimed_bytes));
	sl_json_set(&bytes, "no_flow", sl_json_number(account->no_flow_bytes));
	sl_json_set(&bytes, "foreign", sl_json_number(account->foreign_bytes));
	sl_json_set(&bytes, "missing", sl_json_number(account->losses.missing_trace));
	sl_json_set(&bytes, "damaged", sl_json_number(account->losses.damaged));
	return bytes;
}

static json_t *describe_missing(const struct sl_account *account)
{
	json_t *list = json_array();

	SL_VEC_EACH(missing, &account->missing) {
		json_t *image = json_object();

		add_image(&image, missing->image);
		sl_json_set(&image, "gaps", sl_json_number(missing->gaps));
		sl_json_set(&image, "reason", sl_json_text(sl_missing_reason(account, missing)));
		sl_json_append(&list, image);
	}
	return list;
}

static void add_account(json_t **report, const struct sl_account *account)
{
	sl_json_set(report, "exceptions", sl_json_number(account->total.exceptions));
	sl_json_set(report, "unplaced_instructions", sl_json_number(account->total.unplaced));
	sl_json_set(report, "streams", describe_streams(account));
	sl_json_set(report, "gaps", describe_gaps(&account->total));
	sl_json_set(report, "bytes", describe_bytes(account));
	sl_json_set(report, "foreign_trace", sl_json_text_or_null(account->foreign_trace));
	sl_json_set(report, "cut_short", json_boolean(account->losses.cut));
	sl_json_set(report, "lost_records", sl_json_number(account->losses.records));
	sl_json_set(report, "lost_samples", sl_json_number(account->losses.samples));
	sl_json_set(report, "throttles", sl_json_number(account->losses.throttles));
	sl_json_set(report, "collisions", sl_json_number(account->losses.collisions));
	sl_json_set(report, "truncations", sl_json_number(account->losses.truncations));
	sl_json_set(report, "missing_images", describe_missing(account));
}

json_t *cli_report_json(const struct sl_profile *profile, const struct cli_row_filter *filter)
{
	const struct sl_account *account = &profile->analysis->account;
	json_t *report = cli_describe_account(account);

	sl_json_set(&report, "command", sl_json_text_or_null(account->origin.command));
	sl_json_set(&report, "event",
		    sl_json_text_or_null(sl_weighting_name(&profile->analysis->weighting)));
	sl_json_set(&report, "instructions", sl_json_number(profile->traced.sum.weight));
	if (profile->cycles.event)
		sl_json_set(&report, "cycles", sl_json_number(profile->cycles.sum.weight));
	sl_json_set(&report, "taken_branches", sl_json_number(profile->taken_branches));
	sl_json_set(&report, "samples", sl_json_number(profile->samples));
	add_account(&report, account);
	add_rankings(&report, profile, NULL, filter);
	sl_json_set(&report, "events", describe_events(profile, filter));
	return report;
}
