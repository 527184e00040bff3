/*
 * A linker leaves the lines of a function that it discards in the line table, at address 0 and up.
 * In a PIE or a library real code is that low too, and libdw sorts the two together. The same holds
 * for call frames in .debug_frame.
 */
#ifndef SL_IMAGE_DWARF_DISCARDED_H
#define SL_IMAGE_DWARF_DISCARDED_H

#include <stddef.h>
#include <stdint.h>

/* Moves them to where no code is, in a little-endian .debug_line. It stops at any damage. */
void sl_move_discarded_lines(uint8_t *section, size_t size);
/* Likewise in .debug_frame, of a file of 64 bits. */
void sl_move_discarded_frames(uint8_t *section, size_t size);

#endif
