#include "soc/inject.h"

static bool inject_into(const struct sl_window *window, enum sl_injected_fault fault,
			const char *device)
{
	return (!device || !strcmp(window->name, device)) && sl_model_inject(window->model, fault);
}

static bool inject(struct sl_interconnect *bus, enum sl_injected_fault fault, const char *device)
{
	bool found = false;

	SL_MAP_EACH(block, &bus->blocks)
		found |= inject_into(block->pointer, fault, device);
	SL_VEC_EACH(windows, &bus->sysregs)
		SL_VEC_EACH(window, windows)
			found |= inject_into(window, fault, device);
	return found;
}

static enum sl_status inject_one(struct sl_interconnect *bus, char *device, struct sl_error *err)
{
	static const char *const owners[SL_INJECTED_FAULTS] = {
		[SL_INJECT_STUCK_FLUSH] = "ETB, ETF or ETR",
		[SL_INJECT_STUCK_READY] = "ETB, ETF or ETR",
		[SL_INJECT_MEMORY_ERROR] = "ETR",
		[SL_INJECT_OVERFLOW] = "tracer",
		[SL_INJECT_FOREIGN_CLAIM] = "device with claim tags",
	};
	const char *name = strsep(&device, ":");

	for (enum sl_injected_fault fault = 0; fault < SL_INJECTED_FAULTS; fault++) {
		if (strcmp(name, sl_injected_faults[fault]) != 0)
			continue;
		if (inject(bus, fault, device))
			return SL_OK;
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"the board has no %s%s%s for the fault %s; 'sightline doctor --board BOARD' shows its devices",
			owners[fault], device ? " called " : "", device ? device : "", name);
	}
	return sl_fail(err, SL_E_INVALID, "there is no fault '%s'; use " SL_INJECTED_FAULT_NAMES,
		       name);
}

enum sl_status sl_inject_faults(struct sl_interconnect *bus, const char *faults,
				struct sl_error *err)
{
	char *copy = strdup(faults), *rest = copy;
	enum sl_status status = copy ? SL_OK : sl_fail_memory(err);

	while (status == SL_OK && rest)
		status = inject_one(bus, strsep(&rest, ","), err);
	free(copy);
	return status;
}
