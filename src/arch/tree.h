/* Reading a flattened device tree. Nodes are libfdt's offsets, and negative where there is none. */
#ifndef SL_ARCH_TREE_H
#define SL_ARCH_TREE_H

#include <libfdt.h>

#include "arch/platform.h"
#include "base/map.h"

/* libfdt scans the whole tree to find a parent or a phandle, so both are indexed once. */
struct sl_tree {
	void *blob;
	struct sl_map parents, phandles;
	struct sl_map own; /* From where each "sightline," property is, to whether it was used. */
};

#define SL_TREE_EACH(node, tree) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */ \
	for (int node = 0; (node) >= 0; (node) = fdt_next_node((tree)->blob, node, NULL))

/* Copies @blob, and checks all of it. Free *@tree even after a failure. */
enum sl_status sl_tree_new(const void *blob, size_t size, struct sl_tree **tree,
			   struct sl_error *err);
/* Accepts NULL. */
void sl_tree_free(struct sl_tree *tree);

/* Once all is read: fails if nothing has used a "sightline," property, as when it is misspelt. */
enum sl_status sl_tree_check_all_used(const struct sl_tree *tree, struct sl_error *err);

int sl_tree_parent(const struct sl_tree *tree, int node);
/* Never NULL. */
const char *sl_tree_name(const struct sl_tree *tree, int node);
/* Whether neither it nor any node above it is disabled. */
bool sl_tree_enabled(const struct sl_tree *tree, int node);

bool sl_tree_has(const struct sl_tree *tree, int node, const char *property);
bool sl_tree_is(const struct sl_tree *tree, int node, const char *compatible);
/* A property of one or two cells. */
uint64_t sl_tree_number(const struct sl_tree *tree, int node, const char *property,
			uint64_t otherwise);
/* The first string of a property. */
const char *sl_tree_text(const struct sl_tree *tree, int node, const char *property,
			 const char *otherwise);
/* The node that cell @index of a property points to. */
int sl_tree_follow(const struct sl_tree *tree, int node, const char *property, int index);
/* The CPU that it points to, or -1. */
int sl_tree_cpu(const struct sl_platform *platform, int node, const char *property, int index);
/* The start of its first "reg", as the CPUs see it. */
bool sl_tree_address(const struct sl_tree *tree, int node, uint64_t *address);

/* Its first interrupt, as a GIC numbers it, or 0. */
unsigned int sl_tree_interrupt(const struct sl_tree *tree, int node);

#define SL_FIRST_SHARED_IRQ 32U /* Each CPU has its own of the lines below. */

#endif
