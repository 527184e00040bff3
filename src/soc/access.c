/* An access to a register, as text. */
#include <inttypes.h>

#include "soc/interconnect.h"

unsigned int sl_bus_access_offset(const struct sl_bus_access *access)
{
	return access->address & SL_SYSREG_WINDOW ? access->address & SL_SYSREG_NUMBER
						  : access->address % SL_WINDOW_SIZE;
}

void sl_bus_access_log(const struct sl_bus_access *access, FILE *log)
{
	fprintf(log, "%s %s 0x%03x %s 0x%" PRIx64, access->device ? access->device : "-",
		access->is_write ? "write" : "read", sl_bus_access_offset(access),
		access->reg ? access->reg : "-", access->value);
}

void sl_bus_access_explain(const struct sl_bus_access *access, struct sl_buffer *text)
{
	const struct sl_rule_text *rule = &sl_rules[access->breach];

	sl_buffer_printf(text, "%s: it ", rule->name);
	if (access->is_write)
		sl_buffer_printf(text, "wrote 0x%" PRIx64 " to ", access->value);
	else
		sl_buffer_printf(text, "read ");
	if (access->reg)
		sl_buffer_printf(text, "%s", access->reg);
	else
		sl_buffer_printf(text, "offset 0x%03x", sl_bus_access_offset(access));
	sl_buffer_printf(text, " of %s %s", access->device, rule->circumstance);
}
