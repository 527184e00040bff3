#include "analysis/queries/baseline_file.h"

#include "arch/core_names.h"

#define VERSION 1

static const char *const kind_names[] = { [SL_TRACED] = "traced",
					  [SL_SAMPLED] = "sampled",
					  [SL_COUNTED] = "counted",
					  [SL_SCALED] = "multiplexed" };

/* Reading */

static enum sl_status refuse(const struct sl_baseline *baseline, const char *why,
			     struct sl_error *err)
{
	return sl_fail(err, SL_E_FORMAT,
		       "%s is not a whole baseline, nor the JSON of stat (%s); write it again",
		       baseline->capture->path, why);
}

static enum sl_status parse_function(const struct sl_baseline *baseline,
				     struct sl_baseline_event *event, json_t *json,
				     struct sl_error *err)
{
	struct sl_baseline_row row = { 0 };
	json_int_t self = 0, flat = 0, total = 0;
	json_error_t why;
	int inlined = false;

	if (json_unpack_ex(json, &why, 0, "{ss ss s?s s?b sI s?I s?I}", "name", &row.name, "image",
			   &row.image, "title", &row.title, "inlined", &inlined, "self", &self,
			   "flat", &flat, "total", &total))
		return refuse(baseline, why.text, err);
	if (self < 0 || flat < 0 || total < 0)
		return refuse(baseline, "a figure is negative", err);
	row.title = row.title ? row.title : row.name;
	row.inlined = inlined;
	row.self = (uint64_t)self;
	row.flat = (uint64_t)(inlined || json_object_get(json, "flat") ? flat : self);
	row.total = (uint64_t)total;
	event->has_totals |= total != 0;
	return sl_vec_push(&event->functions, row) ? SL_OK : sl_fail_memory(err);
}

/* An event that stat could not count is left out. */
static enum sl_status parse_event(struct sl_baseline *baseline, json_t *json, struct sl_error *err)
{
	struct sl_baseline_event event = { 0 };
	json_t *count, *functions = json_object_get(json, "functions");
	json_error_t why;
	const char *state;
	int modelled;

	if (json_unpack_ex(json, &why, 0, "{ss so sb ss}", "name", &event.name, "count", &count,
			   "modelled", &modelled, "state", &state))
		return refuse(baseline, why.text, err);
	while (event.kind < SL_COUNT(kind_names) && strcmp(state, kind_names[event.kind]) != 0)
		event.kind++;
	if (event.kind == SL_COUNT(kind_names) || json_is_null(count))
		return SL_OK;
	if (!json_is_integer(count) || json_integer_value(count) < 0)
		return refuse(baseline, "a count is no whole number", err);
	event.count = (uint64_t)json_integer_value(count);
	event.modelled = modelled;
	if (!sl_vec_push(&baseline->events, event))
		return sl_fail_memory(err);
	for (size_t i = 0; i < json_array_size(functions); i++)
		SL_TRY(parse_function(baseline, sl_vec_last(&baseline->events),
				      json_array_get(functions, i), err));
	return SL_OK;
}

static const char *text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

/* stat has two ways of its own to say that it counted only a part. */
static void parse_completeness(const json_t *file, struct sl_completeness *stated)
{
	const json_t *only = json_object_get(file, "only");
	const char *function = json_string_value(json_array_get(only, 0));
	char windows[SL_MAX_DETAIL];

	for (enum sl_reason reason = 0; reason < SL_REASONS; reason++) {
		const char *detail =
			text_at(json_object_get(file, "partial"), sl_reason_name(reason));

		if (detail)
			sl_completeness_add(stated, reason, detail);
	}
	if (function) {
		snprintf(windows, sizeof(windows), "--only %s%s", function,
			 json_array_size(only) > 1 ? " and more" : "");
		sl_completeness_add(stated, SL_REASON_WINDOWS, windows);
	}
	if (json_is_true(json_object_get(file, "user_only")))
		sl_completeness_add(stated, SL_REASON_FILTER, "user code only");
}

static enum sl_status parse_account(struct sl_baseline *baseline, struct sl_error *err)
{
	struct sl_account *account = &baseline->stated;
	struct sl_origin *origin = &account->origin;
	const char *const keys[] = { "core", "model", "qemu" };
	char **const fields[] = { &origin->core, &origin->model, &origin->qemu };
	const json_t *seed = json_object_get(baseline->file, "seed");

	baseline->has_seed = json_is_integer(seed);
	baseline->seed = (uint64_t)json_integer_value(seed);
	baseline->account = account;
	account->any_modelled = json_is_true(json_object_get(baseline->file, "modelled"));
	account->any_real = !account->any_modelled;
	parse_completeness(baseline->file, &account->stated);
	for (size_t i = 0; i < SL_COUNT(keys); i++)
		if (text_at(baseline->file, keys[i]))
			SL_TRY(sl_capture_set_text(fields[i], text_at(baseline->file, keys[i]),
						   SL_MAX_CORE_NAMES, err));
	return sl_capture_set_text(&account->path, baseline->capture->path, SIZE_MAX, err);
}

enum sl_status sl_baseline_parse(struct sl_baseline *baseline, struct sl_error *err)
{
	const struct sl_file *file = &baseline->capture->file;
	json_t *events, *described;
	json_error_t why;

	errno = 0;
	baseline->file = json_loadb((const char *)file->data, file->size, 0, &why);
	if (!baseline->file)
		return errno == ENOMEM ? sl_fail_memory(err) : refuse(baseline, why.text, err);
	if (json_integer_value(json_object_get(baseline->file, "baseline")) > VERSION)
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "%s is a baseline of a later version; try a newer Sightline",
			       baseline->capture->path);
	events = json_object_get(baseline->file, "events");
	if (!json_array_size(events))
		return refuse(baseline, "it has no events", err);
	for (size_t i = 0; i < json_array_size(events); i++)
		SL_TRY(parse_event(baseline, json_array_get(events, i), err));
	described = json_object_get(baseline->file, "debug_info");
	for (size_t i = 0; i < json_array_size(described); i++) {
		const char *image = json_string_value(json_array_get(described, i));

		if (image && !sl_map_insert_key(&baseline->described, sl_text_key(image)))
			return sl_fail_memory(err);
	}
	return parse_account(baseline, err);
}

/* Writing */

/* Frees @json. With JSON_EMBED, an object stays open for more keys. */
static bool put(FILE *out, const char *before, json_t *json, size_t flags)
{
	char *text = json ? json_dumps(json, flags) : NULL;

	if (text)
		fprintf(out, "%s%s", before, text);
	json_decref(json);
	free(text);
	return text;
}

static int by_title(const void *left, const void *right)
{
	const struct sl_baseline_row *a = left, *b = right;
	int order = strcmp(a->image, b->image);

	order = order ? order : strcmp(a->title, b->title);
	return order ? order : SL_COMPARE(a->inlined, b->inlined);
}

static json_t *describe_row(const struct sl_baseline_row *row, bool with_total)
{
	json_t *json = json_pack("{so so}", "image", sl_json_text(row->image), "name",
				 sl_json_text(row->name));

	if (strcmp(row->title, row->name) != 0)
		sl_json_set(&json, "title", sl_json_text(row->title));
	if (row->inlined)
		sl_json_set(&json, "inlined", json_true());
	sl_json_set(&json, "self", sl_json_number(row->self));
	if (!row->inlined && row->flat != row->self)
		sl_json_set(&json, "flat", sl_json_number(row->flat));
	if (with_total)
		sl_json_set(&json, "total", sl_json_number(row->total));
	return json;
}

static bool put_event(FILE *out, const struct sl_baseline_event *event)
{
	bool whole = put(out, "\n{",
			 json_pack("{so so sb ss}", "name", sl_json_text(event->name), "count",
				   sl_json_number(event->count), "modelled", event->modelled,
				   "state", kind_names[event->kind]),
			 JSON_EMBED);

	fputs(", \"functions\": [", out);
	SL_VEC_EACH(row, &event->functions)
		whole &= put(out, row == event->functions.items ? "\n" : ",\n",
			     describe_row(row, event->has_totals), JSON_COMPACT);
	fputs("\n]}", out);
	return whole;
}

static json_t *describe_images(const struct sl_baseline *baseline)
{
	json_t *names = json_array();
	struct sl_map listed = { 0 };

	SL_VEC_EACH(event, &baseline->events)
		SL_VEC_EACH(row, &event->functions) {
			const struct sl_key key = sl_text_key(row->image);

			if (sl_map_find_key(&baseline->described, key) &&
			    !sl_map_find_key(&listed, key))
				sl_json_append(&names, sl_map_insert_key(&listed, key)
							       ? sl_json_text(row->image)
							       : NULL);
		}
	sl_map_free(&listed);
	return names;
}

static json_t *describe_origin(const struct sl_baseline *baseline)
{
	const struct sl_account *account = baseline->account;
	const struct sl_origin *origin = &account->origin;
	json_t *partial = json_object();

	for (enum sl_reason reason = 0; reason < SL_REASONS; reason++)
		if (sl_account_reasons(account) & SL_BIT(reason))
			sl_json_set(&partial, sl_reason_name(reason),
				    sl_json_text(account->stated.details[reason]));
	return json_pack("{so si sb so so so so so so}", "source",
			 sl_json_text(origin->board ? sl_path_name(origin->board) : "host"),
			 "baseline", VERSION, "modelled", account->any_modelled, "core",
			 sl_json_text_or_null(origin->core), "model",
			 sl_json_text_or_null(origin->model), "qemu",
			 sl_json_text_or_null(origin->qemu), "seed",
			 baseline->has_seed ? sl_json_number(baseline->seed) : json_null(),
			 "partial", partial, "debug_info", describe_images(baseline));
}

enum sl_status sl_baseline_write(struct sl_baseline *baseline, FILE *out, struct sl_error *err)
{
	bool whole;

	SL_VEC_EACH(event, &baseline->events)
		sl_vec_sort(&event->functions, by_title);
	whole = put(out, "{", describe_origin(baseline), JSON_EMBED);
	fputs(", \"events\": [", out);
	SL_VEC_EACH(event, &baseline->events) {
		fputs(event == baseline->events.items ? "" : ",", out);
		whole &= put_event(out, event);
	}
	fputs("\n]}\n", out);
	return whole ? SL_OK : sl_fail_memory(err);
}
