/* Device trees, and the hardware that is built from them. */
#include "fuzz.h"
#include "soc/soc.h"

enum sl_status fuzz_tree(struct trial *trial)
{
	struct sl_platform platform;
	struct sl_soc *soc = NULL;
	enum sl_status status;

	SL_TRY(sl_platform_parse(trial->input.data, trial->input.size, &platform, &trial->err));
	trial->found = platform.cpus.count;
	status = sl_soc_new(&platform, &soc, &trial->err);
	sl_soc_free(soc);
	sl_platform_free(&platform);
	return status;
}
