#include "soc/memory_tree.h"

#include <stdio.h>

#define USUAL_LINE_SIZE 64
#define MIN_LINE_SIZE	16
#define MAX_LINE_SIZE	1024
#define MAX_LINES	(1U << 20)
#define MAX_WAYS	1024
#define MAX_TLB_WAYS	256 /* Where nothing says how many there are. */
#define MAX_L3_SIZE	(1024 * SL_MIB)

/* For the system cache of a tree whose cores typically have none. */
static const struct sl_core_cache usual_l3 = { .size = 4 * SL_MIB, .ways = 16, .latency = 25 };

struct node {
	const struct sl_tree *tree;
	int offset; /* Negative if there is none, so that all its properties are missing. */
	const char *name;
};

static struct node node_at(const struct sl_tree *tree, int offset, const struct sl_core *core)
{
	return tree && offset >= 0 ? (struct node){ tree, offset, sl_tree_name(tree, offset) }
				   : (struct node){ NULL, -1, core->name };
}

static struct node next_level(struct node node, const struct sl_core *core)
{
	const int next = node.offset < 0
				 ? -1
				 : sl_tree_follow(node.tree, node.offset, "next-level-cache", 0);

	return node_at(node.tree, next, core);
}

static uint64_t number(struct node node, const char *prefix, const char *property,
		       uint64_t otherwise)
{
	char name[64];

	snprintf(name, sizeof(name), "%s%s", prefix, property);
	return node.offset < 0 ? otherwise
			       : sl_tree_number(node.tree, node.offset, name, otherwise);
}

/* The most sets that leave each at least @ways of @lines. */
static uint64_t fit_sets(uint64_t lines, uint64_t ways)
{
	uint64_t sets = 1;

	while (lines % (2 * sets) == 0 && 2 * sets * ways <= lines)
		sets *= 2;
	return sets;
}

/* @typical is the size in lines, and @unit is how much of the node's size makes one. */
static enum sl_status read_sets(struct node node, const char *prefix, uint64_t typical,
				uint64_t unit, struct sl_cache_geometry *geometry,
				struct sl_error *err)
{
	const uint64_t given = number(node, prefix, "sets", 1);
	const uint64_t whole_sets =
		sl_is_power_of_two(given) ? sl_round_up(typical, given) : typical;
	const uint64_t lines = number(node, prefix, "size", whole_sets * unit) / unit;
	const uint64_t sets =
		number(node, prefix, "sets", fit_sets(SL_MIN(lines, MAX_LINES), geometry->ways));

	if (!lines || lines > MAX_LINES || !sl_is_power_of_two(sets) || lines % sets ||
	    lines / sets > MAX_WAYS)
		return sl_fail(err, SL_E_FORMAT,
			       "%s: %ssets must be a power of two that divides %ssize into 1 to %d "
			       "ways, with at most %u entries in all",
			       node.name, prefix, prefix, MAX_WAYS, MAX_LINES);
	geometry->sets = (uint32_t)sets;
	geometry->ways = (uint32_t)(lines / sets);
	return SL_OK;
}

static enum sl_status read_cache(struct node node, const char *prefix,
				 const struct sl_core_cache *typical,
				 struct sl_cache_geometry *geometry, struct sl_error *err)
{
	const uint64_t line_size = number(node, prefix, "line-size", USUAL_LINE_SIZE);

	if (!sl_is_power_of_two(line_size) || line_size < MIN_LINE_SIZE ||
	    line_size > MAX_LINE_SIZE)
		return sl_fail(err, SL_E_FORMAT,
			       "%s: %sline-size must be a power of two from %d to %d", node.name,
			       prefix, MIN_LINE_SIZE, MAX_LINE_SIZE);
	*geometry = (struct sl_cache_geometry){ (uint32_t)line_size, .ways = typical->ways };
	return read_sets(node, prefix, typical->size / line_size, line_size, geometry, err);
}

static enum sl_status read_tlb(struct node node, const char *prefix,
			       const struct sl_core_tlb *typical,
			       struct sl_cache_geometry *geometry, struct sl_error *err)
{
	*geometry = (struct sl_cache_geometry){ SL_PAGE_SIZE, .ways = MAX_TLB_WAYS };
	return read_sets(node, prefix, typical->entries, 1, geometry, err);
}

static struct node l2_node(const struct sl_tree *tree, const struct sl_platform_cpu *cpu)
{
	return next_level(node_at(tree, cpu->node, &cpu->core), &cpu->core);
}

/* CPUs that name no L2 share one with the like cores of their cluster, if their kind does. */
static bool share_l2(const struct sl_tree *tree, const struct sl_platform_cpu *one,
		     const struct sl_platform_cpu *other, int l2)
{
	if (l2 < 0 && (!one->core.l2.shared || one->cluster != other->cluster ||
		       strcmp(one->core.name, other->core.name) != 0))
		return false;
	return l2_node(tree, other).offset == l2;
}

static enum sl_status read_l2(const struct sl_tree *tree, struct sl_platform *platform, size_t cpu,
			      struct sl_error *err)
{
	const struct sl_platform_cpu *cpus = platform->cpus.items;
	struct sl_counting *counting = &platform->counting;
	const struct node node = l2_node(tree, &cpus[cpu]);

	for (size_t other = cpu; other-- > 0;)
		if (share_l2(tree, &cpus[cpu], &cpus[other], node.offset)) {
			counting->cores.items[cpu].l2 = counting->cores.items[other].l2;
			return SL_OK;
		}
	counting->cores.items[cpu].l2 = counting->l2_caches.count;
	if (!sl_vec_extend(&counting->l2_caches, counting->l2_caches.count + 1))
		return sl_fail_memory(err);
	return read_cache(node, "cache-", &cpus[cpu].core.l2, sl_vec_last(&counting->l2_caches),
			  err);
}

static enum sl_status read_core(const struct sl_tree *tree, struct sl_platform *platform,
				size_t cpu, struct sl_error *err)
{
	struct sl_core_geometry *geometry = &platform->counting.cores.items[cpu];
	const struct sl_core *core = &platform->cpus.items[cpu].core;
	const struct node node = node_at(tree, platform->cpus.items[cpu].node, core);

	SL_TRY(read_cache(node, "i-cache-", &core->l1i, &geometry->l1i, err));
	SL_TRY(read_cache(node, "d-cache-", &core->l1d, &geometry->l1d, err));
	SL_TRY(read_tlb(node, "i-tlb-", &core->itlb, &geometry->itlb, err));
	SL_TRY(read_tlb(node, "d-tlb-", &core->dtlb, &geometry->dtlb, err));
	geometry->l2_tlb =
		(struct sl_cache_geometry){ SL_PAGE_SIZE, core->l2_tlb.entries / core->l2_tlb.ways,
					    core->l2_tlb.ways };
	return read_l2(tree, platform, cpu, err);
}

static enum sl_status read_figure(struct node node, const char *property, uint32_t least,
				  uint32_t most, uint32_t *figure, struct sl_error *err)
{
	const uint64_t given = number(node, "sightline,", property, *figure);

	if (given < least || given > most)
		return sl_fail(err, SL_E_FORMAT, "%s: sightline,%s must be from %u to %u",
			       *node.name ? node.name : "/", property, least, most);
	*figure = (uint32_t)given;
	return SL_OK;
}

/* Real trees often leave a system cache's size out, or 0 for the boot loader to fill in. */
static enum sl_status read_l3(struct node l2, const struct sl_core *core,
			      struct sl_counting *counting, struct sl_error *err)
{
	const struct node node = next_level(l2, core);
	const struct sl_core_cache *typical = core->l3.size ? &core->l3 : &usual_l3;
	const uint32_t ways = SL_MAX(typical->ways, 1U);
	uint64_t size = number(node, "cache-", "size", 0);

	counting->l3 = (struct sl_cache_geometry){ 0 };
	if (node.offset < 0 && (l2.offset >= 0 || !core->l3.size))
		return SL_OK;
	if (size / USUAL_LINE_SIZE < ways || size > MAX_L3_SIZE)
		size = typical->size;
	counting->l3 =
		(struct sl_cache_geometry){ USUAL_LINE_SIZE,
					    (uint32_t)(size / USUAL_LINE_SIZE / ways), ways };
	counting->l3_latency = typical->latency;
	return read_figure(node, "nanoseconds", 1, 1000, &counting->l3_latency, err);
}

static enum sl_status read_dram(struct node root, struct sl_chip_dram *dram, struct sl_error *err)
{
	dram->small_pages |= root.tree && sl_tree_has(root.tree, 0, "sightline,small-pages");
	SL_TRY(read_figure(root, "memory-nanoseconds", 1, 2000, &dram->latency, err));
	SL_TRY(read_figure(root, "peer-nanoseconds", 1, 2000, &dram->peer_latency, err));
	SL_TRY(read_figure(root, "core-bandwidth", 100, 10000000, &dram->core_bandwidth, err));
	return read_figure(root, "memory-bandwidth", 100, 10000000, &dram->bandwidth, err);
}

/* The first L2 that names an L3, or else that of @usual. */
static struct node l2_before_l3(const struct sl_tree *tree, const struct sl_platform *platform,
				const struct sl_platform_cpu *usual)
{
	SL_VEC_EACH(cpu, &platform->cpus)
		if (next_level(l2_node(tree, cpu), &cpu->core).offset >= 0)
			return l2_node(tree, cpu);
	return l2_node(tree, usual);
}

/* A chip is taken to be typical of its widest core. */
enum sl_status sl_read_memory(struct sl_platform *platform, const struct sl_tree *tree,
			      struct sl_error *err)
{
	struct sl_counting *counting = &platform->counting;
	const struct sl_platform_cpu *widest = platform->cpus.items;

	counting->l2_caches.count = 0;
	if (!sl_vec_extend(&counting->cores, platform->cpus.count))
		return sl_fail_memory(err);
	for (size_t cpu = 0; cpu < platform->cpus.count; cpu++) {
		SL_TRY(read_core(tree, platform, cpu, err));
		if (platform->cpus.items[cpu].core.pipeline.width > widest->core.pipeline.width)
			widest = &platform->cpus.items[cpu];
	}
	counting->dram = widest->core.dram;
	SL_TRY(read_l3(l2_before_l3(tree, platform, widest), &widest->core, counting, err));
	return read_dram(node_at(tree, 0, &widest->core), &counting->dram, err);
}
