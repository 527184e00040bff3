#include "image/dwarf/nesting.h"

#include <dwarf.h>

#include "base/buffer.h"
#include "base/dynlib.h"
#include "base/map.h"
#include "base/vec.h"
#include "image/dwarf/file.h"

#define MAX_REFERENCES 8  /* In a row. Damaged entries may refer to each other. */
#define MAX_SCOPES     32 /* In a name, for the same reason. */

/* clang-format off */
#define LIBDW_CALLS(X) \
	X(dwarf_child) X(dwarf_siblingof) X(dwarf_tag) X(dwarf_attr) X(dwarf_formref_die) \
	X(dwarf_diecu) X(dwarf_diename)
/* clang-format on */
SL_DYNLIB(libdw, LIBDW_CALLS)

struct sl_nesting {
	struct libdw dw;
	SL_VEC(struct sl_parents) parents;
	struct sl_map entries; /* From an entry's address to its index in .parents. */
	struct sl_map units;   /* The addresses of those that have been indexed. */
	struct sl_map names;   /* From the address of a declaration. */
};

enum sl_status sl_nesting_new(struct sl_nesting **nesting, struct sl_error *err)
{
	struct libdw dw;

	SL_TRY(libdw_load(&dw, SL_LIBDW, err));
	*nesting = calloc(1, sizeof(**nesting));
	if (!*nesting)
		return sl_fail_memory(err);
	(*nesting)->dw = dw;
	return SL_OK;
}

void sl_nesting_free(struct sl_nesting *nesting)
{
	if (!nesting)
		return;
	sl_vec_free(&nesting->parents);
	SL_MAP_EACH(name, &nesting->names)
		free(name->pointer);
	sl_map_free(&nesting->names);
	sl_map_free(&nesting->entries);
	sl_map_free(&nesting->units);
	free(nesting);
}

static bool is_scope(int tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_namespace ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static bool add_entry(struct sl_nesting *nesting, const Dwarf_Die *die,
		      const struct sl_parents *parents)
{
	struct sl_map_entry *entry;

	if (!parents->scope.addr)
		return true;
	if (!sl_vec_push(&nesting->parents, *parents))
		return false;
	entry = sl_map_insert(&nesting->entries, (uintptr_t)die->addr);
	if (entry)
		entry->value = nesting->parents.count - 1;
	return entry;
}

static bool add_children(struct sl_nesting *nesting, Dwarf_Die *die,
			 const struct sl_parents *parents, unsigned int depth)
{
	Dwarf_Die child;

	if (depth == SL_MAX_DIE_DEPTH || nesting->dw.dwarf_child(die, &child))
		return true;
	do {
		struct sl_parents inner = *parents;
		int tag = nesting->dw.dwarf_tag(&child);

		if (is_scope(tag) && !add_entry(nesting, &child, parents))
			return false;
		if (is_scope(tag))
			inner.scope = child;
		if (tag == DW_TAG_subprogram && !inner.function.addr)
			inner.function = child;
		if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type)
			inner.type = child;
		if (!add_children(nesting, &child, &inner, depth + 1))
			return false;
	} while (!nesting->dw.dwarf_siblingof(&child, &child));
	return true;
}

/* With link-time optimisation, that entry is in another unit than the code. */
static Dwarf_Die first_declaration(const struct libdw *dw, Dwarf_Die die)
{
	Dwarf_Attribute link;
	Dwarf_Die earlier;

	for (int i = 0; i < MAX_REFERENCES; i++) {
		if ((!dw->dwarf_attr(&die, DW_AT_abstract_origin, &link) &&
		     !dw->dwarf_attr(&die, DW_AT_specification, &link)) ||
		    !dw->dwarf_formref_die(&link, &earlier))
			break;
		die = earlier;
	}
	return die;
}

bool sl_nesting_parents(struct sl_nesting *nesting, Dwarf_Die function, struct sl_parents *parents)
{
	Dwarf_Die declaration = first_declaration(&nesting->dw, function), unit;
	const struct sl_map_entry *entry;

	*parents = (struct sl_parents){ 0 };
	if (!nesting->dw.dwarf_diecu(&declaration, &unit, NULL, NULL))
		return true;
	if (!sl_map_find(&nesting->units, (uintptr_t)unit.addr) &&
	    !(sl_map_insert(&nesting->units, (uintptr_t)unit.addr) &&
	      add_children(nesting, &unit, parents, 0)))
		return false;
	entry = sl_map_find(&nesting->entries, (uintptr_t)declaration.addr);
	if (entry)
		*parents = nesting->parents.items[entry->value];
	return true;
}

/* As the demangler has it, but for a lambda's parameters and number. @member is declared in @die.
 */
static const char *own_name(const struct libdw *dw, Dwarf_Die *die, const char *member)
{
	const char *name = dw->dwarf_diename(die);

	if (name)
		return name;
	if (dw->dwarf_tag(die) == DW_TAG_namespace)
		return "(anonymous namespace)";
	return strstr(member, "operator()") || strstr(member, "<lambda>") ? "{lambda}"
									  : "{unnamed type}";
}

static void qualify(struct sl_nesting *nesting, Dwarf_Die die, const char *member,
		    unsigned int depth, struct sl_buffer *text)
{
	const char *name = own_name(&nesting->dw, &die, member);
	struct sl_parents parents;

	text->failed |= !sl_nesting_parents(nesting, die, &parents);
	if (parents.scope.addr && depth < MAX_SCOPES)
		qualify(nesting, parents.scope, name, depth + 1, text);
	sl_buffer_printf(text, "%s%s", name, depth ? "::" : "");
}

const char *sl_nesting_qualified_name(struct sl_nesting *nesting, Dwarf_Die function)
{
	const Dwarf_Die declaration = first_declaration(&nesting->dw, function);
	struct sl_map_entry *entry = sl_map_insert(&nesting->names, (uintptr_t)declaration.addr);
	struct sl_buffer text = { 0 };

	if (!entry)
		return NULL;
	if (entry->pointer)
		return entry->pointer;
	qualify(nesting, function, "", 0, &text);
	if (text.failed)
		sl_buffer_free(&text);
	else
		entry->pointer = text.data;
	return entry->pointer;
}
