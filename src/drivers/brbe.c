#include "drivers/brbe.h"

#define PRIVILEGE_USER 1U /* Older headers have no name for it. */

#define UNSUPPORTED                                                                          \
	(PERF_SAMPLE_BRANCH_ABORT_TX | PERF_SAMPLE_BRANCH_IN_TX | PERF_SAMPLE_BRANCH_NO_TX | \
	 PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_COUNTERS)

static uint64_t get(struct sl_bus *bus, int cpu, unsigned int number)
{
	return sl_read64(bus, sl_sysreg_address(cpu, number));
}

static void put(struct sl_bus *bus, int cpu, unsigned int number, uint64_t value)
{
	sl_write64(bus, sl_sysreg_address(cpu, number), value);
}

unsigned int sl_brbe_size(struct sl_bus *bus, int cpu)
{
	return (unsigned int)SL_GET(SL_BRBIDR0_RECORDS, get(bus, cpu, SL_BRBIDR0));
}

static uint64_t filter_of(uint64_t wanted)
{
	static const struct {
		uint64_t wanted, filter;
	} kinds[] = {
		{ PERF_SAMPLE_BRANCH_ANY, SL_BRBFCR_TYPES },
		{ PERF_SAMPLE_BRANCH_ANY_CALL, SL_BRBFCR_DIRECT_CALL | SL_BRBFCR_INDIRECT_CALL },
		{ PERF_SAMPLE_BRANCH_ANY_RETURN, SL_BRBFCR_RETURN },
		{ PERF_SAMPLE_BRANCH_IND_CALL, SL_BRBFCR_INDIRECT_CALL },
		{ PERF_SAMPLE_BRANCH_CALL, SL_BRBFCR_DIRECT_CALL },
		{ PERF_SAMPLE_BRANCH_COND, SL_BRBFCR_CONDITIONAL },
		{ PERF_SAMPLE_BRANCH_IND_JUMP, SL_BRBFCR_INDIRECT },
	};
	uint64_t filter = 0;

	for (size_t i = 0; i < SL_COUNT(kinds); i++)
		filter |= wanted & kinds[i].wanted ? kinds[i].filter : 0;
	return filter;
}

/* A filter that names no level has the event's. */
static uint64_t levels_of(const struct sl_perf_attr *attr)
{
	const uint64_t wanted = attr->branch_sample_type;

	if (!(wanted & PERF_SAMPLE_BRANCH_PLM_ALL))
		return (attr->exclude_user ? 0 : SL_BRBCR_EL0) |
		       (attr->exclude_kernel ? 0 : SL_BRBCR_EL1);
	return (wanted & PERF_SAMPLE_BRANCH_USER ? SL_BRBCR_EL0 : 0) |
	       (wanted & PERF_SAMPLE_BRANCH_KERNEL ? SL_BRBCR_EL1 : 0);
}

enum sl_status sl_brbe_configure(const struct sl_perf_attr *attr, bool untimed,
				 struct sl_brbe_config *config, struct sl_error *err)
{
	const uint64_t wanted = attr->branch_sample_type;

	*config = (struct sl_brbe_config){ SL_BRBCR_FREEZE | levels_of(attr), filter_of(wanted) };
	if (wanted & UNSUPPORTED || !config->filter)
		return sl_refuse(
			err, EOPNOTSUPP,
			"BRBE knows no transactions, call stacks or counters; choose among "
			"any, any_call, any_ret, call, ind_call, ind_jmp and cond");
	if (attr->exclude_host)
		return sl_refuse(err, EOPNOTSUPP, "BRBE records no guests; drop the G modifier");
	if (!untimed && !(wanted & PERF_SAMPLE_BRANCH_NO_CYCLES))
		config->control |= SL_BRBCR_CYCLES;
	if (!untimed && !(wanted & PERF_SAMPLE_BRANCH_NO_FLAGS))
		config->control |= SL_BRBCR_MISPREDICTIONS;
	return SL_OK;
}

void sl_brbe_restart(struct sl_bus *bus, int cpu, struct sl_brbe_config config)
{
	put(bus, cpu, SL_BRB_IALL, 0);
	put(bus, cpu, SL_BRBCR, config.control);
	put(bus, cpu, SL_BRBFCR, config.filter);
}

/* Another event may have had more recorded than this one asked for. */
static bool is_wanted(struct sl_brbe_config config, uint64_t info)
{
	return config.filter & sl_brbe_filter_of(SL_GET(SL_BRBINF_TYPE, info)) &&
	       config.control & (info & SL_BRBINF_EL ? SL_BRBCR_EL1 : SL_BRBCR_EL0);
}

/* To perf, 0 cycles are unknown ones, so a branch that retired beside the one before gets 1. */
static uint64_t flags_of(struct sl_brbe_config config, uint64_t info)
{
	static const uint8_t types[SL_BRBE_TYPES] = {
		[SL_BRBE_DIRECT] = PERF_BR_UNCOND,    [SL_BRBE_INDIRECT] = PERF_BR_IND,
		[SL_BRBE_DIRECT_CALL] = PERF_BR_CALL, [SL_BRBE_INDIRECT_CALL] = PERF_BR_IND_CALL,
		[SL_BRBE_RETURN] = PERF_BR_RET,	      [SL_BRBE_CONDITIONAL] = PERF_BR_COND,
	};
	uint64_t flags = SL_FIELD(SL_BRANCH_TYPE, types[SL_GET(SL_BRBINF_TYPE, info)]) |
			 SL_FIELD(SL_BRANCH_PRIVILEGE, PRIVILEGE_USER + SL_GET(SL_BRBINF_EL, info));

	if (config.control & SL_BRBCR_MISPREDICTIONS)
		flags |= info & SL_BRBINF_MISPREDICTED ? SL_BRANCH_MISPREDICTED
						       : SL_BRANCH_PREDICTED;
	if (config.control & SL_BRBCR_CYCLES && !(info & SL_BRBINF_CYCLES_UNKNOWN))
		flags |= SL_FIELD(SL_BRANCH_CYCLES,
				  SL_MAX(SL_MIN(sl_brbe_cycles(info), UINT16_MAX), 1));
	return flags;
}

uint32_t sl_brbe_read(struct sl_bus *bus, int cpu, struct sl_brbe_config config,
		      struct sl_branch_entry entries[SL_BRBE_MOST_RECORDS])
{
	const uint64_t filter = get(bus, cpu, SL_BRBFCR) & ~SL_BRBFCR_BANK;
	uint32_t count = 0;

	for (unsigned int index = 0; index < SL_BRBE_MOST_RECORDS; index++) {
		const unsigned int n = index % SL_BRBE_BANK;
		uint64_t info;

		if (!n)
			put(bus, cpu, SL_BRBFCR,
			    filter | SL_FIELD(SL_BRBFCR_BANK, index / SL_BRBE_BANK));
		info = get(bus, cpu, SL_BRBINF(n));
		if (!(info & SL_BRBINF_VALID))
			break;
		if (is_wanted(config, info))
			entries[count++] = (struct sl_branch_entry){ get(bus, cpu, SL_BRBSRC(n)),
								     get(bus, cpu, SL_BRBTGT(n)),
								     flags_of(config, info) };
	}
	return count;
}
