#include "analysis/source/frames.h"

#include <fnmatch.h>

#include "base/bits.h"
#include "base/shorten.h"
#include "image/symbols.h"

#define FRAME_NAME_WIDTH 40 /* Where several share a line. */

bool sl_is_library_source(const char *path)
{
	static const char *const patterns[] = {
		"*/usr/include/*",	"*/include/c++/*",     "/usr/*/include/*",
		"/usr/lib/*",		"/usr/share/*",	       "/rustc/*",
		"/rust/deps/*",		"/usr/src/rustc-*",    "*/library/alloc/src/*",
		"*/library/core/src/*", "*/library/std/src/*", "*/.cargo/*",
		"*/pkg/mod/*",		"/usr/local/go/*",
	};

	for (size_t i = 0; path && i < SL_COUNT(patterns); i++)
		if (fnmatch(patterns[i], path, 0) == 0)
			return true;
	return !path;
}

size_t sl_leading_frame(const struct sl_source_frame *frames, size_t depth)
{
	size_t i = 0;

	while (i + 1 < depth && (!frames[i].at.line || sl_is_library_source(frames[i].at.file)))
		i++;
	return i;
}

void sl_describe_line(struct sl_buffer *text, struct sl_source_line at)
{
	sl_buffer_printf(text, "%s:%u", at.file ? sl_path_name(at.file) : "?", at.line);
}

static void add_name(struct sl_buffer *text, const struct sl_source_function *function,
		     size_t width)
{
	struct sl_buffer name = { 0 };

	sl_demangle(&name, sl_source_name(function, "?"), false);
	sl_shorten(text, sl_buffer_text(&name), width);
	text->failed |= name.failed;
	sl_buffer_free(&name);
}

void sl_describe_function(struct sl_buffer *text, const struct sl_source_function *function)
{
	add_name(text, function, SL_NAME_WIDTH);
}

static void add_frame(struct sl_buffer *text, const struct sl_source_frame *frame, size_t passed)
{
	sl_buffer_printf(text, "%s > ", passed ? " > …" : "");
	add_name(text, &frame->function, FRAME_NAME_WIDTH);
	sl_buffer_printf(text, " at ");
	sl_describe_line(text, frame->at);
}

void sl_describe_frames(struct sl_buffer *text, const struct sl_source_frame *frames, size_t depth)
{
	size_t leading;

	if (!depth)
		return;
	leading = sl_leading_frame(frames, depth);
	sl_describe_line(text, frames[depth - 1].at);
	if (leading < depth - 1)
		add_frame(text, &frames[leading], depth - 2 - leading);
	if (leading)
		add_frame(text, frames, leading - 1);
}
