/* A list of strings, which it owns. */
#ifndef SL_BASE_NAMES_H
#define SL_BASE_NAMES_H

#include "base/vec.h"

typedef SL_VEC(char *) sl_names;

static inline void sl_names_free(sl_names *names)
{
	SL_VEC_EACH(name, names)
		free(*name);
	sl_vec_free(names);
}

#endif
