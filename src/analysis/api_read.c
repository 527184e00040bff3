/* The public reader: sightline/read.h. */
#include <sightline/read.h>

#include "analysis/cursor/attribution.h"
#include "analysis/cursor/ranges.h"
#include "base/locale.h"
#include "base/sized.h"

struct sl_reader {
	char *sysroot;
	struct sl_images images;
	struct sl_input input;
	struct sl_capture *capture;
	struct sl_attribution attribution;
	struct sl_reader_walk_options walk;
};

static enum sl_status open_capture(struct sl_reader *reader, const char *path,
				   const struct sl_reader_options *given, struct sl_error *err)
{
	struct sl_reader_options options;

	SL_TRY(sl_sized_import(&options, sizeof(options), given, err));
	reader->sysroot = options.sysroot ? strdup(options.sysroot) : NULL;
	if (options.sysroot && !reader->sysroot)
		return sl_fail_memory(err);
	reader->images.sysroot = reader->sysroot;
	reader->images.inputs.copies = true;
	reader->input.read.images = &reader->images;
	SL_TRY(sl_capture_open(path, &reader->input.read, &reader->capture, err));
	return sl_inputs_check(&reader->images.inputs, err);
}

static enum sl_status open_reader(const char *path, struct sl_file bytes,
				  const struct sl_reader_options *options,
				  struct sl_reader **reader, struct sl_error *err)
{
	struct sl_reader *fresh = calloc(1, sizeof(*fresh));
	enum sl_status status;
	locale_t callers;

	if (!fresh)
		return sl_fail_memory(err);
	fresh->input.read.bytes = bytes;
	callers = sl_locale_enter();
	status = open_capture(fresh, path, options, err);
	sl_locale_leave(callers);
	if (status == SL_OK)
		*reader = fresh;
	else
		sl_reader_close(fresh);
	return status;
}

enum sl_status sl_reader_open(const char *path, const struct sl_reader_options *options,
			      struct sl_reader **reader, struct sl_error *err)
{
	return open_reader(path, (struct sl_file){ 0 }, options, reader, err);
}

/* Like one from standard input, such a capture has no folder in which to look for programs. */
enum sl_status sl_reader_open_memory(const void *bytes, size_t size,
				     const struct sl_reader_options *options,
				     struct sl_reader **reader, struct sl_error *err)
{
	if (!size)
		return sl_fail(err, SL_E_FORMAT, "the capture is empty; record it again");
	return open_reader("-", (struct sl_file){ .data = bytes, .size = size }, options, reader,
			   err);
}

void sl_reader_close(struct sl_reader *reader)
{
	if (!reader)
		return;
	sl_attribution_free(&reader->attribution);
	sl_capture_close(reader->capture);
	sl_images_free(&reader->images);
	free(reader->sysroot);
	free(reader);
}

static const struct sl_reader_walk_options *walk_of(void *attribution)
{
	return &SL_CONTAINER_OF(attribution, struct sl_reader, attribution)->walk;
}

static enum sl_status pass_ranges(void *attribution, uint32_t stream, const struct sl_range *ranges,
				  size_t count)
{
	const struct sl_reader_walk_options *walk = walk_of(attribution);

	return walk->on_ranges(walk->user, stream, ranges, count);
}

static enum sl_status pass_event(void *attribution, const struct sl_trace_event *event)
{
	const struct sl_reader_walk_options *walk = walk_of(attribution);

	return walk->on_event(walk->user, event);
}

enum sl_status sl_reader_walk(struct sl_reader *reader,
			      const struct sl_reader_walk_options *options, struct sl_error *err)
{
	struct sl_decoder_options decoding = { 0 };
	enum sl_status status;

	SL_TRY(sl_sized_import(&reader->walk, sizeof(reader->walk), options, err));
	sl_attribution_free(&reader->attribution);
	reader->attribution =
		(struct sl_attribution){ .capture = reader->capture, .input = &reader->input };
	if (!reader->capture->pieces.count)
		return sl_fail(err, SL_E_NOT_FOUND,
			       "%s holds no CoreSight trace; record one with 'sightline trace'",
			       reader->capture->path);
	decoding.on_ranges = reader->walk.on_ranges ? pass_ranges : NULL;
	decoding.on_event = reader->walk.on_event ? pass_event : NULL;
	decoding.ignored_events = reader->walk.ignored_events;
	status = sl_attribution_decode(&reader->attribution, decoding, NULL, err);
	SL_TRY(sl_inputs_check(&reader->images.inputs, err));
	SL_TRY(status);
	return sl_images_check(&reader->images, err); /* sl_reader_function() could not say so. */
}

const struct sl_trace_account *sl_reader_account(struct sl_reader *reader)
{
	struct sl_decoder *decoder = reader->attribution.decoder;

	return decoder ? sl_decoder_account(decoder) : NULL;
}

int sl_reader_cpu(const struct sl_reader *reader, uint32_t stream)
{
	return stream < reader->capture->tracers.count ? reader->capture->tracers.items[stream].cpu
						       : SL_NO_CPU;
}

static struct sl_image *image_of(struct sl_reader *reader, const struct sl_range *range)
{
	return reader->images.all.items[((const struct sl_image *)range->region->image)->index];
}

const char *sl_reader_image(struct sl_reader *reader, const struct sl_range *range)
{
	return image_of(reader, range)->is.path;
}

const char *sl_reader_function(struct sl_reader *reader, const struct sl_range *range)
{
	struct sl_image *image = image_of(reader, range);
	const struct sl_symbol *function;

	if (sl_image_load_symbols(image, NULL) != SL_OK)
		return NULL;
	function = sl_symbols_at(&image->symbols, sl_range_offset(range));
	return function ? function->name : NULL;
}
