#include "soc/counting_tree.h"

#include <stdio.h>

#include "arch/brbe.h"
#include "hw/pmu.h"
#include "soc/kinds.h"
#include "soc/memory_tree.h"

#define MAX_PREDICTIONS (1U << 20)
#define MAX_HISTORY	64

struct node {
	const struct sl_tree *tree;
	int offset;
};

static enum sl_status read_table_size(struct node node, const char *property, uint32_t *size,
				      struct sl_error *err)
{
	uint64_t entries = sl_tree_number(node.tree, node.offset, property, *size);

	if (!sl_is_power_of_two(entries) || entries > MAX_PREDICTIONS)
		return sl_fail(err, SL_E_FORMAT, "%s: %s must be a power of two up to %u",
			       sl_tree_name(node.tree, node.offset), property, MAX_PREDICTIONS);
	*size = (uint32_t)entries;
	return SL_OK;
}

static enum sl_status read_predictor(struct node node, struct sl_core_predictor *geometry,
				     struct sl_error *err)
{
	uint64_t history = sl_tree_number(node.tree, node.offset, "sightline,branch-history",
					  geometry->history);

	if (history > MAX_HISTORY)
		return sl_fail(err, SL_E_FORMAT, "%s: sightline,branch-history can be at most %d",
			       sl_tree_name(node.tree, node.offset), MAX_HISTORY);
	geometry->history = (uint32_t)history;
	SL_TRY(read_table_size(node, "sightline,branch-counters", &geometry->entries, err));
	SL_TRY(read_table_size(node, "sightline,branch-targets", &geometry->targets, err));
	return read_table_size(node, "sightline,return-stack", &geometry->returns, err);
}

/* PMUs */

static enum sl_status read_cpu_list(struct node node, const struct sl_platform *platform,
				    const char *property, struct sl_cpuset *cpus,
				    struct sl_error *err)
{
	int size = 0;

	fdt_getprop(node.tree->blob, node.offset, property, &size);
	for (int i = 0; i == 0 || i < size / (int)sizeof(fdt32_t); i++) {
		int cpu = sl_tree_cpu(platform, node.offset, property, i);

		if (cpu < 0)
			return sl_fail(err, SL_E_FORMAT,
				       "%s: '%s' must list the CPUs that it serves",
				       sl_tree_name(node.tree, node.offset), property);
		sl_cpuset_add(cpus, cpu);
	}
	return SL_OK;
}

static enum sl_status read_shared_pmu(struct node node, const struct sl_platform *platform,
				      struct sl_pmu_place *place, struct sl_error *err)
{
	if (place->line < SL_FIRST_SHARED_IRQ)
		return sl_fail(err, SL_E_FORMAT,
			       "%s: the %s needs a shared interrupt; add 'interrupts = <0 N 4>'",
			       sl_tree_name(node.tree, node.offset), place->title);
	place->scale = (uint32_t)sl_tree_number(node.tree, node.offset, "sightline,scale", 1);
	return read_cpu_list(node, platform, "cpus", &place->cpus, err);
}

static void make_name_unique(const sl_pmu_places *others, struct sl_pmu_place *place)
{
	size_t length = strnlen(place->name, sizeof(place->name) - sizeof("_4096"));

	SL_VEC_EACH(other, others)
		if (!strcmp(other->name, place->name))
			snprintf(place->name + length, sizeof(place->name) - length, "_%zu",
				 others->count);
}

static enum sl_status read_branch_records(struct node node, struct sl_pmu_place *place,
					  struct sl_error *err)
{
	const uint64_t records =
		sl_tree_number(node.tree, node.offset, "sightline,branch-records", 0);

	if (records && (!sl_is_power_of_two(records) || records < SL_BRBE_FEWEST_RECORDS ||
			records > SL_BRBE_MOST_RECORDS))
		return sl_fail(err, SL_E_FORMAT,
			       "%s: sightline,branch-records must be 8, 16, 32 or 64",
			       sl_tree_name(node.tree, node.offset));
	place->branch_records = (unsigned int)records;
	return SL_OK;
}

static enum sl_status read_private_pmu(struct node node, const struct sl_platform *platform,
				       const sl_pmu_places *others, struct sl_pmu_place *place,
				       struct sl_error *err)
{
	make_name_unique(others, place);
	SL_TRY(read_branch_records(node, place, err));
	if (sl_tree_has(node.tree, node.offset, "interrupt-affinity"))
		return read_cpu_list(node, platform, "interrupt-affinity", &place->cpus, err);
	for (size_t cpu = 0; cpu < platform->cpus.count; cpu++)
		if (!sl_pmu_place_of(others, (int)cpu))
			sl_cpuset_add(&place->cpus, (int)cpu);
	return SL_OK;
}

static enum sl_status add_place(struct node node, sl_pmu_places *places,
				const struct sl_pmu_place *place, struct sl_error *err)
{
	SL_CPUSET_EACH(cpu, &place->cpus)
		if (sl_pmu_place_of(places, cpu))
			return sl_fail(err, SL_E_FORMAT,
				       "%s: CPU %d already has such a PMU; list each CPU only once",
				       sl_tree_name(node.tree, node.offset), cpu);
	if (sl_cpuset_count(&place->cpus) && !sl_vec_push(places, *place))
		return sl_fail_memory(err);
	return SL_OK;
}

/* False if the node is of another kind. */
static bool name_pmu(struct node node, const struct sl_pmu_hardware *hardware,
		     struct sl_pmu_place *place)
{
	if (hardware->name_node && hardware->name_node(node.tree, place))
		return true;
	if (!sl_tree_is(node.tree, node.offset, hardware->compatible))
		return false;
	snprintf(place->name, sizeof(place->name), "%s", hardware->name);
	return true;
}

static enum sl_status read_pmu(struct node node, struct sl_platform *platform, size_t row,
			       struct sl_error *err)
{
	const struct sl_pmu_hardware *hardware = sl_pmu_kinds[row];
	sl_pmu_places *places = &platform->counting.pmus.items[row];
	struct sl_pmu_place place = { .title = hardware->title,
				      .events = hardware->events,
				      .node = node.offset,
				      .shared = hardware->shared };

	if (!name_pmu(node, hardware, &place) || !sl_tree_enabled(node.tree, node.offset))
		return SL_OK;
	if (hardware->mapped && !sl_tree_address(node.tree, node.offset, &place.base))
		return sl_fail(err, SL_E_FORMAT, "%s: the %s needs an address; add 'reg'",
			       sl_tree_name(node.tree, node.offset), place.title);
	place.headroom = SL_MAX(
		sl_tree_number(node.tree, node.offset, "sightline,headroom", UINT64_MAX), 1U);
	place.line = sl_tree_interrupt(node.tree, node.offset);
	if (!place.line)
		place.line = hardware->usual_irq;
	SL_TRY(place.shared ? read_shared_pmu(node, platform, &place, err)
			    : read_private_pmu(node, platform, places, &place, err));
	return add_place(node, places, &place, err);
}

enum sl_status sl_read_counting(struct sl_platform *platform, struct sl_error *err)
{
	SL_TRY(sl_read_memory(platform, platform->tree, err));
	SL_VEC_EACH(cpu, &platform->cpus)
		SL_TRY(read_predictor((struct node){ platform->tree, cpu->node },
				      &cpu->core.predictor, err));
	for (size_t row = 0; sl_pmu_kinds[row]; row++) {
		if (!sl_vec_extend(&platform->counting.pmus, row + 1))
			return sl_fail_memory(err);
		SL_TREE_EACH(offset, platform->tree)
			SL_TRY(read_pmu((struct node){ platform->tree, offset }, platform, row,
					err));
	}
	return SL_OK;
}

void sl_counting_free(struct sl_counting *counting)
{
	SL_VEC_EACH(places, &counting->pmus)
		sl_vec_free(places);
	sl_vec_free(&counting->pmus);
	sl_vec_free(&counting->cores);
	sl_vec_free(&counting->l2_caches);
}

void sl_unite_core_pmus(struct sl_counting *counting)
{
	for (size_t row = 0; sl_pmu_kinds[row]; row++) {
		sl_pmu_places *places = &counting->pmus.items[row];

		if (!sl_pmu_kinds[row]->name_node || !places->count)
			continue;
		for (; places->count > 1; places->count--)
			SL_CPUSET_EACH(cpu, &sl_vec_last(places)->cpus)
				sl_cpuset_add(&places->items->cpus, cpu);
		snprintf(places->items->name, sizeof(places->items->name), "%s",
			 sl_pmu_kinds[row]->name);
	}
}
