#include "open-trace.h"

void give_up(const char *why)
{
	fprintf(stderr, "%s: %s\n", program_invocation_short_name, why);
	_Exit(1);
}

static const char *read_arguments(struct open_trace *trace, char **words)
{
	for (; words[0] && words[1]; words++) {
		if (strcmp(*words, "--count") == 0)
			trace->only_count = true;
		else if (strcmp(*words, "--sysroot") == 0)
			trace->images.sysroot = *++words;
		else if (strcmp(*words, "--buffer") == 0)
			trace->input.read.buffer = *++words;
		else
			return NULL;
	}
	return *words;
}

void open_trace(struct open_trace *trace, int argc, char **argv)
{
	const char *path = argc > 1 ? read_arguments(trace, argv + 1) : NULL;
	struct sl_error err;

	if (!path)
		give_up("give [--count] [--sysroot DIR] [--buffer NAME] CAPTURE");
	trace->input.read.images = &trace->images;
	if (sl_capture_open(path, &trace->input.read, &trace->capture, &err) != SL_OK)
		give_up(err.message);
	trace->attribution =
		(struct sl_attribution){ .capture = trace->capture, .input = &trace->input };
	if (sl_attribution_start(&trace->attribution, &trace->options, &err) != SL_OK)
		give_up(err.message);
	trace->pieces = trace->capture->pieces.items;
	trace->piece_count = trace->capture->pieces.count;
}

void close_trace(struct open_trace *trace)
{
	struct sl_error err;

	if (sl_attribution_check(&trace->attribution, &err) != SL_OK)
		give_up(err.message);
	sl_attribution_free(&trace->attribution);
	sl_capture_close(trace->capture);
	sl_images_free(&trace->images);
}
