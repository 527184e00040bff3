#include "scene.h"

#include <stdarg.h>
#include <stdio.h>

#include "arch/coresight.h"
#include "base/map.h"

void die(const char *format, ...)
{
	va_list values;

	va_start(values, format);
	vfprintf(stderr, format, values);
	va_end(values);
	fputc('\n', stderr);
	_Exit(1);
}

uint64_t draw(uint64_t *seed, uint64_t bound)
{
	*seed += UINT64_C(0x9e3779b97f4a7c15);
	return sl_hash(sl_hash(*seed)) % bound;
}

void scene_free(struct scene *scene)
{
	for (size_t i = 0; i < scene->image_count; i++)
		sl_buffer_free(&scene->images[i].code);
	SL_VEC_EACH(fragment, &scene->fragments) {
		sl_buffer_free(&fragment->frames);
		sl_buffer_free(&fragment->raw);
	}
	sl_vec_free(&scene->fragments);
	sl_vec_free(&scene->labels);
	sl_vec_free(&scene->unframed);
}

/* A space is a process in its upper half, and the time of its last change in the lower. */
static void find_space(void *user, const struct sl_trace_context *context,
		       struct sl_code_space *space)
{
	const struct scene *scene = *(const struct scene **)user;

	for (const struct image *image = scene->images; image < scene->images + scene->image_count;
	     image++) {
		if (image->since <= context->time)
			space->from = SL_MAX(space->from, image->since);
		else
			space->until = SL_MIN(space->until, image->since - 1);
	}
	space->id = (uint64_t)(context->has_id ? context->id : context->vmid) << 32 | space->from;
}

static void find_code(void *user, uint64_t space, uint64_t address, struct sl_code_region *region)
{
	const struct scene *scene = *(const struct scene **)user;

	for (const struct image *image = scene->images; image < scene->images + scene->image_count;
	     image++) {
		if (address - image->address >= image->code.size ||
		    image->since > (uint32_t)space ||
		    (image->process && image->process != space >> 32))
			continue;
		*region = (struct sl_code_region){
			.address = image->address,
			.size = image->code.size,
			.bytes = image->missing ? NULL : (const uint8_t *)image->code.data,
			.image = image,
		};
	}
}

struct sl_decoder_options scene_options(const struct scene **user)
{
	return (struct sl_decoder_options){ .size = sizeof(struct sl_decoder_options),
					    .sources = (*user)->sources,
					    .source_count = (*user)->source_count,
					    .source_size = sizeof(struct sl_trace_source),
					    .user = user,
					    .find_space = find_space,
					    .find_code = find_code };
}

struct sl_trace_source *scene_add_source(struct scene *scene, enum sl_protocol protocol)
{
	if (scene->source_count == MAX_STREAMS)
		die("too many tracers");
	scene->sources[scene->source_count] = (struct sl_trace_source){
		.protocol = protocol,
		.trace_id = sl_legacy_trace_id((int)scene->source_count),
		.idr0 = SL_TRCIDR0_COMMOPT | SL_FIELD(SL_TRCIDR0_TSSIZE, 8),
		.idr1 = SL_FIELD(SL_TRCIDR1_MAJOR, 4) | SL_FIELD(SL_TRCIDR1_MINOR, 4),
		.idr2 = SL_FIELD(SL_TRCIDR2_IASIZE, 8) | SL_FIELD(SL_TRCIDR2_CIDSIZE, 4) |
			SL_FIELD(SL_TRCIDR2_VMIDSIZE, 4),
		.devarch = SL_TRCDEVARCH_ETE,
	};
	scene->needs_frames |= scene->source_count > 0;
	return &scene->sources[scene->source_count++];
}

void scene_start_fragment(struct scene *scene, bool after_loss)
{
	if (scene->fragments.count)
		scene_flush(scene);
	if (!sl_vec_push(&scene->fragments, (struct fragment){ .after_loss = after_loss }))
		die("out of memory");
}

void scene_add_bytes(struct scene *scene, size_t stream, const void *bytes, size_t size)
{
	if (!stream)
		sl_buffer_add(&sl_vec_last(&scene->fragments)->raw, bytes, size);
	for (size_t i = 0; i < size; i++) {
		struct tagged_byte byte = { (uint8_t)scene->sources[stream].trace_id,
					    ((const uint8_t *)bytes)[i] };

		if (!sl_vec_push(&scene->unframed, byte))
			die("out of memory");
	}
}

static struct tagged_byte waiting(const struct scene *scene, size_t at)
{
	return at < scene->unframed.count ? scene->unframed.items[at] : (struct tagged_byte){ 0 };
}

/* Fills two bytes of a frame, or the one before its flags. Returns how much data went in. */
static size_t fill_pair(struct scene *scene, size_t at, uint8_t *frame, unsigned int pair)
{
	struct tagged_byte first = waiting(scene, at), second = waiting(scene, at + 1);
	bool whole = 2 * pair + 1 < SL_FRAME_DATA;
	bool changes_now = first.id != scene->frame_id;
	bool changes_next = !changes_now && whole && second.id != first.id;

	if (changes_now || changes_next) {
		scene->frame_id = changes_now ? first.id : second.id;
		frame[2 * pair] = (uint8_t)(scene->frame_id << 1 | 1);
		frame[SL_FRAME_DATA] |= (uint8_t)(changes_next << pair);
		second = first;
	} else {
		frame[2 * pair] = first.value & 0xfe;
		frame[SL_FRAME_DATA] |= (uint8_t)((first.value & 1) << pair);
	}
	if (whole)
		frame[2 * pair + 1] = second.value;
	return (size_t)whole + !(changes_now || changes_next);
}

struct sl_buffer *scene_flush(struct scene *scene)
{
	struct sl_buffer *frames = &sl_vec_last(&scene->fragments)->frames;

	scene->frame_id = UINT8_MAX;
	for (size_t at = 0; at < scene->unframed.count;) {
		uint8_t frame[SL_FRAME_SIZE] = { 0 };

		/* Real formatters repeat the ID too. */
		if (frames->size / SL_FRAME_SIZE % 5 == 4)
			scene->frame_id = UINT8_MAX;
		for (unsigned int pair = 0; pair < SL_FRAME_SIZE / 2; pair++)
			at += fill_pair(scene, at, frame, pair);
		sl_buffer_add(frames, frame, sizeof(frame));
	}
	scene->unframed.count = 0;
	return frames;
}
