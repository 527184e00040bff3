/*
 * The namespaces, classes and functions inside which a function is declared. A debugging entry does
 * not name its parent, so a unit's entries are indexed when one of them is first asked about.
 */
#ifndef SL_IMAGE_DWARF_NESTING_H
#define SL_IMAGE_DWARF_NESTING_H

#include <elfutils/libdw.h>

#include "base/error.h"

#define SL_MAX_DIE_DEPTH 256

/* An entry whose .addr is NULL is absent. */
struct sl_parents {
	Dwarf_Die type;	    /* The innermost. */
	Dwarf_Die function; /* The outermost. */
	Dwarf_Die scope;    /* The innermost namespace, type or function. */
};

struct sl_nesting;

enum sl_status sl_nesting_new(struct sl_nesting **nesting, struct sl_error *err);
/* Accepts NULL. */
void sl_nesting_free(struct sl_nesting *nesting);
/* @function may be a definition or an inlined copy. False when memory runs out. */
bool sl_nesting_parents(struct sl_nesting *nesting, Dwarf_Die function, struct sl_parents *parents);
/* Such as "space::type::method". It lives as long as @nesting. NULL when memory runs out. */
const char *sl_nesting_qualified_name(struct sl_nesting *nesting, Dwarf_Die function);

#endif
