#include "analysis/memory/access.h"

#include "arch/a64.h"

#define LEVEL_NUMBER SL_BITS64(PERF_MEM_LVLNUM_SHIFT + 3, PERF_MEM_LVLNUM_SHIFT)
#define LEVEL(name)  PERF_MEM_S(LVL, name)
#define REMOTE_CACHE (LEVEL(REM_CCE1) | LEVEL(REM_CCE2))
#define REMOTE	     (REMOTE_CACHE | LEVEL(REM_RAM1) | LEVEL(REM_RAM2) | PERF_MEM_S(REMOTE, REMOTE))

const char *sl_level_name(enum sl_level level)
{
	static const char *const names[] = {
		"l1", "l2", "l3", "peer", "dram", "remote", "unknown"
	};

	return names[level];
}

/* Newer kernels give a number, older ones bits, and some both. */
static enum sl_level level_named(uint64_t source)
{
	const uint64_t number = SL_GET(LEVEL_NUMBER, source);

	if (source & (LEVEL(L1) | LEVEL(LFB)) || number == PERF_MEM_LVLNUM_L1 ||
	    number == PERF_MEM_LVLNUM_LFB)
		return SL_LEVEL_L1;
	if (source & LEVEL(L2) || number == PERF_MEM_LVLNUM_L2)
		return SL_LEVEL_L2;
	if (source & LEVEL(L3) || number == PERF_MEM_LVLNUM_L3 || number == PERF_MEM_LVLNUM_L4)
		return SL_LEVEL_L3;
	if (source & LEVEL(LOC_RAM) || number == PERF_MEM_LVLNUM_RAM ||
	    number == PERF_MEM_LVLNUM_PMEM)
		return SL_LEVEL_DRAM;
	return SL_LEVEL_UNKNOWN;
}

struct sl_data_source sl_data_source_of(uint64_t source)
{
	const enum sl_level named = level_named(source);
	const bool missed = source & LEVEL(MISS);
	struct sl_data_source served = {
		.level = (uint8_t)named,
		.is_store = source & PERF_MEM_S(OP, STORE) && !(source & PERF_MEM_S(OP, LOAD)),
		.missed_tlb = source & PERF_MEM_S(TLB, MISS),
		.missed_l1 = missed || (named != SL_LEVEL_L1 && named != SL_LEVEL_UNKNOWN),
		.was_dirty = source & PERF_MEM_S(SNOOP, HITM),
	};

	served.from_peer = served.was_dirty || source & SL_PERF_MEM_FROM_PEER;
	if (source & REMOTE)
		served.level = SL_LEVEL_REMOTE;
	else if (served.from_peer)
		served.level = SL_LEVEL_PEER;
	else if (missed) /* Only a miss in the last cache says where the load went. */
		served.level = named == SL_LEVEL_L3 ? SL_LEVEL_DRAM : SL_LEVEL_UNKNOWN;
	return served;
}

enum sl_status sl_sampled_opcode(const struct sl_item *item, uint32_t *opcode, struct sl_error *err)
{
	const struct sl_mapping code = { 0, SL_A64_SIZE, .image = item->frames->image,
					 .offset = item->frames->offset };
	const uint8_t *bytes = NULL;

	if (code.image)
		SL_TRY(sl_image_load(code.image, err));
	if (code.image && code.image->elf && sl_elf_is_aarch64(code.image->elf))
		bytes = sl_mapping_bytes(&code, 0, SL_A64_SIZE);
	*opcode = bytes ? sl_load32(bytes) : 0;
	return SL_OK;
}

enum sl_status sl_explain_no_accesses(const struct sl_account *account, const char *command,
				      struct sl_error *err)
{
	return sl_fail(
		err, SL_E_NOT_FOUND,
		"no load or store was sampled in what was read of %s; record with 'sightline %s record', and for a short program with a lower -c",
		account->path, command);
}

void sl_access_cost_add(struct sl_access_cost *sum, const struct sl_access_cost *part)
{
	sum->samples += part->samples;
	sum->weight = sl_weight_sum(sum->weight, part->weight);
	sum->issue += part->issue;
	sum->translation += part->translation;
	sum->stores += part->stores;
	sum->l1_misses += part->l1_misses;
	sum->tlb_misses += part->tlb_misses;
	for (size_t i = 0; i < SL_LEVELS; i++)
		sum->loads[i] += part->loads[i];
}

int sl_access_cost_compare(const struct sl_access_cost *a, const struct sl_access_cost *b)
{
	return a->weight != b->weight ? SL_COMPARE(b->weight, a->weight)
				      : SL_COMPARE(b->samples, a->samples);
}
