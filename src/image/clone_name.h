/* The names that compilers give to copies and parts of a function: "scale.isra.0", "parse.cold". */
#ifndef SL_IMAGE_CLONE_NAME_H
#define SL_IMAGE_CLONE_NAME_H

#include <stdbool.h>
#include <stddef.h>

/* Where in @name the compiler's additions begin; its end if it has none, as "main.main" has not. */
const char *sl_clone_ending(const char *name);
/* Whether it is code that was moved out of a function, which jumps to it and never calls it. */
bool sl_is_cold_part(const char *name);
/* If its last addition makes it a part, as ".cold" and ".part.0" do, the length of the rest; or 0.
 */
size_t sl_length_without_part(const char *name);

#endif
