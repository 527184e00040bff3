#include "timing/pipeline.h"

#include <string.h>

/* For one fetch or access: it spans at most 17 lines, and each can take three over the bus. */
#define MOST_SIGNALS_AT_ONCE 51

/* A request to the L2 is a place, and this bit if it is a write-back. */
#define WRITE_BACK  SL_BIT64(63)
#define MAX_WAITING 256U

enum sl_status sl_pipeline_init(struct sl_pipeline *pipeline,
				const struct sl_core_geometry *geometry, struct sl_cache *l2,
				struct sl_error *err)
{
	*pipeline = (struct sl_pipeline){ .l2 = l2 };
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
	struct sl_signal_tally *tally;
	const struct sl_run *run;
	uint64_t space;
	const struct sl_access *access, *end; /* Those still to come. */

	/* What the L1D has yet to ask of the L2. Served together, the host can overlap them. */
	uint64_t *requests;
	size_t waiting;
};

static inline uint64_t place_in(uint64_t space, uint64_t address)
{
	return space | (address & SL_PLACE_ADDRESS);
}

/* One line at a time */

/* A write-back brings its whole line along, so only a read that misses has to refill. */
static void request_l2(const struct walk *walk, const uint64_t *requests, size_t count)
{
	struct sl_cache *l2 = walk->pipeline->l2;
	uint64_t reads = 0, refills = 0, write_backs = 0;

	for (size_t i = 0; i < count; i++) {
		bool writes = requests[i] & WRITE_BACK;
		struct sl_cache_outcome outcome =
			sl_cache_touch(l2, requests[i] & ~WRITE_BACK, writes);

		reads += !writes;
		refills += outcome.missed && !writes;
		write_backs += outcome.written_back != 0;
	}
	sl_signal_tally_add(walk->tally, SL_SIGNAL_L2_REQUEST, count);
	sl_signal_tally_add(walk->tally, SL_SIGNAL_L2_READ, reads);
	sl_signal_tally_add(walk->tally, SL_SIGNAL_L2_REFILL, refills);
	sl_signal_tally_add(walk->tally, SL_SIGNAL_LAST_LEVEL_READ, reads);
	sl_signal_tally_add(walk->tally, SL_SIGNAL_LAST_LEVEL_MISS, refills);
	sl_signal_tally_add(walk->tally, SL_SIGNAL_L2_WRITE_BACK, write_backs);
	sl_signal_tally_add(walk->tally, SL_SIGNAL_BUS_ACCESS, refills + write_backs);
}

/* Returns whether the L2 must be asked for the line. */
static bool fetch_line(const struct walk *walk, uint64_t place)
{
	struct sl_pipeline *pipeline = walk->pipeline;

	if (sl_cache_touch(&pipeline->itlb, place, false).missed)
		sl_signal_tally_raise(walk->tally, SL_SIGNAL_ITLB_REFILL);
	if (!sl_cache_touch(&pipeline->l1i, place, false).missed)
		return false;
	sl_signal_tally_raise(walk->tally, SL_SIGNAL_L1I_REFILL);
	return walk->tally->wanted & SL_SIGNALS_OF_L2;
}

/* QEMU may report an atomic as a load, a store or both, so the opcode says which kind missed. */
static enum sl_signal kind_of_refill(const struct sl_run *run, const struct sl_access *access)
{
	size_t index = (uint32_t)(access->position - run->position);
	const struct sl_block *block = &run->blocks[run->path[SL_MIN(index, run->count - 1)]];
	uint32_t opcode = block->code[SL_MIN(access->index, block->length - 1)];

	return sl_a64_memory(opcode) & SL_A64_LOAD ? SL_SIGNAL_L1D_LOAD_REFILL
						   : SL_SIGNAL_L1D_STORE_REFILL;
}

static void serve_l1d(struct walk *walk)
{
	uint64_t write_backs = 0;

	for (size_t i = 0; i < walk->waiting; i++)
		write_backs += walk->requests[i] / WRITE_BACK;
	sl_signal_tally_add(walk->tally, SL_SIGNAL_L1D_REFILL, walk->waiting - write_backs);
	sl_signal_tally_add(walk->tally, SL_SIGNAL_L1D_WRITE_BACK, write_backs);
	if (walk->tally->wanted & SL_SIGNALS_OF_L2) {
		sl_signal_tally_add(walk->tally, SL_SIGNAL_L2_DATA_REQUEST, walk->waiting);
		request_l2(walk, walk->requests, walk->waiting);
	}
	walk->waiting = 0;
}

/* Whether a line was written back is as good as random, so nothing branches on it. */
static inline void refill_l1d(struct walk *walk, const struct sl_access *access, uint64_t place,
			      uint64_t written_back)
{
	uint64_t *requests = walk->requests + walk->waiting;

	requests[0] = place;
	requests[1] = written_back | WRITE_BACK;
	walk->waiting += 1 + (size_t)(written_back != 0);
	if (walk->waiting > MAX_WAITING - 2)
		serve_l1d(walk);
	if (walk->tally->wanted & SL_SIGNAL_RANGE(L1D_LOAD_REFILL, L1D_STORE_REFILL))
		sl_signal_tally_raise(walk->tally, kind_of_refill(walk->run, access));
}

/*
 * Touches each line of an access in turn. To touch a line twice running changes nothing, so it is
 * all the same whether QEMU reports a pair of registers as one access or as two.
 */
static void touch_l1d(struct walk *walk, const struct sl_access *access)
{
	struct sl_cache *l1d = &walk->pipeline->l1d;
	uint64_t first = place_in(walk->space, access->address), place = first;

	do {
		struct sl_cache_outcome outcome = sl_cache_search(l1d, place, access->is_store);

		if (outcome.missed)
			refill_l1d(walk, access, place, outcome.written_back);
		place = sl_cache_tag(l1d, place) + 1;
	} while (place - first < access->size);
}

static void touch_dtlb(const struct walk *walk, const struct sl_access *access)
{
	struct sl_cache *dtlb = &walk->pipeline->dtlb;
	uint64_t first = place_in(walk->space, access->address), place = first;

	do {
		if (sl_cache_search(dtlb, place, false).missed)
			sl_signal_tally_raise(walk->tally, SL_SIGNAL_DTLB_REFILL);
		place = sl_cache_tag(dtlb, place) + 1;
	} while (place - first < access->size);
}

/* A tag in the pointer's top byte just makes this fail. */
static inline bool try_access(struct sl_cache *cache, uint64_t space,
			      const struct sl_access *access, uint8_t dirties)
{
	return sl_cache_try(cache, access->address, access->address + access->size + (space - 1),
			    dirties);
}

/* All parts in step, so that the run can end on any instruction */

static inline bool is_next(const struct walk *walk, size_t index, unsigned int before)
{
	return walk->access < walk->end &&
	       walk->access->position == walk->run->position + (uint32_t)index &&
	       walk->access->index < before;
}

/* These two take the instructions of a block of the path up to @to, and return where they stop. */
static unsigned int step_data(struct walk *walk, size_t index, unsigned int to)
{
	for (; is_next(walk, index, to); walk->access++) {
		const struct sl_access *access = walk->access;

		if (walk->tally->wanted & SL_SIGNAL_BIT(DTLB_REFILL) &&
		    !try_access(&walk->pipeline->dtlb, walk->space, access, false))
			touch_dtlb(walk, access);
		if (walk->tally->wanted & SL_SIGNALS_OF_L1D &&
		    !try_access(&walk->pipeline->l1d, walk->space, access, access->is_store)) {
			touch_l1d(walk, access);
			serve_l1d(walk);
		}
		if (walk->tally->full)
			to = access->index + 1U;
	}
	return to;
}

static unsigned int step_lines(struct walk *walk, size_t index, unsigned int to)
{
	const struct sl_block *block = &walk->run->blocks[walk->run->path[index]];
	unsigned int at = sl_run_from(walk->run, index);

	do {
		uint64_t place = place_in(walk->space, sl_block_address(block, at));
		uint64_t tag = sl_cache_tag(&walk->pipeline->l1i, place);
		unsigned int in_line = (unsigned int)(tag - place) / SL_A64_SIZE + 1;

		if (tag != walk->pipeline->fetched) {
			walk->pipeline->fetched = tag;
			sl_signal_tally_raise(walk->tally, SL_SIGNAL_FETCH);
			if (fetch_line(walk, place))
				request_l2(walk, &place, 1);
		}
		at = step_data(walk, index, walk->tally->full ? at + 1 : SL_MIN(at + in_line, to));
	} while (at < to && !walk->tally->full);
	return at;
}

/* Returns where in the block it stopped. */
static unsigned int step_block(struct walk *walk, size_t index)
{
	const struct sl_run *run = walk->run;
	const struct sl_block *block = &run->blocks[run->path[index]];
	uint64_t wanted = walk->tally->wanted;
	unsigned int to = sl_run_to(run, index);

	to = wanted & SL_SIGNALS_OF_FETCHES ? step_lines(walk, index, to)
					    : step_data(walk, index, to);
	if (wanted & SL_SIGNAL_BIT(MISPREDICT) && to == block->length &&
	    sl_predictor_misses(&walk->pipeline->predictor, block, sl_run_after(run, index)))
		sl_signal_tally_raise(walk->tally, SL_SIGNAL_MISPREDICT);
	return to;
}

/*
 * One part after another, for whole blocks that cannot reach a limit. Each loop is then simple
 * enough for the host to predict. Each works on a copy of its part, which the compiler can keep in
 * registers.
 */

/* Returns the first access that is no plain hit. Apart, so that all it needs stays in registers. */
__attribute__((noinline)) static const struct sl_access *sweep_hits(struct sl_cache *original,
								    uint64_t space,
								    const struct sl_access *access,
								    const struct sl_access *end)
{
	struct sl_cache cache = *original;

	while (access < end && try_access(&cache, space, access, access->is_store))
		access++;
	original->time = cache.time;
	return access;
}

static void sweep_l1d(struct walk *walk, const struct sl_access *end)
{
	const struct sl_access *access = walk->access;

	while ((access = sweep_hits(&walk->pipeline->l1d, walk->space, access, end)) < end)
		touch_l1d(walk, access++);
	serve_l1d(walk);
}

__attribute__((noinline)) static void sweep_dtlb(const struct walk *walk,
						 const struct sl_access *end)
{
	struct sl_cache dtlb = walk->pipeline->dtlb;
	uint64_t space = walk->space;

	for (const struct sl_access *access = walk->access; access < end; access++) {
		if (SL_LIKELY(try_access(&dtlb, space, access, false)))
			continue;
		walk->pipeline->dtlb.time = dtlb.time;
		touch_dtlb(walk, access);
		dtlb.time = walk->pipeline->dtlb.time;
	}
	walk->pipeline->dtlb.time = dtlb.time;
}

static void sweep_data_to(struct walk *walk, size_t index, unsigned int at)
{
	const struct sl_access *end = walk->access;

	if (end < walk->end)
		end = walk->run->accesses + sl_run_accesses_before(walk->run, index, at);
	if (walk->tally->wanted & SL_SIGNALS_OF_L1D)
		sweep_l1d(walk, end);
	if (walk->tally->wanted & SL_SIGNAL_BIT(DTLB_REFILL))
		sweep_dtlb(walk, end);
	walk->access = end;
}

/* The L2 must see requests in program order, so data catches up before a fetch goes there. */
static void fetch_in_sweep(struct walk *walk, size_t index, uint64_t tag)
{
	const struct sl_block *block = &walk->run->blocks[walk->run->path[index]];
	uint64_t first = place_in(walk->space, block->address);
	uint64_t place = SL_MAX(first, tag - walk->pipeline->l1i.line_mask);

	if (fetch_line(walk, place)) {
		sweep_data_to(walk, index, (unsigned int)(place - first) / SL_A64_SIZE);
		request_l2(walk, &place, 1);
	}
}

/* Only if no fetch can miss may @path be other than the run's. */
__attribute__((noinline)) static void sweep_fetches(struct walk *walk, const uint32_t *path,
						    size_t from, size_t to)
{
	struct sl_pipeline *pipeline = walk->pipeline;
	const struct sl_block *blocks = walk->run->blocks;
	struct sl_cache l1i = pipeline->l1i;
	uint64_t space = walk->space, fetched = pipeline->fetched, fetches = 0;
	uint64_t page_mask = walk->tally->wanted & SL_SIGNAL_BIT(ITLB_REFILL)
				     ? pipeline->itlb.line_mask
				     : UINT64_MAX;

	for (size_t i = from; i < to; i++) {
		const struct sl_block *block = &blocks[path[i]];
		uint64_t first = place_in(space, block->address), tag = sl_cache_tag(&l1i, first);
		uint64_t last = sl_cache_tag(&l1i, first + block->length * SL_A64_SIZE - 1);

		if (tag == fetched)
			tag += l1i.line_mask + 1;
		for (; tag <= last; fetched = tag, tag += l1i.line_mask + 1, fetches++) {
			bool has_page = (tag ^ fetched) <= page_mask ||
					sl_cache_try(&pipeline->itlb, tag, tag, false);

			if (SL_LIKELY(has_page && sl_cache_try(&l1i, tag, tag, false)))
				continue;
			pipeline->l1i.time = l1i.time;
			fetch_in_sweep(walk, i, tag);
			l1i.time = pipeline->l1i.time;
		}
	}
	pipeline->l1i.time = l1i.time;
	pipeline->fetched = fetched;
	walk->tally->counts[SL_SIGNAL_FETCH] += fetches;
}

/*
 * Where no fetch misses, all that a stretch changes is the order in which lines were last used.
 * So it is enough to fetch each block once, in the order in which they last ran.
 */
#define MAX_DISTINCT 128U

static bool is_resident(const struct walk *walk, const struct sl_block *block)
{
	const struct sl_pipeline *pipeline = walk->pipeline;
	uint64_t first = place_in(walk->space, block->address);
	uint64_t end = first + block->length * SL_A64_SIZE;

	for (uint64_t place = first; place < end; place = sl_cache_tag(&pipeline->l1i, place) + 1)
		if (!sl_cache_knows(&pipeline->l1i, place) ||
		    (walk->tally->wanted & SL_SIGNAL_BIT(ITLB_REFILL) &&
		     !sl_cache_knows(&pipeline->itlb, place)))
			return false;
	return true;
}

/* Fills @latest from its end, and returns how many it took; 0 if a fetch may miss. */
static size_t find_latest_order(const struct walk *walk, size_t from, size_t to, uint32_t *latest)
{
	const uint32_t *path = walk->run->path;
	uint32_t seen[2 * MAX_DISTINCT];
	size_t count = 0;

	memset(seen, UINT8_MAX, sizeof(seen));
	for (size_t i = to; i-- > from;) {
		uint32_t id = path[i];

		if (SL_LIKELY(seen[id % SL_COUNT(seen)] == id))
			continue;
		if (count == MAX_DISTINCT || !is_resident(walk, &walk->run->blocks[id]))
			return 0;
		seen[id % SL_COUNT(seen)] = id;
		latest[MAX_DISTINCT - ++count] = id;
	}
	return count;
}

static void sweep_code(struct walk *walk, size_t from, size_t to)
{
	uint32_t latest[MAX_DISTINCT];
	size_t count = walk->tally->wanted & SL_SIGNAL_BIT(FETCH)
			       ? 0
			       : find_latest_order(walk, from, to, latest);

	if (count)
		sweep_fetches(walk, latest, MAX_DISTINCT - count, MAX_DISTINCT);
	else
		sweep_fetches(walk, walk->run->path, from, to);
}

__attribute__((noinline)) static void sweep_branches(const struct walk *walk, size_t from,
						     size_t to)
{
	const struct sl_block *blocks = walk->run->blocks, *block = &blocks[walk->run->path[from]];
	const uint32_t *path = walk->run->path;
	struct sl_predictor predictor = walk->pipeline->predictor;
	uint64_t misses = 0;

	for (size_t i = from; i < to; i++) {
		const struct sl_block *next = &blocks[path[i + 1]];

		misses += sl_predictor_misses(&predictor, block, next->address);
		block = next;
	}
	walk->pipeline->predictor = predictor;
	walk->tally->counts[SL_SIGNAL_MISPREDICT] += misses;
}

static void sweep(struct walk *walk, size_t from, size_t to)
{
	if (walk->tally->wanted & SL_SIGNALS_OF_FETCHES)
		sweep_code(walk, from, to);
	sweep_data_to(walk, to, 0);
	if (walk->tally->wanted & SL_SIGNAL_BIT(MISPREDICT))
		sweep_branches(walk, from, to);
}

static bool may_reach_a_limit(const struct sl_run *run, const struct sl_signal_tally *tally)
{
	uint64_t most = MOST_SIGNALS_AT_ONCE * (run->instructions + run->access_count);

	SL_BITS_EACH(signal, tally->limited & SL_SIGNALS_OF_PIPELINE)
		if (tally->limits[signal] <= most)
			return true;
	return false;
}

void sl_pipeline_run(struct sl_pipeline *pipeline, struct sl_run *run, uint32_t space,
		     struct sl_signal_tally *tally)
{
	uint64_t requests[MAX_WAITING];
	struct walk walk = {
		.pipeline = pipeline,
		.tally = tally,
		.run = run,
		.space = SL_FIELD(SL_PLACE_SPACE, space),
		.access = run->accesses,
		.end = run->access_count ? run->accesses + run->access_count : run->accesses,
		.requests = requests,
	};
	bool in_step = may_reach_a_limit(run, tally);

	if (!(tally->wanted & SL_SIGNALS_OF_PIPELINE))
		return;
	for (size_t i = 0; i < run->count; i++) {
		unsigned int to;

		/* Only the first and last blocks can be parts. */
		if (i == 1 && !in_step) {
			i = run->count - 1;
			sweep(&walk, 1, i);
		}
		to = step_block(&walk, i);
		if (tally->full) {
			sl_run_cut(run, i + 1, to);
			return;
		}
	}
}
