/* Says what became of an instruction in SPE's terms, as Arm's own cores do. */
#include "hw/spe.h"

static uint64_t instruction_address(uint64_t address, unsigned int level)
{
	return (address & SL_SPE_ADDRESS_BITS) | SL_FIELD(SL_SPE_EL, level) | SL_SPE_NON_SECURE;
}

static void put_latency(struct sl_spe_record *record, enum sl_spe_kind kind, uint64_t cycles)
{
	sl_spe_put(record, kind, SL_MIN(cycles, UINT16_MAX));
}

static void describe_branch(struct sl_spe_record *record, const struct sl_picked *picked,
			    uint32_t class, unsigned int level)
{
	const bool is_conditional = class & SL_A64_CONDITIONAL;

	sl_spe_put(record, SL_SPE_BRANCH,
		   (is_conditional ? SL_SPE_CONDITIONAL : 0) |
			   (class & SL_A64_INDIRECT ? SL_SPE_INDIRECT : 0));
	sl_spe_put(record, SL_SPE_TARGET, instruction_address(picked->next, level));
	if (is_conditional && picked->next == picked->address + SL_A64_SIZE)
		record->values[SL_SPE_EVENTS] |= SL_SPE_NOT_TAKEN;
	if (picked->mispredicted)
		record->values[SL_SPE_EVENTS] |= SL_SPE_MISPREDICTED;
}

static uint64_t class_of_access(const struct sl_picked *picked)
{
	const unsigned int memory = sl_a64_memory(picked->opcode);
	const uint64_t store = memory & SL_A64_LOAD ? 0 : SL_SPE_STORE;

	switch (picked->kind) {
	case SL_OP_LOAD:
	case SL_OP_LOAD_PAIR:
	case SL_OP_STORE:
	case SL_OP_STORE_PAIR:
		return store;
	case SL_OP_ATOMIC:
		return store | SL_SPE_EXTENDED | (store ? SL_SPE_EXCLUSIVE : SL_SPE_ATOMIC);
	case SL_OP_ZERO_LINE:
	case SL_OP_BULK:
		return store | SL_SPE_NO_REGISTER;
	default:
		return store | SL_SPE_VECTOR_REGISTER;
	}
}

static void describe_access(struct sl_spe_record *record, const struct sl_picked *picked)
{
	static const uint8_t sources[] = {
		[SL_MEMORY_L1] = SL_SPE_FROM_L1,	   [SL_MEMORY_L2] = SL_SPE_FROM_L2,
		[SL_MEMORY_L3] = SL_SPE_FROM_SYSTEM_CACHE, [SL_MEMORY_PEER] = SL_SPE_FROM_PEER_CORE,
		[SL_MEMORY_DRAM] = SL_SPE_FROM_DRAM,
	};
	const struct sl_access_outcome *access = &picked->access;

	sl_spe_put(record, SL_SPE_LOAD_OR_STORE, class_of_access(picked));
	sl_spe_put(record, SL_SPE_ADDRESS, access->address);
	sl_spe_put(record, SL_SPE_PHYSICAL_ADDRESS, access->physical_address | SL_SPE_NON_SECURE);
	put_latency(record, SL_SPE_TRANSLATION_LATENCY, access->translation_latency);
	if (!(record->values[SL_SPE_LOAD_OR_STORE] & SL_SPE_STORE))
		sl_spe_put(record, SL_SPE_SOURCE, sources[access->level]);
	record->values[SL_SPE_EVENTS] |= SL_SPE_L1D_ACCESS | SL_SPE_TLB_ACCESS |
					 (access->refilled ? SL_SPE_L1D_MISS : 0) |
					 (access->walked ? SL_SPE_TLB_MISS : 0) |
					 (access->read_last_level ? SL_SPE_LLC_ACCESS : 0) |
					 (access->missed_last_level ? SL_SPE_LLC_MISS : 0);
}

struct sl_spe_record sl_spe_record_of(const struct sl_picked *picked, unsigned int level)
{
	const uint32_t class = sl_a64_flow(picked->opcode).class;
	struct sl_spe_record record = { 0 };

	sl_spe_put(&record, SL_SPE_PC, instruction_address(picked->address, level));
	sl_spe_put(&record, SL_SPE_EVENTS,
		   SL_SPE_RETIRED | (class & SL_A64_SYSCALL ? SL_SPE_EXCEPTION : 0));
	put_latency(&record, SL_SPE_ISSUE_LATENCY, picked->issue_latency);
	put_latency(&record, SL_SPE_TOTAL_LATENCY, picked->total_latency);
	if (class & SL_A64_BRANCH)
		describe_branch(&record, picked, class, level);
	else if (picked->has_access && picked->kind != SL_OP_PREFETCH)
		describe_access(&record, picked);
	else
		sl_spe_put(&record, SL_SPE_OTHER_OPERATION, 0);
	return record;
}
