/* Decoding trace that is still in its file, and not where its pieces point: see base/inputs.h. */
#ifndef SL_DECODE_FETCH_H
#define SL_DECODE_FETCH_H

#include <sightline/decode.h>

#include "base/inputs.h"

/* For pieces that may lie in holes of @inputs. Why one could not be read is put in @failure. */
enum sl_status sl_decoder_fetch_from(struct sl_decoder *decoder, const struct sl_inputs *inputs,
				     struct sl_error *failure, struct sl_error *err);

#endif
