#include "lines.h"

void lines_update(struct lines *lines, const struct sl_soc *soc, const struct internals *internals)
{
	struct sl_wired_line line;

	if (!lines->raised && !sl_soc_lines_raised(soc))
		return;
	for (size_t i = 0; i < SL_COUNT(lines->levels) && sl_soc_line(soc, i, &line); i++)
		if (line.level != lines->levels[i]) {
			lines->levels[i] = line.level;
			internals->set_line(line.number, line.cpu, line.level);
		}
	lines->raised = sl_soc_lines_raised(soc);
}
