#include "capture/registers.h"

#include <strings.h>

#include "arch/etm4.h"
#include "base/bytes.h"

#define ETMIDR_MAJOR	 SL_BITS(11, 8)
#define ETMIDR_MAJOR_PTM 3
#define ETMCR_CYCLES	 SL_BIT(12)
#define ETMCR_CONTEXT_ID SL_BITS(15, 14)

#define FIELD(name) offsetof(struct sl_trace_source, name)

static const struct named_register {
	const char *name;
	size_t field;
	bool is_etm3;
} registers[] = {
	{ "TRCCONFIGR", FIELD(config), false },	  { "TRCTRACEIDR", FIELD(trace_id), false },
	{ "TRCIDR0", FIELD(idr0), false },	  { "TRCIDR1", FIELD(idr1), false },
	{ "TRCIDR2", FIELD(idr2), false },	  { "TRCIDR8", FIELD(idr8), false },
	{ "TRCDEVARCH", FIELD(devarch), false },  { "ETMCR", FIELD(config), true },
	{ "ETMTRACEIDR", FIELD(trace_id), true }, { "ETMCCER", FIELD(idr0), true },
	{ "ETMIDR", FIELD(idr1), true },
};

static bool is_etm3(const struct sl_trace_source *source)
{
	return source->protocol == SL_PROTOCOL_ETM3 || source->protocol == SL_PROTOCOL_PTM;
}

uint32_t *sl_source_register(struct sl_trace_source *source, const char *name)
{
	for (size_t i = 0; i < SL_COUNT(registers); i++)
		if (registers[i].is_etm3 == is_etm3(source) &&
		    strcasecmp(name, registers[i].name) == 0)
			return (uint32_t *)(void *)((char *)source + registers[i].field);
	return NULL;
}

const char *sl_source_register_at(const struct sl_trace_source *source, size_t index,
				  uint32_t *value)
{
	for (size_t i = 0; i < SL_COUNT(registers); i++) {
		if (registers[i].is_etm3 == is_etm3(source) && index-- == 0) {
			*value = sl_load32((const char *)source + registers[i].field);
			return registers[i].name;
		}
	}
	return NULL;
}

enum sl_protocol sl_etm3_protocol(uint32_t etmidr)
{
	return SL_GET(ETMIDR_MAJOR, etmidr) == ETMIDR_MAJOR_PTM ? SL_PROTOCOL_PTM
								: SL_PROTOCOL_ETM3;
}

void sl_settle_protocol(struct sl_trace_source *source)
{
	/* All ones in TRCIDR1 mean that the version is in TRCDEVARCH. */
	bool looks_like_ete = source->devarch
				      ? SL_GET(SL_TRCDEVARCH_MAJOR, source->devarch) ==
						SL_GET(SL_TRCDEVARCH_MAJOR, SL_TRCDEVARCH_ETE)
				      : (source->idr1 & SL_TRCIDR1_MAJOR) == SL_TRCIDR1_MAJOR;

	if (source->protocol == SL_PROTOCOL_ETM4 && looks_like_ete)
		source->protocol = SL_PROTOCOL_ETE;
	if (source->protocol == SL_PROTOCOL_ETE && !source->devarch)
		source->devarch = SL_TRCDEVARCH_ETE;
}

bool sl_thread_id_is_vmid(const struct sl_trace_source *source)
{
	return !is_etm3(source) && source->config & (SL_TRCCONFIGR_VMID | SL_TRCCONFIGR_VMIDOPT);
}

bool sl_traces_thread_id(const struct sl_trace_source *source)
{
	if (is_etm3(source))
		return source->config & ETMCR_CONTEXT_ID;
	return sl_thread_id_is_vmid(source) || source->config & SL_TRCCONFIGR_CID;
}

bool sl_traces_time(const struct sl_trace_source *source)
{
	return source->protocol > SL_PROTOCOL_ETE || source->config & SL_TRCCONFIGR_TS;
}

bool sl_traces_cycles(const struct sl_trace_source *source)
{
	if (source->protocol == SL_PROTOCOL_NO_FLOW)
		return false;
	return source->config &
	       (source->protocol > SL_PROTOCOL_ETE ? ETMCR_CYCLES : SL_TRCCONFIGR_CCI);
}
