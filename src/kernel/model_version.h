/*
 * What tells one model of a board from another: a digest of the sources that it was built from, of
 * its device tree, and of the user's own core.
 */
#ifndef SL_KERNEL_MODEL_VERSION_H
#define SL_KERNEL_MODEL_VERSION_H

#include "arch/platform.h"

struct sl_model_version {
	char text[13];
};

/* @core is what the user chose in place of the board's cores, or NULL. */
enum sl_status sl_model_version_of(const struct sl_platform *platform, const char *core,
				   struct sl_model_version *version, struct sl_error *err);

#endif
