/*
 * The code, disassembled into a graph of blocks as execution reaches it. A block belongs to a piece
 * of an image and knows nothing of addresses, so every process that maps the image shares it.
 */
#ifndef SL_DECODE_GRAPH_H
#define SL_DECODE_GRAPH_H

#include <pthread.h>

#include <sightline/decode.h>

#include "arch/a64.h"
#include "arch/etm4.h"
#include "base/map.h"
#include "base/tuning.h"
#include "base/vec.h"

#define SL_NODE_BITS 24U
#define SL_MAX_NODES SL_BIT(SL_NODE_BITS)
#define SL_NO_NODE   0U

/* A place in code, as counts name it. */
struct sl_place {
	const void *image;
	uint64_t owner, offset;
};

/* What regions that differ only in their address have in common. */
struct sl_segment {
	struct sl_place place;
	const uint8_t *bytes;
	uint64_t size, waypoints;
};

/* Instructions up to the next waypoint. Without an ending it was cut short, and code goes on. */
struct sl_node {
	uint64_t start;	  /* In its segment. */
	uint32_t next[2]; /* After an N and an E atom, once sl_graph_follow() has found them. */
	uint32_t length;
	uint16_t ending;
	int32_t offset; /* Of a direct branch's target, from the branch. */
	uint32_t row;	/* The latest: see steps.h. */
	const struct sl_segment *segment;
	uint64_t runs, taken;
};

/*
 * Blocks are found by where they start, through a page and one of its lines. Code is met a function
 * at a time, so those are mostly in the cache, where the slot of a hash table would not be.
 */
#define SL_LINE_INSTRUCTIONS 32U
#define SL_PAGE_LINES	     128U

struct sl_node_line {
	uint32_t nodes[SL_LINE_INSTRUCTIONS];
};

struct sl_node_page {
	const struct sl_segment *segment;
	uint64_t start;		       /* What comes before is the key. */
	uint32_t lines[SL_PAGE_LINES]; /* Line 0 has no blocks. */
};

/* What is at an address. Without code the node is SL_NO_NODE, and the region may be NULL. */
struct sl_code_ref {
	uint32_t node;
	const struct sl_code_region *region;
};

/*
 * An entry of the cache of branch targets, which spares a call of the caller's look-up. A view is
 * an address space together with the instructions that a tracer takes for waypoints.
 */
struct sl_cached_target {
	uint64_t address;
	uint32_t view; /* 0 in a free slot. */
	uint32_t row;  /* See steps.h. */
};

struct sl_graph {
	const struct sl_decoder_options *options;
	pthread_mutex_t *lock; /* Held around the caller's functions. */
	enum sl_status status; /* The first failure. */
	struct sl_etm4_atoms atoms[UINT8_MAX + 1 - SL_ETM4_ATOM_6]; /* Of each atom packet. */
	SL_VEC(struct sl_node) nodes;
	SL_VEC(struct sl_node_line) lines;
	SL_VEC(struct sl_node_page *) pages;
	struct sl_map page_at; /* Owns them. */
	struct sl_node_page *last_page;
	struct sl_map segments, regions, views;

	struct sl_cached_target *targets;
	struct sl_code_ref *code_refs; /* Beside each target. */
	size_t target_count, target_mask;
	uint32_t targets_emptied; /* How often. */
};

struct sl_space_view {
	uint64_t space, waypoints;
	uint32_t number; /* From 1. What comes before is the key. */
};

bool sl_graph_init(struct sl_graph *graph, const struct sl_decoder_options *options,
		   pthread_mutex_t *lock);
void sl_graph_free(struct sl_graph *graph);
/* These record a failure in the graph's status, and then find nothing. Nodes may move. */
const struct sl_space_view *sl_graph_view(struct sl_graph *graph, uint64_t space,
					  uint32_t waypoints);
/* Targets may move too. */
struct sl_cached_target *sl_graph_look_up(struct sl_graph *graph, const struct sl_space_view *view,
					  uint64_t address);
/* The block after a waypoint. SL_NO_NODE if it takes an address, or is in another segment. */
uint32_t sl_graph_follow(struct sl_graph *graph, uint32_t node, bool atom);
/* Adds @runs to the blocks on an atom packet's way, which was followed before. Returns the next. */
uint32_t sl_graph_add_runs(struct sl_graph *graph, uint32_t node, unsigned int header,
			   uint64_t runs);
/* Puts the pages in the order of the code, image by image. */
void sl_graph_sort_pages(struct sl_graph *graph);

/* Zeroes, for a table of a power of two bytes with look-ups all over it. NULL when memory runs out.
 */
void *sl_huge_table(size_t size);

/* As sl_etm4_atoms(), with no branch to mispredict. */
static inline struct sl_etm4_atoms sl_graph_atoms(const struct sl_graph *graph, size_t header)
{
	return graph->atoms[header - SL_ETM4_ATOM_6];
}

static inline bool sl_graph_is_full(const struct sl_graph *graph)
{
	return graph->nodes.count >= SL_MAX_NODES;
}

static inline size_t sl_target_hash(size_t mask, uint32_t view, uint64_t address)
{
	return (address + view) * UINT64_C(0x9e3779b97f4a7c15) >> 40 & mask;
}

/* The target for @address, or the free slot where it belongs. */
static inline struct sl_cached_target *sl_target_slot(struct sl_cached_target *targets, size_t mask,
						      uint32_t view, uint64_t address)
{
	size_t slot = sl_target_hash(mask, view, address);

	while (SL_UNLIKELY(targets[slot].address != address || targets[slot].view != view) &&
	       targets[slot].view)
		slot = (slot + 1) & mask;
	return &targets[slot];
}

static inline struct sl_code_ref sl_target_code(const struct sl_graph *graph,
						const struct sl_cached_target *target)
{
	return graph->code_refs[target - graph->targets];
}

/* These three are offsets in the node's segment. */
static inline uint64_t sl_node_end(const struct sl_node *node)
{
	return node->start + (uint64_t)node->length * SL_A64_SIZE;
}

static inline uint64_t sl_node_last(const struct sl_node *node)
{
	return sl_node_end(node) - SL_A64_SIZE;
}

static inline uint64_t sl_node_target(const struct sl_node *node)
{
	return sl_node_last(node) + (uint64_t)node->offset;
}

static inline bool sl_node_takes(const struct sl_node *node, bool atom)
{
	return atom && node->ending & SL_A64_BRANCH;
}

static inline bool sl_segment_holds(const struct sl_segment *segment, uint64_t offset)
{
	return sl_fits(offset, SL_A64_SIZE, segment->size);
}

static inline struct sl_place sl_segment_place(const struct sl_segment *segment, uint64_t offset)
{
	struct sl_place place = segment->place;

	place.offset += offset;
	return place;
}

#endif
