#include "decode/worker.h"

struct sl_worker *sl_worker_new(struct sl_decode_setup *setup)
{
	struct sl_worker *worker = calloc(1, sizeof(*worker));

	if (!worker)
		return NULL;
	worker->setup = setup;
	worker->multiplier = 1;
	worker->stream_stats =
		calloc(setup->options.source_count + 1, sizeof(*worker->stream_stats));
	worker->unpacked = calloc(1, sizeof(*worker->unpacked));
	if (worker->stream_stats && worker->unpacked && sl_steps_init(&worker->steps) &&
	    sl_graph_init(&worker->graph, &setup->options, &setup->lock))
		return worker;
	sl_worker_free(worker);
	return NULL;
}

static void free_tallies(struct sl_worker *worker)
{
	sl_map_free(&worker->parts);
	sl_map_free(&worker->edges);
	sl_map_free(&worker->node_edges);
	sl_map_free(&worker->spaces);
	sl_map_free(&worker->missing);
}

void sl_worker_free(struct sl_worker *worker)
{
	free_tallies(worker);
	sl_graph_free(&worker->graph);
	sl_steps_free(&worker->steps);
	sl_passages_free(&worker->passages);
	sl_stride_table_free(&worker->strides);
	sl_buffer_free(&worker->text);
	free(worker->stream_stats);
	free(worker->unpacked);
	free(worker);
}

void sl_worker_clear_blocks(struct sl_worker *worker)
{
	sl_steps_spread(&worker->steps, &worker->graph);
	sl_passages_spread(&worker->passages, &worker->graph);
	SL_VEC_EACH(node, &worker->graph.nodes)
		node->runs = node->taken = 0;
}

void sl_worker_reset(struct sl_worker *worker)
{
	free_tallies(worker);
	memset(worker->stream_stats, 0,
	       worker->setup->options.source_count * sizeof(*worker->stream_stats));
	memset(worker->unclaimed, 0, sizeof(worker->unclaimed));
	worker->sink_losses = 0;
	worker->range_count = 0;
	worker->strides.batch = (struct sl_stride_batch){ 0 };
	worker->graph.status = SL_OK;
}

void sl_stream_stats_add(struct sl_stream_stats *to, const struct sl_stream_stats *from)
{
	to->account.bytes += from->account.bytes;
	to->account.skipped += from->account.skipped;
	to->account.syncs += from->account.syncs;
	to->account.instructions += from->account.instructions;
	to->account.taken_branches += from->account.taken_branches;
	to->account.exceptions += from->account.exceptions;
	to->account.unplaced += from->account.unplaced;
	for (size_t cause = 0; cause < SL_GAP_CAUSES; cause++)
		to->account.gaps[cause] += from->account.gaps[cause];
	to->narrow_contexts += from->narrow_contexts;
	to->bad_packets += from->bad_packets;
}

void sl_worker_count(struct sl_worker *worker, struct sl_map *counts, uint64_t key, uint64_t amount)
{
	struct sl_map_entry *entry = sl_map_insert(counts, key);

	if (entry)
		entry->value += sl_multiplied(worker, amount);
	else
		sl_worker_note(worker, SL_E_MEMORY);
}

void sl_tally_part(struct sl_worker *worker, const struct sl_range *range)
{
	struct sl_part_tally key = { .place = sl_region_place(range->region, range->start),
				     .size = range->size,
				     .instructions = range->instructions,
				     .ending = range->ending };
	struct sl_part_tally *part = sl_map_record(
		&worker->parts, (struct sl_key){ &key, offsetof(struct sl_part_tally, runs) },
		sizeof(key));

	if (!part) {
		sl_worker_note(worker, SL_E_MEMORY);
		return;
	}
	part->runs += sl_multiplied(worker, 1);
	part->taken += sl_multiplied(worker, range->taken);
}

void sl_tally_edge(struct sl_worker *worker, const struct sl_branch *from, struct sl_place to)
{
	struct sl_edge_tally key = { *from, to.image, to.offset, 0 };
	struct sl_edge_tally *edge = sl_map_record(
		&worker->edges, (struct sl_key){ &key, offsetof(struct sl_edge_tally, count) },
		sizeof(key));

	if (edge)
		edge->count += sl_multiplied(worker, 1);
	else
		sl_worker_note(worker, SL_E_MEMORY);
}
