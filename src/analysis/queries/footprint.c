#include "analysis/queries/footprint.h"

#include "analysis/cursor/attribution.h"
#include "analysis/cursor/ranges.h"

struct visit {
	struct sl_mapping code;
	uint64_t space;
	uint64_t instructions; /* That ran in the space. */
};

/* Notes each region that the decoder asks for. */
struct listener {
	struct sl_attribution attribution;
	SL_VEC(struct visit) visits;
};

static void note_region(struct sl_attribution *attribution, uint64_t space,
			const struct sl_code_region *region)
{
	struct listener *listener = SL_CONTAINER_OF(attribution, struct listener, attribution);
	struct visit visit = { sl_mapping_of_region(region), space, 0 };

	if (region->bytes && region->owner == SL_OWNER_SELECTED &&
	    !sl_vec_push(&listener->visits, visit))
		(void)sl_fail_memory(&attribution->failure);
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
static const struct sl_image *other_code_over(const struct sl_footprint *footprint,
					      const struct sl_mapping *code)
{
	const struct sl_mapping *kept;

	for (uint64_t at = code->start;
	     (kept = sl_address_space_from(&footprint->address_spaces, footprint->code, at)) &&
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
		footprint->code = sl_address_space_add(&footprint->address_spaces, footprint->code,
						       &visit->code);
	SL_VEC_EACH(visit, &listener->visits)
		if (!footprint->contested)
			footprint->contested = other_code_over(footprint, &visit->code);
	return !footprint->address_spaces.failed;
}

static enum sl_status take_results(struct sl_footprint *footprint, struct listener *listener,
				   struct sl_error *err)
{
	const struct sl_capture *capture = listener->attribution.capture;
	struct sl_decoder *decoder = listener->attribution.decoder;
	const struct sl_trace_counts *counts;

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
	/* More threads would guess, and so ask about code that never ran. */
	const struct sl_decoder_options options = { .threads = 1 };
	struct listener listener = { .attribution = { capture, input, .on_code = note_region } };
	enum sl_status status;

	SL_TRY(sl_account_add_capture(&footprint->account, capture, err));
	footprint->account.samples = 0;
	if (!capture->pieces.count)
		return SL_OK;
	status = sl_attribution_decode(&listener.attribution, options, &footprint->account, err);
	if (status == SL_OK)
		status = take_results(footprint, &listener, err);
	sl_vec_free(&listener.visits);
	sl_attribution_free(&listener.attribution);
	return status;
}

void sl_footprint_free(struct sl_footprint *footprint)
{
	sl_account_free(&footprint->account);
	sl_vec_free(&footprint->streams);
	sl_address_spaces_free(&footprint->address_spaces);
}
