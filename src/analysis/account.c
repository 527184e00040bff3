#include "analysis/account.h"

#include <inttypes.h>

#include "base/bits.h"

static enum sl_status copy_origin(struct sl_account *account, const struct sl_capture *capture,
				  struct sl_error *err)
{
	const struct sl_origin *from = &capture->origin;
	struct sl_origin *to = &account->origin;
	const struct {
		char **to;
		const char *from;
	} texts[] = {
		{ &account->path, capture->path }, { &to->board, from->board },
		{ &to->host, from->host },	   { &to->architecture, from->architecture },
		{ &to->cpu, from->cpu },	   { &to->kernel, from->kernel },
		{ &to->recorder, from->recorder }, { &to->command, from->command },
	};

	account->format = capture->format->name;
	for (size_t i = 0; i < SL_COUNT(texts); i++)
		if (texts[i].from)
			SL_TRY(sl_capture_set_text(texts[i].to, texts[i].from, SIZE_MAX, err));
	return SL_OK;
}

static void add_losses(struct sl_account *account, const struct sl_capture_losses *losses)
{
	account->losses.records += losses->records;
	account->losses.samples += losses->samples;
	account->losses.drops += losses->drops;
	account->losses.throttles += losses->throttles;
	account->losses.missing_trace += losses->missing_trace;
	account->losses.damaged += losses->damaged;
	account->losses.cut |= losses->cut;
	account->total.gaps[SL_GAP_LOST] += losses->drops + losses->cut;
	account->total.gaps[SL_GAP_CORRUPT] += losses->damaged != 0;
}

static void add_counts(struct sl_stream_account *sum, const struct sl_stream_account *more)
{
	sum->bytes += more->bytes;
	sum->skipped += more->skipped;
	sum->syncs += more->syncs;
	sum->instructions += more->instructions;
	sum->taken_branches += more->taken_branches;
	sum->exceptions += more->exceptions;
	sum->unplaced += more->unplaced;
	for (size_t cause = 0; cause < SL_GAP_CAUSES; cause++)
		sum->gaps[cause] += more->gaps[cause];
}

/* The first name in the alphabet, so that the order of the captures does not matter. */
static enum sl_status note_board(struct sl_account *account, const char *board,
				 struct sl_error *err)
{
	if (!board || (account->origin.board && strcmp(account->origin.board, board) <= 0))
		return SL_OK;
	return sl_capture_set_text(&account->origin.board, board, SIZE_MAX, err);
}

void sl_account_add_stored(struct sl_account *account, const struct sl_stored_counts *stored)
{
	account->trace_bytes += stored->trace_bytes;
	account->unclaimed_bytes += stored->unclaimed_bytes;
	account->any_real |= stored->any_real;
	account->any_tracers = true;
	add_counts(&account->total, &stored->total);
}

static bool has_untimed_exec(const struct sl_capture *capture)
{
	if (capture->clock.known || capture->origin.board)
		return false;
	SL_VEC_EACH(process, &capture->system.processes)
		SL_VEC_EACH(version, &(*process)->versions)
			if (version->before_exec)
				return true;
	return false;
}

enum sl_status sl_account_add_capture(struct sl_account *account, const struct sl_capture *capture,
				      struct sl_error *err)
{
	add_losses(account, &capture->losses);
	account->any_modelled |= capture->origin.board != NULL;
	account->any_real |= !capture->origin.board;
	account->any_tracers |= capture->tracers.count != 0;
	account->bare |= capture->bare;
	account->windowed |= capture->windowed;
	account->periodic |= capture->periodic;
	account->overwritten |= capture->overwritten;
	account->filtered |= capture->filtered;
	account->untimed_exec |= has_untimed_exec(capture);
	account->samples += capture->samples;
	account->foreign_bytes += capture->foreign_bytes;
	if (capture->foreign_trace)
		account->foreign_trace = capture->foreign_trace;
	account->any_stored |= capture->stored != NULL;
	SL_TRY(note_board(account, capture->origin.board, err));
	return account->captures++ ? SL_OK : copy_origin(account, capture, err);
}

static int compare_streams(const void *left, const void *right)
{
	const struct sl_tracer_account *a = left, *b = right;

	if (a->cpu != b->cpu)
		return SL_COMPARE(a->cpu, b->cpu);
	return a->trace_id != b->trace_id ? SL_COMPARE(a->trace_id, b->trace_id)
					  : SL_COMPARE(a->protocol, b->protocol);
}

static bool add_stream(struct sl_account *account, const struct sl_captured_tracer *tracer,
		       const struct sl_stream_account *counts)
{
	struct sl_tracer_account stream = { tracer->cpu, tracer->source.trace_id,
					    tracer->source.protocol, *counts };

	if (stream.protocol == SL_PROTOCOL_NO_FLOW) {
		account->no_flow_bytes += counts->bytes;
		account->total.bytes -= counts->bytes;
		account->total.skipped -= counts->skipped;
	}
	SL_VEC_EACH(known, &account->streams) {
		if (compare_streams(known, &stream) == 0) {
			add_counts(&known->counts, counts);
			return true;
		}
	}
	return !counts->bytes || sl_vec_push(&account->streams, stream);
}

static int compare_missing_images(const void *left, const void *right)
{
	const struct sl_missing_image *a = left, *b = right;

	return sl_image_compare(a->image, b->image);
}

static int compare_missing_gaps(const void *left, const void *right)
{
	const struct sl_missing_image *a = left, *b = right;

	return a->gaps != b->gaps ? SL_COMPARE(b->gaps, a->gaps) : compare_missing_images(a, b);
}

static bool add_missing(struct sl_account *account, const struct sl_trace_counts *counts)
{
	size_t kept = 0;

	for (size_t i = 0; i < counts->missing_count; i++)
		if (!sl_vec_push(&account->missing,
				 (struct sl_missing_image){ counts->missing[i].image,
							    counts->missing[i].gaps }))
			return false;
	sl_vec_sort(&account->missing, compare_missing_images);
	SL_VEC_EACH(missing, &account->missing) {
		if (kept && account->missing.items[kept - 1].image == missing->image)
			account->missing.items[kept - 1].gaps += missing->gaps;
		else
			account->missing.items[kept++] = *missing;
	}
	account->missing.count = kept;
	sl_vec_sort(&account->missing, compare_missing_gaps);
	return true;
}

enum sl_status sl_account_add_decoder(struct sl_account *account, const struct sl_capture *capture,
				      struct sl_decoder *decoder, struct sl_error *err)
{
	const struct sl_trace_account *trace = sl_decoder_account(decoder);
	const struct sl_trace_counts *counts;

	account->trace_bytes += trace->bytes;
	add_counts(&account->total, trace->total);
	/* What comes before the first ID of a wrapped buffer is no stream's, and no surprise. */
	for (uint32_t id = 1; id < SL_COUNT(trace->unclaimed); id++) {
		account->unclaimed_bytes += trace->unclaimed[id];
		if (trace->unclaimed[id] && !account->unclaimed_id)
			account->unclaimed_id = id;
	}
	for (size_t i = 0; i < capture->tracers.count; i++)
		if (!add_stream(account, &capture->tracers.items[i], trace->streams[i]))
			return sl_fail_memory(err);
	sl_vec_sort(&account->streams, compare_streams);
	SL_TRY(sl_decoder_counts(decoder, &counts, err));
	return add_missing(account, counts) ? SL_OK : sl_fail_memory(err);
}

void sl_account_free(struct sl_account *account)
{
	free(account->path);
	sl_origin_free(&account->origin);
	sl_vec_free(&account->streams);
	sl_vec_free(&account->missing);
	*account = (struct sl_account){ 0 };
}

uint64_t sl_account_gaps(const struct sl_account *account)
{
	uint64_t gaps = 0;

	for (size_t cause = 0; cause < SL_GAP_CAUSES; cause++)
		gaps += account->total.gaps[cause];
	return gaps;
}

bool sl_account_has_loss(const struct sl_account *account)
{
	return sl_account_gaps(account) || account->unclaimed_bytes ||
	       account->losses.missing_trace || account->losses.throttles;
}

const char *sl_gap_name(enum sl_gap_cause cause)
{
	static const char *const names[SL_GAP_CAUSES] = {
		[SL_GAP_OVERFLOW] = "overflow",
		[SL_GAP_LOST] = "lost",
		[SL_GAP_NO_IMAGE] = "no_image",
		[SL_GAP_CORRUPT] = "corrupt",
	};

	return names[cause];
}

const char *sl_missing_reason(const struct sl_missing_image *missing)
{
	if (!missing->image)
		return "the capture does not say what was mapped at the addresses traced; "
		       "record the mappings too, or add dumps or --image";
	return missing->image->problem ? missing->image->problem
				       : "the trace goes beyond the end of an image's code; "
					 "check that it is the file that ran";
}

/* Another build is the likeliest thing to be mended, and then whichever was wanted most. */
static const struct sl_missing_image *chief_missing(const struct sl_account *account)
{
	const struct sl_missing_image *chief = account->missing.items;

	SL_VEC_EACH(missing, &account->missing) {
		if (missing->image && missing->image->wrong_build)
			return missing;
		if (missing->image && !chief->image)
			chief = missing;
	}
	return chief;
}

static enum sl_status explain_no_trace(const struct sl_account *account, struct sl_error *err)
{
	const char *path = account->path;

	if (account->any_stored)
		return sl_fail(err, SL_E_UNSUPPORTED, SL_NEEDS_CAPTURE, path);
	if (account->losses.cut || account->losses.damaged)
		return sl_fail(
			err, SL_E_FORMAT,
			"%s is %s, and no trace or sample is left in it; copy or record it again",
			path, account->losses.cut ? "cut short" : "damaged");
	if (account->losses.missing_trace)
		return sl_fail(err, SL_E_NOT_FOUND,
			       "%s announces %" PRIu64
			       " bytes of trace, but the recorder kept none; "
			       "record with a larger buffer",
			       path, account->losses.missing_trace);
	if (account->foreign_trace)
		return sl_fail(
			err, SL_E_UNSUPPORTED,
			"%s holds %s, which is not CoreSight trace, and no samples; read it with perf",
			path, account->foreign_trace);
	if (account->any_tracers)
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"%s holds no trace data; check that the filters and triggers let some "
			"through, and that the CPUs can reach the sink",
			path);
	return sl_fail(
		err, SL_E_NOT_FOUND,
		"%s holds no trace and no samples; record for longer, or with a shorter period",
		path);
}

static enum sl_status explain_no_flow(const struct sl_account *account, struct sl_error *err)
{
	if (account->unclaimed_bytes)
		return sl_fail(err, SL_E_NOT_FOUND,
			       "the trace in %s has the ID %#x, which none of its tracers has; "
			       "record with a tool that is as new as the kernel",
			       account->path, account->unclaimed_id);
	if (account->no_flow_bytes)
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "%s holds only STM or ITM trace, which has no program flow; "
			       "list it with trc_pkt_lister",
			       account->path);
	return sl_fail(
		err, SL_E_NOT_FOUND,
		"the trace in %s is only padding; check that tracing is permitted on that machine",
		account->path);
}

enum sl_status sl_account_check(const struct sl_account *account, struct sl_error *err)
{
	if (account->total.instructions || account->samples)
		return SL_OK;
	if (!account->trace_bytes)
		return explain_no_trace(account, err);
	if (!account->total.bytes)
		return explain_no_flow(account, err);
	if (account->missing.count)
		return sl_fail(err, SL_E_NOT_FOUND, "no code of %s could be read: %s",
			       account->path, sl_missing_reason(chief_missing(account)));
	if (!account->total.syncs)
		return sl_fail(err, SL_E_FORMAT,
			       "the trace in %s has no sync packet to start from; record a longer "
			       "stretch, or check that the framing is as described",
			       account->path);
	return sl_fail(
		err, SL_E_NOT_FOUND,
		"the trace in %s shows no instruction; 'sightline dump --packets' lists what it holds",
		account->path);
}

enum sl_status sl_account_explain_nothing(const struct sl_account *account, struct sl_error *err)
{
	SL_TRY(sl_account_check(account, err));
	return sl_fail(err, SL_E_NOT_FOUND,
		       "nothing in %s fits --pid, --tid, --cpu and --time; "
		       "'sightline report --by thread,cpu' shows what it holds",
		       account->path);
}

void sl_account_warn(const struct sl_account *account, const struct sl_log *log)
{
	const uint64_t *gaps = account->total.gaps;
	const struct sl_missing_image *missing =
		account->missing.count ? chief_missing(account) : NULL;

	if (!sl_account_has_loss(account))
		return;
	sl_warn(log,
		"the result is incomplete (gaps: %" PRIu64 " overflow, %" PRIu64 " lost, %" PRIu64
		" no image, %" PRIu64 " corrupt); %s",
		gaps[SL_GAP_OVERFLOW], gaps[SL_GAP_LOST], gaps[SL_GAP_NO_IMAGE],
		gaps[SL_GAP_CORRUPT],
		missing ? sl_missing_reason(missing) : "'sightline report' has the details");
}
