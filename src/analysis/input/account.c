#include "analysis/input/account.h"

#include <inttypes.h>
#include <stdio.h>

#include "arch/core_names.h"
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
		{ &to->program, from->program },
	};

	account->format = capture->format->name;
	to->midr = from->midr;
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
	account->losses.collisions += losses->collisions;
	account->losses.truncations += losses->truncations;
	account->losses.missing_trace += losses->missing_trace;
	account->losses.damaged += losses->damaged;
	account->losses.cut |= losses->cut;
	account->total.gaps[SL_GAP_LOST] +=
		losses->drops + losses->cut + losses->collisions + losses->truncations;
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

static enum sl_status note_names(char **all, const char *more, struct sl_error *err)
{
	struct sl_buffer names = { 0 };
	enum sl_status status;

	if (!more)
		return SL_OK;
	sl_core_names_add(&names, *all ? *all : "");
	sl_core_names_add(&names, more);
	status = sl_buffer_check(&names, err);
	if (status == SL_OK && names.size)
		status = sl_capture_set_text(all, names.data, SIZE_MAX, err);
	sl_buffer_free(&names);
	return status;
}

static void add_stored(struct sl_account *account, const struct sl_stored_counts *stored)
{
	account->trace_bytes += stored->trace_bytes;
	account->unclaimed_bytes += stored->unclaimed_bytes;
	account->any_real |= stored->any_real;
	account->any_tracers = account->any_stored = true;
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

static void add_instructions_run(struct sl_account *account, uint64_t more)
{
	uint64_t *sum = &account->instructions_run;

	if (!more || (account->captures && !*sum) || __builtin_add_overflow(*sum, more, sum))
		*sum = 0;
}

enum sl_status sl_account_add_capture(struct sl_account *account, const struct sl_capture *capture,
				      struct sl_error *err)
{
	add_losses(account, &capture->losses);
	account->any_modelled |= capture->origin.board != NULL;
	account->any_real |= !capture->origin.board;
	account->any_tracers |= capture->tracers.count != 0;
	account->bare |= capture->bare;
	account->any_inferred |= !sl_facts_find(&capture->facts, SL_FACT_VERSION);
	sl_completeness_merge(&account->stated, &capture->completeness);
	add_instructions_run(account, capture->instructions_run);
	account->untimed_exec |= has_untimed_exec(capture);
	account->samples += capture->samples;
	account->foreign_bytes += capture->foreign_bytes;
	if (capture->foreign_trace)
		account->foreign_trace = capture->foreign_trace;
	if (capture->stored)
		add_stored(account, capture->stored);
	account->origin.untimed |= capture->origin.untimed;
	SL_TRY(note_names(&account->origin.core, capture->origin.core, err));
	SL_TRY(note_names(&account->origin.model, capture->origin.model, err));
	SL_TRY(note_names(&account->origin.qemu, capture->origin.qemu, err));
	SL_TRY(note_board(account, capture->origin.board, err));
	return account->captures++ ? SL_OK : copy_origin(account, capture, err);
}

void sl_account_add_selection(struct sl_account *account, const struct sl_selection *selection)
{
	if (!sl_selects_all(selection))
		sl_completeness_add(&account->stated, SL_REASON_SELECTION, NULL);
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

/* Leaves one entry for each image. */
static void merge_missing(struct sl_account *account)
{
	struct sl_missing_image *all = account->missing.items;
	size_t kept = 0;

	sl_vec_sort(&account->missing, compare_missing_images);
	SL_VEC_EACH(missing, &account->missing) {
		if (kept && all[kept - 1].image == missing->image) {
			all[kept - 1].gaps += missing->gaps;
			all[kept - 1].sampled |= missing->sampled;
		} else {
			all[kept++] = *missing;
		}
	}
	account->missing.count = kept;
	sl_vec_sort(&account->missing, compare_missing_gaps);
}

static bool add_missing(struct sl_account *account, const struct sl_trace_counts *counts)
{
	for (size_t i = 0; i < counts->missing_count; i++)
		if (!sl_vec_push(&account->missing,
				 (struct sl_missing_image){ counts->missing[i].image,
							    counts->missing[i].gaps, false }))
			return false;
	merge_missing(account);
	return true;
}

enum sl_status sl_account_add_sampled(struct sl_account *account, const struct sl_map *images,
				      struct sl_error *err)
{
	SL_MAP_EACH(entry, images)
		if (!sl_vec_push(&account->missing,
				 (struct sl_missing_image){ entry->pointer, 0, true }))
			return sl_fail_memory(err);
	merge_missing(account);
	return SL_OK;
}

static enum sl_status add_decoder(struct sl_account *account, struct sl_decoder *decoder,
				  struct sl_error *err)
{
	const struct sl_trace_account *trace = sl_decoder_account(decoder);
	const struct sl_trace_counts *counts;

	account->trace_bytes += trace->bytes;
	add_counts(&account->total, trace->total);
	/* What comes before the first ID of a wrapped buffer is no stream's, and no surprise. */
	for (uint32_t id = 1; id < SL_COUNT(trace->unclaimed); id++) {
		account->unclaimed_bytes += trace->unclaimed[id];
		if (trace->unclaimed[id] && (!account->unclaimed_id || id < account->unclaimed_id))
			account->unclaimed_id = id;
	}
	SL_TRY(sl_decoder_counts(decoder, &counts, err));
	return add_missing(account, counts) ? SL_OK : sl_fail_memory(err);
}

/* A stream is listed only if it has bytes, and one decoder may have seen nothing but its losses. */
enum sl_status sl_account_add_decoders(struct sl_account *account, const struct sl_capture *capture,
				       struct sl_decoder *const *decoders, size_t count,
				       struct sl_error *err)
{
	SL_VEC(const struct sl_trace_account *) traces = { 0 };
	bool added = true;

	for (size_t i = 0; i < count; i++)
		SL_TRY(add_decoder(account, decoders[i], err));
	for (size_t i = 0; added && i < count; i++)
		added = sl_vec_push(&traces, sl_decoder_account(decoders[i]));
	for (size_t stream = 0; added && stream < capture->tracers.count; stream++) {
		struct sl_stream_account sum = { 0 };

		SL_VEC_EACH(trace, &traces)
			if (stream < (*trace)->stream_count)
				add_counts(&sum, (*trace)->streams[stream]);
		added = add_stream(account, &capture->tracers.items[stream], &sum);
	}
	sl_vec_free(&traces);
	sl_vec_sort(&account->streams, compare_streams);
	return added ? SL_OK : sl_fail_memory(err);
}

enum sl_status sl_account_add_stated(struct sl_account *account, const struct sl_capture *capture,
				     const struct sl_stream_account *streams, struct sl_error *err)
{
	SL_VEC_EACH(piece, &capture->pieces)
		account->trace_bytes += piece->size;
	for (size_t i = 0; i < capture->tracers.count; i++) {
		add_counts(&account->total, &streams[i]);
		if (!add_stream(account, &capture->tracers.items[i], &streams[i]))
			return sl_fail_memory(err);
	}
	sl_vec_sort(&account->streams, compare_streams);
	return SL_OK;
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

uint32_t sl_account_reasons(const struct sl_account *account)
{
	uint32_t reasons = account->stated.reasons;

	if (sl_account_gaps(account) || account->losses.missing_trace)
		reasons |= SL_BIT(SL_REASON_GAPS);
	if (account->unclaimed_bytes)
		reasons |= SL_BIT(SL_REASON_UNCLAIMED);
	if (account->losses.throttles)
		reasons |= SL_BIT(SL_REASON_THROTTLED);
	SL_VEC_EACH(missing, &account->missing)
		if (missing->sampled)
			reasons |= SL_BIT(SL_REASON_MISSING_IMAGES);
	return reasons;
}

/* Our recorder undertakes to keep what ran. Other recorders' samples come without their files. */
static bool is_lost(const struct sl_missing_image *missing)
{
	const struct sl_image *image = missing->image;

	return missing->sampled && (image->is.file.digest.size || image->is.file.unread ||
				    image->is.kind == SL_IMAGE_ANONYMOUS);
}

uint32_t sl_account_losses(const struct sl_account *account)
{
	uint32_t losses = sl_account_reasons(account) & SL_LOSS_REASONS;

	SL_VEC_EACH(missing, &account->missing)
		if (is_lost(missing))
			losses |= SL_BIT(SL_REASON_MISSING_IMAGES);
	return losses;
}

bool sl_account_has_loss(const struct sl_account *account)
{
	return sl_account_losses(account) != 0;
}

/* The totals are of all the trace, so they say nothing of how much a selection kept. */
double sl_account_share(const struct sl_account *account)
{
	const uint64_t run = account->instructions_run;

	if (!run || sl_completeness_has(&account->stated, SL_REASON_SELECTION))
		return 0;
	return (double)SL_MIN(account->total.instructions, run) / (double)run;
}

enum sl_status sl_account_facts(const struct sl_account *account, uint32_t reasons, sl_facts *facts,
				struct sl_error *err)
{
	char number[24];

	/* The exports that state facts hold no samples. */
	reasons &= ~SL_BIT(SL_REASON_MISSING_IMAGES);
	if (!account->any_inferred)
		SL_TRY(sl_facts_add(facts, SL_FACT_VERSION, SL_FACTS_VERSION, err));
	for (enum sl_reason reason = 0; reason < SL_REASONS; reason++)
		if (reasons & SL_BIT(reason))
			SL_TRY(sl_facts_add(
				facts, SL_FACT_PARTIAL,
				sl_reason_fact(reason, account->stated.details[reason]).text, err));
	if (account->origin.core)
		SL_TRY(sl_facts_add(facts, SL_FACT_CORE, account->origin.core, err));
	if (account->origin.model)
		SL_TRY(sl_facts_add(facts, SL_FACT_MODEL, account->origin.model, err));
	if (account->origin.qemu)
		SL_TRY(sl_facts_add(facts, SL_FACT_QEMU, account->origin.qemu, err));
	if (account->origin.untimed)
		SL_TRY(sl_facts_add(facts, SL_FACT_UNTIMED, "1", err));
	if (!account->instructions_run)
		return SL_OK;
	snprintf(number, sizeof(number), "%" PRIu64, account->instructions_run);
	return sl_facts_add(facts, SL_FACT_INSTRUCTIONS, number, err);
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

const char *sl_missing_reason(const struct sl_account *account,
			      const struct sl_missing_image *missing)
{
	if (!missing->image && account->bare)
		return "the capture does not say what was mapped at the addresses traced; "
		       "name the code with --image FILE[@ADDRESS]";
	if (!missing->image)
		return "the capture does not say what was mapped at the addresses traced; "
		       "record the mappings too, as 'sightline trace' and 'perf record' do";
	if (!missing->image->problem && !missing->gaps)
		return "an image was found only under another capture's path, too late to name its "
		       "samples; name a folder that holds it with --sysroot";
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
			       account->path, sl_missing_reason(account, chief_missing(account)));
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

const char *sl_account_advice(const struct sl_account *account)
{
	bool for_images = account->missing.count && !sl_account_has_loss(account);

	SL_VEC_EACH(missing, &account->missing)
		for_images |= missing->gaps || is_lost(missing);
	if (for_images)
		return sl_missing_reason(account, chief_missing(account));
	if (sl_completeness_has(&account->stated, SL_REASON_DROPPED_CPUS))
		return account->any_real
			       ? "keep the program off such CPUs with taskset"
			       : "choose a board or a sink that every CPU can use, as 'sightline topology' shows";
	return "'sightline report' has the details";
}
