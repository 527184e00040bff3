/* SPE's packets in words. */
#include <inttypes.h>

#include "arch/spe.h"

static const char *const names[SL_SPE_KINDS] = {
	[SL_SPE_BAD] = "bad",
	[SL_SPE_PC] = "pc",
	[SL_SPE_TARGET] = "target",
	[SL_SPE_ADDRESS] = "address",
	[SL_SPE_PHYSICAL_ADDRESS] = "physical_address",
	[SL_SPE_PREVIOUS_TARGET] = "previous_target",
	[SL_SPE_TOTAL_LATENCY] = "total_latency",
	[SL_SPE_ISSUE_LATENCY] = "issue_latency",
	[SL_SPE_TRANSLATION_LATENCY] = "translation_latency",
	[SL_SPE_CONTEXT_EL1] = "context_el1",
	[SL_SPE_CONTEXT_EL2] = "context_el2",
	[SL_SPE_EVENTS] = "events",
	[SL_SPE_SOURCE] = "source",
	[SL_SPE_OTHER_OPERATION] = "operation",
	[SL_SPE_LOAD_OR_STORE] = "load",
	[SL_SPE_BRANCH] = "branch",
	[SL_SPE_TIMESTAMP] = "timestamp",
	[SL_SPE_END] = "end",
	[SL_SPE_PADDING] = "padding",
	[SL_SPE_UNKNOWN] = "unknown",
};

static void add_events(struct sl_buffer *line, uint64_t events)
{
	static const char *const known[64] = {
		[0] = "exception",	   [1] = "retired",
		[2] = "l1d-access",	   [3] = "l1d-miss",
		[4] = "tlb-access",	   [5] = "tlb-miss",
		[6] = "not-taken",	   [7] = "branch-miss",
		[8] = "llc-access",	   [9] = "llc-miss",
		[10] = "remote-access",	   [11] = "misaligned",
		[16] = "transaction",	   [17] = "partial-predicate",
		[18] = "empty-predicate",  [19] = "l2-access",
		[20] = "l2-miss",	   [21] = "modified",
		[22] = "recently-fetched", [23] = "snooped",
		[24] = "streaming-sve",	   [25] = "sme",
	};
	char separator = '=';

	SL_BITS_EACH(bit, events) {
		if (known[bit])
			sl_buffer_printf(line, "%c%s", separator, known[bit]);
		else
			sl_buffer_printf(line, "%c%u", separator, bit);
		separator = ',';
	}
	if (!events)
		sl_buffer_printf(line, "=none");
}

void sl_spe_describe(struct sl_buffer *line, enum sl_spe_kind kind, uint64_t value)
{
	const bool stores = kind == SL_SPE_LOAD_OR_STORE && value & SL_SPE_STORE;

	sl_buffer_printf(line, "%s", stores ? "store" : names[kind]);
	switch (kind) {
	case SL_SPE_BAD:
	case SL_SPE_END:
	case SL_SPE_PADDING:
		break;
	case SL_SPE_PC:
	case SL_SPE_TARGET:
	case SL_SPE_PREVIOUS_TARGET:
		sl_buffer_printf(line, "=0x%" PRIx64 ",el%" PRIu64 "%s",
				 sl_spe_virtual_address(value), SL_GET(SL_SPE_EL, value),
				 value & SL_SPE_NON_SECURE ? "" : ",secure");
		break;
	case SL_SPE_PHYSICAL_ADDRESS:
		sl_buffer_printf(line, "=0x%" PRIx64, value & SL_SPE_ADDRESS_BITS);
		break;
	case SL_SPE_EVENTS:
		add_events(line, value);
		break;
	case SL_SPE_TOTAL_LATENCY:
	case SL_SPE_ISSUE_LATENCY:
	case SL_SPE_TRANSLATION_LATENCY:
	case SL_SPE_SOURCE:
	case SL_SPE_TIMESTAMP:
		sl_buffer_printf(line, "=%" PRIu64, value);
		break;
	default:
		sl_buffer_printf(line, "=0x%" PRIx64, value);
	}
}
