/* Finds the variables that have fixed addresses, and reads the type of each when it is wanted. */
#ifndef SL_IMAGE_DWARF_TYPE_INDEX_H
#define SL_IMAGE_DWARF_TYPE_INDEX_H

#include <elfutils/libdw.h>

#include "image/dwarf/types.h"

struct sl_type_index;

enum sl_status sl_type_index_new(struct sl_type_index **index, struct sl_error *err);
/* Accepts NULL. */
void sl_type_index_free(struct sl_type_index *index);
/* These two return false when memory runs out. */
bool sl_type_index_add_unit(struct sl_type_index *index, Dwarf_Die *unit);
/* *@type is NULL if no variable starts at @address. It lives as long as @index. */
bool sl_type_index_find(struct sl_type_index *index, uint64_t address,
			const struct sl_data_type **type);

#endif
