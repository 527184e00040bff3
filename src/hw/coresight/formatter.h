/* A sink's formatter: interleaves the bytes of several sources in 16-byte frames. */
#ifndef SL_HW_CORESIGHT_FORMATTER_H
#define SL_HW_CORESIGHT_FORMATTER_H

#include "hw/coresight/component.h"

/* All zeroes, with a store function, is a formatter that has just been started. */
struct sl_formatter {
	/* Takes whole frames. */
	void (*store)(struct sl_formatter *formatter, const uint8_t *frames, size_t size);

	/* The frame being filled. Bit 0 of each even byte is still in place. */
	uint8_t bytes[SL_FRAME_SIZE];
	uint8_t is_id[SL_FRAME_SIZE];
	unsigned int fill;
	unsigned int id;
	unsigned int frames_to_repeat; /* Until the ID is given again. */
};

void sl_formatter_add(struct sl_formatter *formatter, struct sl_burst burst);
/* Pads the last frame and stores it. The next starts with an ID. */
void sl_formatter_flush(struct sl_formatter *formatter);

#endif
