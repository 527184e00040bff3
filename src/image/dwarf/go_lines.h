/*
 * Source lines and inlined calls from Go's own table, in the terms of dwarf.h, which is the way in.
 * The table survives stripping, and unlike Go's DWARF it says where every function was declared.
 */
#ifndef SL_IMAGE_DWARF_GO_LINES_H
#define SL_IMAGE_DWARF_GO_LINES_H

#include "base/map.h"
#include "image/dwarf/dwarf.h"
#include "image/elf/go_table.h"

/* Set the table, and leave the rest zero. */
struct sl_go_lines {
	struct sl_go_table table;
	struct sl_go_function function; /* The last that was asked about. */
	SL_VEC(struct sl_go_row) rows;	/* Its code. */
	struct sl_map first_lines;	/* By name, where the table has no declarations. */
	bool has_first_lines, out_of_memory;
};

/* As sl_dwarf_frames(), sl_dwarf_walk() and sl_dwarf_list_files(). */
size_t sl_go_lines_frames(struct sl_go_lines *go, uint64_t address,
			  struct sl_source_frame frames[SL_MAX_INLINE_DEPTH]);
enum sl_status sl_go_lines_walk(struct sl_go_lines *go, const struct sl_dwarf_visitor *visitor);
void sl_go_lines_list_files(const struct sl_go_lines *go,
			    void (*visit)(void *context, const char *file), void *context);
void sl_go_lines_free(struct sl_go_lines *go);

#endif
