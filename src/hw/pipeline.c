#include "hw/pipeline.h"

#include "hw/retire.h"

enum sl_status sl_pipeline_init(struct sl_pipeline *pipeline,
				const struct sl_core_geometry *geometry, const struct sl_cache *l2,
				struct sl_error *err)
{
	*pipeline = (struct sl_pipeline){ .l2 = l2, .fetched = UINT64_MAX };
	if (sl_cache_init(&pipeline->l1i, &geometry->l1i, err) == SL_OK &&
	    sl_cache_init(&pipeline->l1d, &geometry->l1d, err) == SL_OK &&
	    sl_cache_init(&pipeline->itlb, &geometry->itlb, err) == SL_OK &&
	    sl_cache_init(&pipeline->dtlb, &geometry->dtlb, err) == SL_OK &&
	    sl_predictor_init(&pipeline->predictor, &geometry->predictor, err) == SL_OK)
		return SL_OK;
	sl_pipeline_release(pipeline);
	return SL_E_MEMORY;
}

void sl_pipeline_release(struct sl_pipeline *pipeline)
{
	sl_cache_release(&pipeline->l1i);
	sl_cache_release(&pipeline->l1d);
	sl_cache_release(&pipeline->itlb);
	sl_cache_release(&pipeline->dtlb);
	sl_predictor_release(&pipeline->predictor);
}

/* A run on its way through. */
struct walk {
	struct sl_pipeline *pipeline;
	struct sl_tally *tally;
	uint64_t wanted, space;
	const struct sl_access *access, *end; /* Those still to come. */
};

static inline uint64_t place_of(const struct walk *walk, uint64_t address)
{
	return walk->space | (address & SL_PLACE_ADDRESS);
}

/* A write-back brings its whole line along, so only a read that misses has to refill. */
static void request_l2(const struct sl_cache *l2, struct sl_tally *tally, uint64_t place,
		       uint64_t dirty)
{
	uint64_t evicted;

	sl_tally_raise(tally, SL_SIGNAL_L2_REQUEST);
	if (!dirty)
		sl_tally_raise(tally, SL_SIGNAL_L2_READ);
	if (sl_cache_touch(l2, place, dirty, &evicted))
		return;
	if (!dirty) {
		sl_tally_raise(tally, SL_SIGNAL_L2_REFILL);
		sl_tally_raise(tally, SL_SIGNAL_BUS_ACCESS);
	}
	if (evicted & SL_CACHE_DIRTY) {
		sl_tally_raise(tally, SL_SIGNAL_L2_WRITE_BACK);
		sl_tally_raise(tally, SL_SIGNAL_BUS_ACCESS);
	}
}

static inline void fetch(const struct walk *walk, uint64_t line)
{
	struct sl_pipeline *pipeline = walk->pipeline;
	uint64_t evicted;

	pipeline->fetched = line;
	sl_tally_raise(walk->tally, SL_SIGNAL_FETCH);
	if (walk->wanted & SL_SIGNAL_BIT(ITLB_REFILL) &&
	    !sl_cache_touch(&pipeline->itlb, line, 0, &evicted))
		sl_tally_raise(walk->tally, SL_SIGNAL_ITLB_REFILL);
	if (!(walk->wanted & SL_SIGNALS_OF_L1I) ||
	    sl_cache_touch(&pipeline->l1i, line, 0, &evicted))
		return;
	sl_tally_raise(walk->tally, SL_SIGNAL_L1I_REFILL);
	if (walk->wanted & SL_SIGNALS_OF_L2)
		request_l2(pipeline->l2, walk->tally, line, 0);
}

/* QEMU may report an atomic as a load, a store or both, so the opcode says which kind missed. */
static void refill_data(const struct sl_cache *l2, struct sl_tally *tally, uint64_t line,
			uint64_t evicted, uint32_t opcode)
{
	bool loads = sl_a64_memory(opcode) & SL_A64_LOAD;

	sl_tally_raise(tally, SL_SIGNAL_L1D_REFILL);
	sl_tally_raise(tally, loads ? SL_SIGNAL_L1D_LOAD_REFILL : SL_SIGNAL_L1D_STORE_REFILL);
	if (evicted & SL_CACHE_DIRTY)
		sl_tally_raise(tally, SL_SIGNAL_L1D_WRITE_BACK);
	if (!(tally->wanted & SL_SIGNALS_OF_L2))
		return;
	sl_tally_raise(tally, SL_SIGNAL_L2_DATA_REQUEST);
	request_l2(l2, tally, line, 0);
	if (evicted & SL_CACHE_DIRTY) {
		sl_tally_raise(tally, SL_SIGNAL_L2_DATA_REQUEST);
		request_l2(l2, tally, evicted, SL_CACHE_DIRTY);
	}
}

/*
 * Touches each line of an access in turn. To touch a line twice running changes nothing, so it is
 * all the same whether QEMU reports a pair of registers as one access or as two.
 */
static inline void touch_data(const struct walk *walk, const struct sl_access *access,
			      const struct sl_block *block)
{
	const struct sl_pipeline *pipeline = walk->pipeline;
	uint64_t first = place_of(walk, access->address), evicted;
	uint64_t line = sl_cache_line(&pipeline->l1d, first);

	do {
		if (walk->wanted & SL_SIGNAL_BIT(DTLB_REFILL) &&
		    !sl_cache_touch(&pipeline->dtlb, line, 0, &evicted))
			sl_tally_raise(walk->tally, SL_SIGNAL_DTLB_REFILL);
		if (walk->wanted & SL_SIGNALS_OF_L1D &&
		    !sl_cache_touch(&pipeline->l1d, line, access->is_store, &evicted))
			refill_data(pipeline->l2, walk->tally, line, evicted,
				    block->code[access->index]);
		line += pipeline->l1d.line_size;
	} while (SL_UNLIKELY(line - first < access->size));
}

/* These two take a block's instructions up to @to, and return where they stopped. */
static inline unsigned int walk_data(struct walk *walk, const struct sl_block *block,
				     uint32_t position, unsigned int to)
{
	for (; walk->access < walk->end && walk->access->position == position &&
	       walk->access->index < to;
	     walk->access++) {
		touch_data(walk, walk->access, block);
		if (SL_UNLIKELY(walk->tally->full))
			to = walk->access->index + 1U;
	}
	return to;
}

static inline unsigned int walk_lines(struct walk *walk, const struct sl_block *block,
				      uint32_t position, unsigned int at, unsigned int to)
{
	const struct sl_cache *l1i = &walk->pipeline->l1i;

	do {
		uint64_t place = place_of(walk, sl_block_address(block, at));
		uint64_t line = sl_cache_line(l1i, place);
		unsigned int in_line = (unsigned int)(line + l1i->line_size - place) / SL_A64_SIZE;

		if (line != walk->pipeline->fetched)
			fetch(walk, line);
		if (SL_UNLIKELY(walk->tally->full))
			in_line = 1;
		at = walk_data(walk, block, position, SL_MIN(at + in_line, to));
	} while (at < to && !walk->tally->full);
	return at;
}

static void walk_blocks(struct walk walk, struct sl_run *run)
{
	for (size_t i = 0; i < run->count; i++) {
		const struct sl_block *block = &run->blocks[run->path[i]];
		uint32_t position = run->position + (uint32_t)i;
		unsigned int to = sl_run_to(run, i);

		if (walk.wanted & SL_SIGNALS_OF_FETCHES)
			to = walk_lines(&walk, block, position, sl_run_from(run, i), to);
		else
			to = walk_data(&walk, block, position, to);
		if (walk.wanted & SL_SIGNAL_BIT(MISPREDICT) && to == block->length &&
		    sl_predictor_misses(&walk.pipeline->predictor, block, sl_run_after(run, i)))
			sl_tally_raise(walk.tally, SL_SIGNAL_MISPREDICT);
		if (SL_UNLIKELY(walk.tally->full)) {
			sl_run_cut(run, i + 1, to);
			return;
		}
	}
}

void sl_pipeline_run(struct sl_pipeline *pipeline, struct sl_run *run, uint32_t space,
		     struct sl_tally *tally)
{
	struct walk walk = {
		.pipeline = pipeline,
		.tally = tally,
		.wanted = tally->wanted,
		.space = SL_FIELD(SL_PLACE_SPACE, space),
		.access = run->accesses,
		.end = run->access_count ? run->accesses + run->access_count : run->accesses,
	};

	if (tally->wanted & SL_SIGNALS_OF_PIPELINE)
		walk_blocks(walk, run);
}
