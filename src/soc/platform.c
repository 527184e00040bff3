/* From a board's name or file to its description. */
#include <unistd.h>

#include "base/cpuset.h"
#include "base/inputs.h"
#include "soc/builtin.h"
#include "soc/counting_tree.h"
#include "soc/memory_tree.h"
#include "soc/soc.h"
#include "soc/trace_tree.h"

#define DEFAULT_HERTZ UINT64_C(2000000000)
#define LEAST_HERTZ   UINT64_C(1000000)
#define MOST_HERTZ    UINT64_C(100000000000)

static enum sl_status add_cpu(const struct sl_tree *tree, int node, struct sl_platform *platform,
			      struct sl_error *err)
{
	uint64_t shared =
		sl_tree_number(tree, sl_tree_parent(tree, node), "clock-frequency", DEFAULT_HERTZ);
	struct sl_platform_cpu cpu = {
		.compatible = sl_tree_text(tree, node, "compatible", "arm,armv8"),
		.node = node,
		.hertz = sl_tree_number(tree, node, "clock-frequency", shared),
		.cluster = -1,
	};

	/* Some trees leave a 0 for the boot loader to fill in. */
	if (!cpu.hertz)
		cpu.hertz = DEFAULT_HERTZ;
	if (cpu.hertz < LEAST_HERTZ || cpu.hertz > MOST_HERTZ)
		return sl_fail(err, SL_E_FORMAT, "%s: clock-frequency must be 1 MHz to 100 GHz",
			       sl_tree_name(tree, node));
	if (platform->cpus.count == SL_MAX_CPUS)
		return sl_fail(err, SL_E_LIMIT, "it has more than %d CPUs", SL_MAX_CPUS);
	if (platform->cpus.count &&
	    !strcmp(sl_vec_last(&platform->cpus)->compatible, cpu.compatible))
		cpu.core = sl_vec_last(&platform->cpus)->core;
	else
		SL_TRY(sl_core_load_compatible(cpu.compatible, &cpu.core, err));
	return sl_vec_push(&platform->cpus, cpu) ? SL_OK : sl_fail_memory(err);
}

static enum sl_status read_cpus(const struct sl_tree *tree, struct sl_platform *platform,
				struct sl_error *err)
{
	int cpus = fdt_path_offset(tree->blob, "/cpus");

	for (int node = cpus < 0 ? -1 : fdt_first_subnode(tree->blob, cpus); node >= 0;
	     node = fdt_next_subnode(tree->blob, node))
		if (!strcmp(sl_tree_text(tree, node, "device_type", ""), "cpu") ||
		    !strncmp(sl_tree_name(tree, node), "cpu@", 4))
			SL_TRY(add_cpu(tree, node, platform, err));
	if (!platform->cpus.count)
		return sl_fail(err, SL_E_FORMAT, "it has no CPUs; list them under /cpus");
	return SL_OK;
}

/* The cluster of the cpu-map that @node is in, or -1. */
static int cluster_above(const struct sl_tree *tree, int node)
{
	while (node >= 0 && strncmp(sl_tree_name(tree, node), "cluster", 7) != 0)
		node = sl_tree_parent(tree, node);
	return node;
}

/* CPUs that the cpu-map leaves out form one more cluster. */
static void read_clusters(const struct sl_tree *tree, struct sl_platform *platform)
{
	int last = -1;
	bool has_strays = false;

	SL_TREE_EACH(node, tree) {
		int cluster = cluster_above(tree, node);
		int cpu = cluster < 0 ? -1 : sl_tree_cpu(platform, node, "cpu", 0);

		if (cpu < 0 || platform->cpus.items[cpu].cluster >= 0)
			continue;
		platform->clusters += cluster != last;
		platform->cpus.items[cpu].cluster = platform->clusters - 1;
		last = cluster;
	}
	SL_VEC_EACH(cpu, &platform->cpus)
		if (cpu->cluster < 0) {
			cpu->cluster = platform->clusters;
			has_strays = true;
		}
	platform->clusters += has_strays;
}

static enum sl_status read_tree(struct sl_platform *platform, struct sl_error *err)
{
	platform->model = sl_tree_text(platform->tree, 0, "model", "");
	SL_TRY(read_cpus(platform->tree, platform, err));
	read_clusters(platform->tree, platform);
	SL_TRY(sl_read_counting(platform, err));
	SL_TRY(sl_read_trace_devices(platform, err));
	return sl_tree_check_all_used(platform->tree, err);
}

enum sl_status sl_platform_parse(const void *tree, size_t size, struct sl_platform *platform,
				 struct sl_error *err)
{
	enum sl_status status;

	*platform = (struct sl_platform){ 0 };
	status = sl_tree_new(tree, size, &platform->tree, err);
	if (status == SL_OK)
		status = read_tree(platform, err);
	if (status != SL_OK)
		sl_platform_free(platform);
	return status;
}

static enum sl_status refuse_name(const char *board, struct sl_error *err)
{
	struct sl_buffer names = { 0 };

	for (const struct sl_builtin *builtin = sl_builtins; builtin->name; builtin++)
		sl_buffer_printf(&names, "%s, ", builtin->name);
	sl_error_set(err, SL_E_NOT_FOUND, 0,
		     "there is no board \"%.200s\"; give one of %shost, or a .dtb file", board,
		     sl_buffer_text(&names));
	sl_buffer_free(&names);
	return SL_E_NOT_FOUND;
}

/* A mapping would raise SIGBUS if the file were shortened. */
static enum sl_status copy_file(const char *path, struct sl_file *file, struct sl_error *err)
{
	struct sl_inputs inputs = { .copies = true };
	const enum sl_status status = sl_inputs_map(&inputs, path, file, err);

	sl_inputs_free(&inputs);
	return status;
}

enum sl_status sl_platform_load(const char *board, struct sl_platform *platform,
				struct sl_error *err)
{
	struct sl_file file;
	enum sl_status status;

	*platform = (struct sl_platform){ 0 };
	for (const struct sl_builtin *builtin = sl_builtins; builtin->name; builtin++)
		if (!strcmp(board, builtin->name))
			return sl_platform_parse(builtin->tree,
						 (size_t)(builtin->end - builtin->tree), platform,
						 err);
	if (!strpbrk(board, "./") && access(board, F_OK) != 0)
		return refuse_name(board, err);
	SL_TRY(copy_file(board, &file, err));
	status = sl_platform_parse(file.data, file.size, platform, err);
	sl_file_unmap(&file);
	if (status != SL_OK)
		sl_error_prefix(err, "%s", board);
	return status;
}

enum sl_status sl_platform_set_core(struct sl_platform *platform, const char *name,
				    struct sl_error *err)
{
	struct sl_core core;

	SL_TRY(sl_core_load(name, &core, err));
	SL_VEC_EACH(cpu, &platform->cpus) {
		cpu->core = core;
		cpu->hertz = core.megahertz * UINT64_C(1000000);
	}
	sl_unite_core_pmus(&platform->counting);
	return sl_read_memory(platform, NULL, err);
}

void sl_platform_free(struct sl_platform *platform)
{
	sl_topology_free(&platform->trace);
	sl_counting_free(&platform->counting);
	sl_vec_free(&platform->cpus);
	sl_tree_free(platform->tree);
	*platform = (struct sl_platform){ 0 };
}
