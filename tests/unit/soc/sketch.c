#include "unit/soc/sketch.h"

#include <libfdt.h>
#include <stdio.h>

#define MAX_NODES 512
#define TREE_SIZE (512 * SL_KIB)

static const struct kind {
	const char *name, *compatible, *flag;
} kinds[] = {
	{ "cpu", NULL, NULL },
	{ "nowhere", NULL, NULL },
	{ "etm", "arm,coresight-etm4x", NULL },
	{ "sysetm", "arm,coresight-etm4x-sysreg", NULL },
	{ "ete", "arm,embedded-trace-extension", NULL },
	{ "trbe", "arm,trace-buffer-extension", NULL },
	{ "funnel", "arm,coresight-dynamic-funnel", NULL },
	{ "sfunnel", "arm,coresight-static-funnel", NULL },
	{ "replicator", "arm,coresight-dynamic-replicator", NULL },
	{ "sreplicator", "arm,coresight-static-replicator", NULL },
	{ "etb", "arm,coresight-etb10", NULL },
	{ "tmcetb", "arm,coresight-tmc", NULL },
	{ "etf", "arm,coresight-tmc", NULL },
	{ "etr", "arm,coresight-tmc", NULL },
	{ "sgetr", "arm,coresight-tmc", "arm,scatter-gather" },
	{ "catu", "arm,coresight-catu", NULL },
	{ "tpiu", "arm,coresight-tpiu", NULL },
	{ "alien", "acme,coresight-teleporter", NULL },
};

struct sketch {
	struct node {
		const struct kind *kind;
		uint32_t number, ram;
	} nodes[MAX_NODES];
	struct {
		int ends[2]; /* From, then to. */
	} edges[MAX_NODES];
	int node_count, edge_count;
	uint32_t cpus;
	void *tree;
};

static bool is_of_cpu(const struct node *node)
{
	return strstr(node->kind->name, "etm") || !strcmp(node->kind->name, "ete") ||
	       !strcmp(node->kind->name, "cpu");
}

static int read_node(struct sketch *sketch, const char **text)
{
	size_t letters = strspn(*text, "abcdefghijklmnopqrstuvwxyz");
	char *end;
	struct node node = { .number = (uint32_t)strtoul(*text + letters, &end, 10) };

	if (*end == '/')
		node.ram = (uint32_t)strtoul(end + 1, &end, 10);
	for (size_t i = 0; i < SL_COUNT(kinds); i++)
		if (strlen(kinds[i].name) == letters && !strncmp(kinds[i].name, *text, letters))
			node.kind = &kinds[i];
	assert_non_null(node.kind);
	*text = end;
	for (int i = 0; i < sketch->node_count; i++)
		if (sketch->nodes[i].kind == node.kind && sketch->nodes[i].number == node.number)
			return i;
	if (is_of_cpu(&node))
		sketch->cpus = SL_MAX(sketch->cpus, node.number + 1);
	assert_true(sketch->node_count < MAX_NODES);
	sketch->nodes[sketch->node_count] = node;
	return sketch->node_count++;
}

static void read_sketch(struct sketch *sketch, const char *text)
{
	for (int from = -1; *(text += strspn(text, " "));) {
		int node = read_node(sketch, &text);

		if (from >= 0) {
			sketch->edges[sketch->edge_count].ends[0] = from;
			sketch->edges[sketch->edge_count++].ends[1] = node;
		}
		from = *text == '>' ? node : -1;
		text += from >= 0;
	}
}

static void begin_node(void *tree, const char *name, uint32_t unit)
{
	char full[32];

	snprintf(full, sizeof(full), "%s@%x", name, unit);
	fdt_begin_node(tree, full);
}

/* CPU n has phandle n + 1. */
static uint32_t endpoint_handle(int edge, int end)
{
	return (uint32_t)(0x10000 + 2 * edge + end);
}

static void write_ports(const struct sketch *sketch, int node, int end)
{
	uint32_t port = 0;

	for (int edge = 0; edge < sketch->edge_count; edge++) {
		if (sketch->edges[edge].ends[end] != node)
			continue;
		if (!port)
			fdt_begin_node(sketch->tree, end ? "in-ports" : "out-ports");
		begin_node(sketch->tree, "port", port);
		fdt_property_u32(sketch->tree, "reg", port++);
		fdt_begin_node(sketch->tree, "endpoint");
		fdt_property_u32(sketch->tree, "phandle", endpoint_handle(edge, end));
		fdt_property_u32(sketch->tree, "remote-endpoint", endpoint_handle(edge, !end));
		fdt_end_node(sketch->tree);
		fdt_end_node(sketch->tree);
	}
	if (port)
		fdt_end_node(sketch->tree);
}

static void write_device(const struct sketch *sketch, int index)
{
	const struct node *node = &sketch->nodes[index];
	uint32_t base = 0x10000000 + 0x1000 * (uint32_t)index;
	void *tree = sketch->tree;

	begin_node(tree, node->kind->name, base);
	fdt_property_string(tree, "compatible", node->kind->compatible);
	fdt_property_u64(tree, "reg", (uint64_t)base << 32 | 0x1000);
	if (is_of_cpu(node))
		fdt_property_u32(tree, "cpu", node->number + 1);
	if (node->ram)
		fdt_property_u32(tree, "sightline,ram-size", node->ram);
	if (node->kind->flag)
		fdt_property(tree, node->kind->flag, "", 0);
	write_ports(sketch, index, 0);
	write_ports(sketch, index, 1);
	fdt_end_node(tree);
}

static void write_tree(const struct sketch *sketch)
{
	void *tree = sketch->tree;

	fdt_create(tree, TREE_SIZE);
	fdt_finish_reservemap(tree);
	fdt_begin_node(tree, "");
	fdt_property_u32(tree, "#address-cells", 1);
	fdt_begin_node(tree, "cpus");
	for (uint32_t cpu = 0; cpu < sketch->cpus; cpu++) {
		begin_node(tree, "cpu", cpu);
		fdt_property_u32(tree, "phandle", cpu + 1);
		fdt_property_u32(tree, "clock-frequency", 1000000000);
		fdt_end_node(tree);
	}
	fdt_end_node(tree);
	for (int i = 0; i < sketch->node_count; i++)
		if (sketch->nodes[i].kind->compatible)
			write_device(sketch, i);
	fdt_end_node(tree);
	assert_int_equal(fdt_finish(tree), 0);
}

enum sl_status sketch_load(const char *board, struct sl_platform *platform)
{
	struct sketch sketch = { 0 };
	enum sl_status status;

	if (!strpbrk(board, "> "))
		return sl_platform_load(board, platform, &test_error);
	sketch.tree = malloc(TREE_SIZE);
	assert_non_null(sketch.tree);
	read_sketch(&sketch, board);
	write_tree(&sketch);
	status = sl_platform_parse(sketch.tree, fdt_totalsize(sketch.tree), platform, &test_error);
	free(sketch.tree);
	return status;
}
