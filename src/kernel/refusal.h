/* Linux refuses with a bare errno. These put it into words, and keep it in err->errnum. */
#ifndef SL_KERNEL_REFUSAL_H
#define SL_KERNEL_REFUSAL_H

#include "kernel/kernel.h"

void sl_explain_open(struct sl_kernel *kernel, const struct sl_perf_attr *attr, pid_t pid, int cpu,
		     int errnum, struct sl_error *err);
void sl_explain_map(size_t size, bool is_aux, int errnum, struct sl_error *err);

#endif
