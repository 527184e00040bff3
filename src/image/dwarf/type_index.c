#include "image/dwarf/type_index.h"

#include <dwarf.h>

#include "base/bits.h"
#include "base/dynlib.h"
#include "base/map.h"
#include "image/dwarf/file.h"
#include "image/dwarf/nesting.h"

#define MAX_TYPE_DEPTH 64
#define MAX_DIMENSIONS 16

/* clang-format off */
#define LIBDW_CALLS(X) \
	X(dwarf_child) X(dwarf_siblingof) X(dwarf_tag) X(dwarf_attr) X(dwarf_attr_integrate) \
	X(dwarf_formudata) X(dwarf_formaddr) X(dwarf_formref_die) X(dwarf_diename) \
	X(dwarf_getlocation) X(dwarf_getlocation_attr) X(dwarf_peel_type) X(dwarf_aggregate_size) \
	X(dwarf_hasattr)
/* clang-format on */
SL_DYNLIB(libdw, LIBDW_CALLS)

struct sl_type_index {
	struct libdw dw;
	SL_VEC(Dwarf_Die) variables;
	struct sl_map by_address; /* An index of those. */
	struct sl_map by_entry;	  /* The types that have been read. */
	SL_VEC(struct sl_data_type *) types;
	bool failed;
};

/* Stands for what cannot be read, and for a type that contains itself. */
static const struct sl_data_type opaque;

/* Variables */

/* 0 if it has no fixed one. */
static uint64_t address_of(const struct libdw *dw, Dwarf_Die *variable)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Addr address = 0;
	Dwarf_Op *steps;
	size_t count;

	if (!dw->dwarf_attr(variable, DW_AT_location, &location) ||
	    dw->dwarf_getlocation(&location, &steps, &count) || !count || count > 2 ||
	    (count == 2 && steps[1].atom != DW_OP_plus_uconst))
		return 0;
	if (steps->atom == DW_OP_addr)
		address = steps->number;
	else if ((steps->atom == DW_OP_addrx || steps->atom == DW_OP_GNU_addr_index) &&
		 !dw->dwarf_getlocation_attr(&location, steps, &indexed))
		dw->dwarf_formaddr(&indexed, &address);
	/* clang merges small variables, and gives the place of each in the whole. */
	return address && count == 2 ? address + steps[1].number : address;
}

static void add_variable(struct sl_type_index *index, Dwarf_Die *variable)
{
	const uint64_t address = address_of(&index->dw, variable);
	struct sl_map_entry *entry;

	if (!address)
		return;
	entry = sl_vec_push(&index->variables, *variable)
			? sl_map_insert(&index->by_address, address)
			: NULL;
	if (entry)
		entry->value = index->variables.count - 1;
	index->failed |= !entry;
}

static void add_variables(struct sl_type_index *index, Dwarf_Die *scope, unsigned int depth)
{
	Dwarf_Die child;

	if (depth == SL_MAX_DIE_DEPTH || index->dw.dwarf_child(scope, &child))
		return;
	do {
		const int tag = index->dw.dwarf_tag(&child);

		if (tag == DW_TAG_variable)
			add_variable(index, &child);
		else if (tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
			 tag == DW_TAG_lexical_block)
			add_variables(index, &child, depth + 1);
	} while (!index->dw.dwarf_siblingof(&child, &child));
}

bool sl_type_index_add_unit(struct sl_type_index *index, Dwarf_Die *unit)
{
	add_variables(index, unit, 0);
	return !index->failed;
}

/* Types */

static bool number_of(const struct libdw *dw, Dwarf_Die *die, unsigned int name, Dwarf_Word *number)
{
	Dwarf_Attribute attribute;

	return !dw->dwarf_formudata(dw->dwarf_attr_integrate(die, name, &attribute), number);
}

static struct sl_data_type *new_type(struct sl_type_index *index, uint64_t size)
{
	struct sl_data_type *type = calloc(1, sizeof(*type));

	if (!type || !sl_vec_push(&index->types, type)) {
		free(type);
		index->failed = true;
		return NULL;
	}
	type->size = size;
	return type;
}

static const struct sl_data_type *type_of(struct sl_type_index *index, Dwarf_Die *owner,
					  unsigned int depth);

/* 0 if it is not known. */
static uint64_t length_of(const struct libdw *dw, Dwarf_Die *dimension)
{
	Dwarf_Word number = 0;

	if (number_of(dw, dimension, DW_AT_upper_bound, &number))
		return number + 1;
	return number_of(dw, dimension, DW_AT_count, &number) ? number : 0;
}

/* Each dimension becomes an array of its own. One of no known length goes on for ever. */
static const struct sl_data_type *read_array(struct sl_type_index *index, Dwarf_Die *array,
					     unsigned int depth)
{
	const struct sl_data_type *element = type_of(index, array, depth);
	uint64_t lengths[MAX_DIMENSIONS];
	size_t count = 0;
	Dwarf_Die child;

	for (int end = index->dw.dwarf_child(array, &child); !end && count < MAX_DIMENSIONS;
	     end = index->dw.dwarf_siblingof(&child, &child))
		lengths[count++] = length_of(&index->dw, &child);
	while (count-- && element->size) {
		struct sl_data_type *type = new_type(index, 0);

		if (!type)
			return &opaque;
		if (!lengths[count] ||
		    __builtin_mul_overflow(lengths[count], element->size, &type->size))
			type->size = UINT64_MAX;
		type->element = element;
		type->has_fields = element->has_fields;
		element = type;
	}
	return element;
}

static bool starts_with(const char *text, const char *prefix)
{
	return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

/* What is inside std::atomic, std::array or Rust's AtomicU64 is no field to their users. */
static bool is_inner_name(const char *member, const char *type)
{
	return starts_with(member, "_M_") || starts_with(member, "__") ||
	       (starts_with(type, "Atomic") && member && strcmp(member, "v") == 0) ||
	       starts_with(type, "UnsafeCell<");
}

static void add_member(struct sl_type_index *index, struct sl_data_type *type, Dwarf_Die *owner,
		       Dwarf_Die *die, unsigned int depth)
{
	const struct libdw *dw = &index->dw;
	struct sl_member member = { .name = dw->dwarf_diename(die) };
	Dwarf_Word offset;

	if (number_of(dw, die, DW_AT_data_member_location, &offset))
		member.offset = offset;
	else if (number_of(dw, die, DW_AT_data_bit_offset, &offset))
		member.offset = offset / 8;
	else
		return;
	if (is_inner_name(member.name, dw->dwarf_diename(owner)))
		member.name = NULL;
	member.type = type_of(index, die, depth);
	index->failed |= !sl_vec_push(&type->members, member);
}

/* A search finds the last at an offset, so that is the largest: not an empty base class. */
static int compare_members(const void *left, const void *right)
{
	const struct sl_member *a = left, *b = right;

	if (a->offset != b->offset)
		return SL_COMPARE(a->offset, b->offset);
	if (a->type->size != b->type->size)
		return SL_COMPARE(a->type->size, b->type->size);
	return strcmp(a->name ? a->name : "", b->name ? b->name : "");
}

static void read_members(struct sl_type_index *index, struct sl_data_type *type, Dwarf_Die *die,
			 unsigned int depth)
{
	Dwarf_Die child;

	for (int end = index->dw.dwarf_child(die, &child); !end;
	     end = index->dw.dwarf_siblingof(&child, &child)) {
		const int tag = index->dw.dwarf_tag(&child);

		if (tag == DW_TAG_member || tag == DW_TAG_inheritance)
			add_member(index, type, die, &child, depth);
	}
	sl_vec_sort(&type->members, compare_members);
	type->has_fields = type->members.count;
}

static const struct sl_data_type *read_type(struct sl_type_index *index, Dwarf_Die *die,
					    unsigned int depth)
{
	const int tag = index->dw.dwarf_tag(die);
	struct sl_data_type *type;
	Dwarf_Word size = 0;

	if (tag == DW_TAG_array_type)
		return read_array(index, die, depth);
	index->dw.dwarf_aggregate_size(die, &size);
	type = new_type(index, size);
	if (type && (tag == DW_TAG_structure_type || tag == DW_TAG_class_type))
		read_members(index, type, die, depth);
	return type ? type : &opaque;
}

/* Follows DW_AT_type, typedefs and qualifiers, and the stub that stands for a type unit. */
static bool find_type_entry(const struct libdw *dw, Dwarf_Die *owner, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	if (!dw->dwarf_formref_die(dw->dwarf_attr_integrate(owner, DW_AT_type, &attribute), type) ||
	    dw->dwarf_peel_type(type, type))
		return false;
	return !dw->dwarf_hasattr(type, DW_AT_signature) ||
	       dw->dwarf_formref_die(dw->dwarf_attr(type, DW_AT_signature, &attribute), type);
}

static const struct sl_data_type *type_of(struct sl_type_index *index, Dwarf_Die *owner,
					  unsigned int depth)
{
	const struct sl_data_type *type;
	struct sl_map_entry *entry;
	Dwarf_Die die;

	if (depth == MAX_TYPE_DEPTH || !find_type_entry(&index->dw, owner, &die))
		return &opaque;
	entry = sl_map_insert(&index->by_entry, (uintptr_t)die.addr);
	index->failed |= !entry;
	if (!entry || entry->pointer)
		return entry ? entry->pointer : &opaque;
	entry->pointer = (void *)&opaque;
	type = read_type(index, &die, depth + 1);
	sl_map_find(&index->by_entry, (uintptr_t)die.addr)->pointer = (void *)type;
	return type;
}

bool sl_type_index_find(struct sl_type_index *index, uint64_t address,
			const struct sl_data_type **type)
{
	const struct sl_map_entry *entry = sl_map_find(&index->by_address, address);

	*type = entry ? type_of(index, &index->variables.items[entry->value], 0) : NULL;
	return !index->failed;
}

enum sl_status sl_type_index_new(struct sl_type_index **index, struct sl_error *err)
{
	struct libdw dw;

	SL_TRY(libdw_load(&dw, SL_LIBDW, err));
	*index = calloc(1, sizeof(**index));
	if (!*index)
		return sl_fail_memory(err);
	(*index)->dw = dw;
	return SL_OK;
}

void sl_type_index_free(struct sl_type_index *index)
{
	if (!index)
		return;
	SL_VEC_EACH(type, &index->types) {
		sl_vec_free(&(*type)->members);
		free(*type);
	}
	sl_vec_free(&index->types);
	sl_vec_free(&index->variables);
	sl_map_free(&index->by_address);
	sl_map_free(&index->by_entry);
	free(index);
}
