/* Inline stacks in words. They lead with the user's own code, and pass over most of a library's. */
#ifndef SL_ANALYSIS_SOURCE_FRAMES_H
#define SL_ANALYSIS_SOURCE_FRAMES_H

#include "base/buffer.h"
#include "image/dwarf/dwarf.h"

/* Whether @path, which may be NULL, is where compilers and package managers keep their source. */
bool sl_is_library_source(const char *path);
/* The index of the innermost frame in the user's own code; or else of the real function. */
size_t sl_leading_frame(const struct sl_source_frame *frames, size_t depth);

/* Appends "file.c:12". */
void sl_describe_line(struct sl_buffer *text, struct sl_source_line at);
/* Appends the name, demangled and shortened. */
void sl_describe_function(struct sl_buffer *text, const struct sl_source_function *function);
/* Appends "file.c:30", and for inlined code such as " > inner at file.c:12 > … > f at f.h:7". */
void sl_describe_frames(struct sl_buffer *text, const struct sl_source_frame *frames, size_t depth);

#endif
