#include "analysis/footprint.h"

#include "analysis/attribution.h"
#include "analysis/regions.h"

struct visit {
	struct sl_mapping code;
	uint64_t space;
	uint64_t instructions; /* That ran in the space. */
};

/* Listens in on the decoder's questions. */
struct listener {
	struct sl_attribution attribution;
	void (*find_code)(void *, uint64_t, uint64_t, struct sl_code_region *);
	SL_VEC(struct visit) visits;
};

static void find_and_note(void *user, uint64_t space, uint64_t address,
			  struct sl_code_region *region)
{
	struct listener *listener = SL_CONTAINER_OF(user, struct listener, attribution);
	struct visit visit = { .space = space };

	listener->find_code(user, space, address, region);
	visit.code = sl_mapping_of_region(region);
	if (region->bytes && region->owner == SL_OWNER_WANTED &&
	    !sl_vec_push(&listener->visits, visit))
		(void)sl_fail_memory(&listener->attribution.failure);
}

static int compare_space_to_count(const void *space, const void *count)
{
	return SL_COMPARE(*(const uint64_t *)space, ((const struct sl_space_count *)count)->space);
}

static int compare_visits(const void *left, const void *right)
{
	const struct visit *a = left, *b = right;

	if (a->instructions != b->instructions)
		return SL_COMPARE(a->instructions, b->instructions);
	return a->space != b->space ? SL_COMPARE(a->space, b->space)
				    : SL_COMPARE(a->code.start, b->code.start);
}

/* The image that lies over @code with other bytes, or NULL. */
static const struct sl_image *hider_of(const struct sl_footprint *footprint,
				       const struct sl_mapping *code)
{
	const struct sl_mapping *kept;

	for (uint64_t at = code->start;
	     (kept = sl_layout_from(&footprint->layouts, footprint->code, at)) &&
	     kept->start < code->end;
	     at = kept->end) {
		struct sl_mapping top = sl_mapping_clip(*kept, code->start, code->end);
		struct sl_mapping under = sl_mapping_clip(*code, top.start, top.end);

		if (top.patch != under.patch &&
		    memcmp(top.patch, under.patch, top.end - top.start) != 0)
			return kept->image;
	}
	return NULL;
}

static bool lay_out(struct sl_footprint *footprint, struct listener *listener,
		    const struct sl_trace_counts *counts)
{
	SL_VEC_EACH(visit, &listener->visits) {
		const struct sl_space_count *count =
			counts->space_count
				? bsearch(&visit->space, counts->spaces, counts->space_count,
					  sizeof(*counts->spaces), compare_space_to_count)
				: NULL;

		visit->instructions = count ? count->instructions : 0;
	}
	sl_vec_sort(&listener->visits, compare_visits);
	SL_VEC_EACH(visit, &listener->visits)
		footprint->code = sl_layout_add(&footprint->layouts, footprint->code, &visit->code);
	SL_VEC_EACH(visit, &listener->visits)
		if (!footprint->contested)
			footprint->contested = hider_of(footprint, &visit->code);
	return !footprint->layouts.failed;
}

static enum sl_status take_results(struct sl_footprint *footprint, struct listener *listener,
				   struct sl_decoder *decoder, struct sl_error *err)
{
	const struct sl_capture *capture = listener->attribution.capture;
	const struct sl_trace_counts *counts;

	SL_TRY(sl_account_add_decoder(&footprint->account, capture, decoder, err));
	for (uint32_t i = 0; i < capture->tracers.count; i++)
		if (sl_decoder_account(decoder)->streams[i]->bytes &&
		    capture->tracers.items[i].source.protocol != SL_PROTOCOL_NO_FLOW &&
		    !sl_vec_push(&footprint->streams, i))
			return sl_fail_memory(err);
	SL_TRY(sl_decoder_counts(decoder, &counts, err));
	return lay_out(footprint, listener, counts) ? SL_OK : sl_fail_memory(err);
}

enum sl_status sl_footprint_find(struct sl_footprint *footprint, struct sl_capture *capture,
				 const struct sl_input *input, struct sl_error *err)
{
	struct sl_decoder_options options = { 0 };
	struct listener listener = { 0 };
	struct sl_decoder *decoder = NULL;
	enum sl_status status;

	SL_TRY(sl_account_add_capture(&footprint->account, capture, err));
	footprint->account.samples = 0;
	if (!capture->pieces.count)
		return SL_OK;
	status = sl_attribution_start(&listener.attribution, capture, input, &options, err);
	listener.find_code = options.find_code;
	options.find_code = find_and_note;
	options.threads = 1; /* More would guess, and so ask about code that never ran. */
	if (status == SL_OK)
		status = sl_attribution_decode(&listener.attribution, &options, &decoder, err);
	if (status == SL_OK)
		status = take_results(footprint, &listener, decoder, err);
	sl_decoder_free(decoder);
	sl_vec_free(&listener.visits);
	sl_attribution_free(&listener.attribution);
	return status;
}

void sl_footprint_free(struct sl_footprint *footprint)
{
	sl_account_free(&footprint->account);
	sl_vec_free(&footprint->streams);
	sl_layouts_free(&footprint->layouts);
}
