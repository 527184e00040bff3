#include <inttypes.h>

#include "analysis/source/frames.h"
#include "cli/render/json_objects.h"
#include "cli/render/memory.h"
#include "cli/render/rows.h"
#include "image/source.h"

#define MOST_CALLS 3U

static const struct sl_function *function_of(const struct sl_sharing *sharing,
					     const struct sl_line_use *use)
{
	return sl_function_numbered(&sharing->data.analysis->functions, use->function);
}

static const struct sl_thread_entry *thread_of(const struct sl_sharing *sharing,
					       const struct sl_line_use *use)
{
	return &sharing->data.analysis->threads.all.items[use->thread];
}

/* Text */

static void put_code(const struct sl_function *function, uint64_t offset)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	const size_t depth = sl_image_frames(function->image, offset, frames);
	struct sl_buffer text = { 0 };

	if (depth) {
		sl_describe_line(&text, frames[sl_leading_frame(frames, depth)].at);
		sl_buffer_printf(&text, " in ");
	}
	cli_put_text(stdout, sl_buffer_text(&text));
	cli_put_name(function);
	cli_buffer_free(&text);
}

/* Its line is 0 if it has none. */
static struct sl_source_line line_of(const struct sl_functions *functions,
				     const struct sl_atomic_call *call)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	const size_t depth = sl_image_frames(sl_function_numbered(functions, call->function)->image,
					     call->offset, frames);

	return depth ? frames[sl_leading_frame(frames, depth)].at : (struct sl_source_line){ 0 };
}

/* A compiler may copy a call, and the copies read the same. */
static bool repeats_earlier(const struct sl_functions *functions, const sl_atomic_calls *calls,
			    const struct sl_atomic_call *call)
{
	const struct sl_source_line at = line_of(functions, call);

	for (const struct sl_atomic_call *other = calls->items; other < call; other++) {
		struct sl_source_line other_at;

		if (other->function != call->function)
			continue;
		other_at = line_of(functions, other);
		if (other_at.line == at.line && other_at.file == at.file)
			return true;
	}
	return false;
}

static void put_calls(const struct sl_sharing *sharing, const struct sl_line_use *use)
{
	const struct sl_functions *functions = &sharing->data.analysis->functions;
	size_t count = 0;

	fputs(use->calls_guessed ? "probably " : "", stdout);
	SL_VEC_EACH(call, &use->calls) {
		if (repeats_earlier(functions, &use->calls, call) || ++count > MOST_CALLS)
			continue;
		fputs(count > 1 ? " or " : "", stdout);
		put_code(sl_function_numbered(functions, call->function), call->offset);
	}
	if (count > MOST_CALLS)
		printf(" or %zu more", count - MOST_CALLS);
	fputs(use->calls.count ? ", through " : "", stdout);
}

static void put_padded(const char *text, size_t width)
{
	cli_put_text(stdout, text);
	printf("%*s", (int)(width - SL_MIN(strlen(text), width) + 2), "");
}

static void print_uses(const struct sl_sharing *sharing, const struct sl_contended_line *line)
{
	size_t fields = strlen("Field"), threads = strlen("Thread");

	for (const struct sl_line_use *use = line->uses; use < line->uses + line->use_count;
	     use++) {
		fields = SL_MAX(fields, strlen(use->field));
		threads = SL_MAX(threads, strlen(sl_thread_title(thread_of(sharing, use)).text));
	}
	cli_heading("%6s %-6s %9s %9s %8s  %-*s  %-*s  Code", "Offset", "Access", "Samples",
		    "Transfers", "Latency", (int)fields, "Field", (int)threads, "Thread");
	for (const struct sl_line_use *use = line->uses; use < line->uses + line->use_count;
	     use++) {
		printf("%6" PRIu64 " %-6s %9s %9s %8.1f  ", use->offset,
		       use->writes ? "write" : "read", cli_count(use->cost.samples).text,
		       cli_count(use->transfers).text, cli_mean_latency(&use->cost));
		put_padded(use->field, fields);
		put_padded(sl_thread_title(thread_of(sharing, use)).text, threads);
		put_calls(sharing, use);
		put_code(function_of(sharing, use), use->code_offset);
		putchar('\n');
	}
}

static void print_line(const struct sl_sharing *sharing, const struct sl_contended_line *line,
		       uint64_t all)
{
	printf("\n%s%s sharing%s at 0x%" PRIx64 ": ",
	       cli_paint(line->is_true ? CLI_YELLOW : CLI_RED), line->is_true ? "True" : "False",
	       cli_paint(CLI_PLAIN), line->address);
	cli_put_text(stdout, line->name);
	printf("\n%s transfers in %s samples, with %.2f%% of the latency of all loads and stores\n",
	       cli_count(line->transfers).text, cli_count(line->cost.samples).text,
	       cli_percent(line->transfer_weight, all));
	print_uses(sharing, line);
}

void cli_print_sharing(const struct sl_sharing *sharing, uint64_t rows)
{
	const size_t count = sharing->lines.count;

	printf("\n%s cache line%s contended, in %s sampled loads and stores.\n",
	       count ? cli_count(count).text : "No", count > 1 ? "s are" : " is",
	       cli_count(sharing->sum.samples).text);
	cli_print_memory_model(&sharing->data.analysis->account);
	for (size_t i = 0; i < cli_top_rows(rows, count); i++)
		print_line(sharing, &sharing->lines.items[i], sharing->sum.weight);
	cli_put_rest(rows, count);
}

/* JSON */

static json_t *describe_calls(const struct sl_sharing *sharing, const struct sl_line_use *use)
{
	json_t *list = json_array();

	SL_VEC_EACH(call, &use->calls) {
		const struct sl_function *caller =
			sl_function_numbered(&sharing->data.analysis->functions, call->function);

		sl_json_append(&list,
			       json_pack("{so so sb}", "function", sl_json_text(caller->name),
					 "frames", cli_describe_frames(caller->image, call->offset),
					 "guessed", use->calls_guessed));
	}
	return list;
}

static json_t *describe_use(const struct sl_sharing *sharing, const struct sl_line_use *use)
{
	const struct sl_function *function = function_of(sharing, use);
	const struct sl_thread_entry *thread = thread_of(sharing, use);
	json_t *object =
		json_pack("{so so sb so so so so so so}", "offset", sl_json_number(use->offset),
			  "field", sl_json_text(use->field), "writes", use->writes, "pid",
			  sl_json_id(thread->pid), "tid", sl_json_id(thread->tid), "thread",
			  sl_json_text(thread->name), "function", sl_json_text(function->name),
			  "frames", cli_describe_frames(function->image, use->code_offset),
			  "transfers", sl_json_number(use->transfers));

	if (use->calls.count)
		sl_json_set(&object, "callers", describe_calls(sharing, use));
	cli_set_access_cost(&object, &use->cost);
	return object;
}

static json_t *describe_line(const struct sl_sharing *sharing, const struct sl_contended_line *line)
{
	json_t *object =
		json_pack("{so so ss so}", "address", sl_json_address(line->address), "name",
			  sl_json_text(line->name), "sharing", line->is_true ? "true" : "false",
			  "transfers", sl_json_number(line->transfers));
	json_t *offsets = json_array();

	cli_set_access_cost(&object, &line->cost);
	for (size_t i = 0; i < line->use_count; i++)
		sl_json_append(&offsets, describe_use(sharing, &line->uses[i]));
	sl_json_set(&object, "offsets", offsets);
	return object;
}

json_t *cli_describe_sharing(const struct sl_sharing *sharing)
{
	json_t *answer = cli_describe_account(&sharing->data.analysis->account);
	json_t *lines = json_array();

	cli_set_access_cost(&answer, &sharing->sum);
	SL_VEC_EACH(line, &sharing->lines)
		sl_json_append(&lines, describe_line(sharing, line));
	sl_json_set(&answer, "lines", lines);
	return answer;
}
