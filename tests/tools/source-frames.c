/*
 * source-frames FILE [DEBUG-FILE]: prints the inline stack of every row of the line table, in the
 * form of "addr2line -a -f -i", for that tool to judge.
 */
#include <inttypes.h>
#include <stdio.h>

#include "image/source.h"

static enum sl_status print_row(void *dwarf, const struct sl_line_row *row)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	size_t depth = row->size ? sl_dwarf_frames(dwarf, row->address, frames) : 0;

	if (depth)
		printf("0x%016" PRIx64 "\n", row->address);
	for (const struct sl_source_frame *frame = frames; frame < frames + depth; frame++) {
		printf("%s\n%s:%u", frame->function.name ? frame->function.linkage_name : "??",
		       frame->at.file ? frame->at.file : "??", frame->at.line);
		if (frame == frames && frame->at.discriminator)
			printf(" (discriminator %u)", frame->at.discriminator);
		putchar('\n');
	}
	return SL_OK;
}

int main(int argc, char **argv)
{
	struct sl_images images = { 0 };
	struct sl_image *image =
		argc < 2 ? NULL
			 : sl_images_get(&images, &(struct sl_image_identity){ .path = argv[1] });
	struct sl_dwarf *dwarf = NULL;
	struct sl_error err = { .message = "usage: source-frames FILE [DEBUG-FILE]" };
	bool failed =
		!image ||
		(argc > 2 && sl_images_map(&images, argv[2], &image->parts[SL_PART_DEBUG], &err)) ||
		sl_image_dwarf(image, &dwarf, &err) ||
		sl_dwarf_walk(dwarf,
			      &(struct sl_dwarf_visitor){ .row = print_row, .context = dwarf },
			      &err);

	if (failed)
		fprintf(stderr, "%s\n", err.message);
	sl_images_free(&images);
	return failed;
}
