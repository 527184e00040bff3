#include "timing/predictor.h"

#include <stdlib.h>

enum sl_status sl_predictor_init(struct sl_predictor *predictor,
				 const struct sl_predictor_geometry *geometry, struct sl_error *err)
{
	*predictor = (struct sl_predictor){
		.counters = calloc(geometry->counters, sizeof(*predictor->counters)),
		.targets = calloc(geometry->targets, sizeof(*predictor->targets)),
		.returns = calloc(geometry->returns, sizeof(*predictor->returns)),
		.counter_mask = geometry->counters - 1,
		.target_mask = geometry->targets - 1,
		.return_mask = geometry->returns - 1,
		.history_mask = SL_BIT(geometry->history) - 1,
	};
	if (predictor->counters && predictor->targets && predictor->returns)
		return SL_OK;
	sl_predictor_release(predictor);
	return sl_fail_memory(err);
}

void sl_predictor_release(struct sl_predictor *predictor)
{
	free(predictor->counters);
	free(predictor->targets);
	free(predictor->returns);
	*predictor = (struct sl_predictor){ 0 };
}
