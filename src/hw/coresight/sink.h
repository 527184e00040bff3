/* What the ETB10 and the TMC share: starting, flushing and stopping, and a ring of RAM. */
#ifndef SL_HW_CORESIGHT_SINK_H
#define SL_HW_CORESIGHT_SINK_H

#include "hw/coresight/formatter.h"

enum sl_sink_word {
	SL_WORD_RSZ = SL_COMPONENT_WORDS,
	SL_WORD_STS,
	SL_WORD_TRG,
	SL_WORD_CTL,
	SL_WORD_FFCR,
	SL_SINK_WORDS
};

/* The first member of its device. */
struct sl_sink_model {
	struct sl_component component;
	struct sl_formatter formatter;
	bool running;
	bool flushing; /* A flush takes no time, unless it is stuck. */
	bool unseen;   /* Since it last started, no read has shown the driver that it is ready. */

	uint8_t *ram;
	size_t size;
	size_t read, write; /* Offsets. */
};

/* Has TRG, FFSR and FFCR. */
extern const struct sl_model_type sl_sink_type;

/* Whether @reg sets a capture up, as opposed to starting or stopping it. */
static inline bool sl_sink_is_programmed_by(const struct sl_reg *reg)
{
	return reg->index < SL_SINK_FFSR && reg->index != SL_SINK_CTL;
}

/* For a read hook. Hardware knows its own RAM, so real trees do not say: hence @usual. */
enum sl_status sl_sink_read_ram_size(struct sl_device *device, size_t usual, struct sl_error *err);
/* As sl_component_new(), with @ram_size bytes of RAM that the formatter stores to. */
void *sl_sink_model_new(size_t size, const struct sl_model_type *type, size_t state_offset,
			const struct sl_device *device, size_t ram_size);
void sl_sink_model_start(struct sl_sink_model *sink);
/* Whether it has stopped, and all of its trace can be read. */
bool sl_sink_model_is_ready(const struct sl_sink_model *sink);
/* The was_read hook of the register that says so. */
void sl_sink_model_show_ready(struct sl_model *model, unsigned int n);
/* Flushes the formatter, if it is running. */
void sl_sink_model_stop(struct sl_sink_model *sink);
void sl_sink_model_receive(struct sl_component *component, unsigned int port,
			   struct sl_burst burst);

#endif
