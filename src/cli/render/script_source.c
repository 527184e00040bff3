/* The field data_src of perf script. */
#include <inttypes.h>

#include "cli/render/script_line.h"

/* The parts of a union perf_mem_data_src. Older headers lack some. */
#define OPERATION    SL_BITS64(4, 0)
#define LEVELS	     SL_BITS64(18, 5)
#define SNOOP	     SL_BITS64(23, 19)
#define LOCK	     SL_BITS64(25, 24)
#define TLB	     SL_BITS64(32, 26)
#define LEVEL_NUMBER SL_BITS64(36, 33)
#define REMOTE	     SL_BIT64(37)
#define MORE_SNOOP   SL_BITS64(39, 38)
#define BLOCKED	     SL_BITS64(42, 40)
#define HOPS	     SL_BITS64(45, 43)

#define NO_LEVEL 15

/* Of @bits, the lowest is the first of @names. False if none is set that has a name. */
static bool add_any(struct sl_buffer *text, uint64_t bits, const char *const *names, size_t count)
{
	bool any = false;

	for (size_t i = 0; i < count; i++) {
		if (!(bits & SL_BIT64(i)) || !names[i])
			continue;
		sl_buffer_printf(text, "%s%s", any ? " or " : "", names[i]);
		any = true;
	}
	return any;
}

static const char *operation_of(uint64_t bits)
{
	if (bits & PERF_MEM_OP_NA)
		return "N/A";
	if (bits & (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE))
		return bits & PERF_MEM_OP_LOAD ? "LOAD" : "STORE";
	return bits & PERF_MEM_OP_PFETCH ? "PFETCH" : bits & PERF_MEM_OP_EXEC ? "EXEC" : "No";
}

static void add_level(struct sl_buffer *text, uint64_t source)
{
	static const char *const numbered[16] = {
		NULL,	"L1",	    "L2",  "L3",  "L4",	       "L2 MHB",  "Memory-side Cache",
		"L0",	"Uncached", "CXL", "I/O", "Any cache", "LFB/MAB", "RAM",
		"PMEM",
	};
	static const char *const levels[] = {
		"N/A",
		NULL,
		NULL,
		"L1",
		"LFB/MAB",
		"L2",
		"L3",
		"Local RAM",
		"Remote RAM (1 hop)",
		"Remote RAM (2 hops)",
		"Remote Cache (1 hop)",
		"Remote Cache (2 hops)",
		"I/O",
		"Uncached",
	};
	static const char *const hops[8] = { "",
					     "core, same node ",
					     "node, same socket ",
					     "socket, same board ",
					     "board ",
					     "",
					     "",
					     "" };
	const uint64_t bits = SL_GET(LEVELS, source), number = SL_GET(LEVEL_NUMBER, source);
	const char *outcome = bits & PERF_MEM_LVL_HIT	 ? "hit"
			      : bits & PERF_MEM_LVL_MISS ? "miss"
							 : "";

	if (number && number != NO_LEVEL)
		sl_buffer_printf(text, "%s%s%s %s", source & REMOTE ? "Remote " : "",
				 hops[SL_GET(HOPS, source)], numbered[number], outcome);
	else if (add_any(text, bits & ~(uint64_t)PERF_MEM_LVL_NA, levels, SL_COUNT(levels)))
		sl_buffer_printf(text, " %s", outcome);
	else
		sl_buffer_printf(text, "N/A");
}

void cli_script_data_source(struct sl_buffer *text, uint64_t source)
{
	static const char *const snoops[] = { "N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };
	static const char *const tlbs[] = { "N/A", NULL, NULL, "L1", "L2", "Walker", "Fault" };
	static const char *const locks[] = { "No", "N/A", "Yes", "N/A" };
	static const char *const blocks[] = { " N/A", " Data", " Addr", " Data Addr" };
	const uint64_t tlb = SL_GET(TLB, source), blocked = SL_GET(BLOCKED, source);

	sl_buffer_printf(text, "%16" PRIx64 " |OP %s|LVL ", source,
			 operation_of(SL_GET(OPERATION, source)));
	add_level(text, source);
	sl_buffer_printf(text, "|SNP ");
	if (!add_any(text, SL_GET(SNOOP, source) | SL_GET(MORE_SNOOP, source) << 5, snoops,
		     SL_COUNT(snoops)))
		sl_buffer_printf(text, "N/A");
	sl_buffer_printf(text, "|TLB ");
	if (!add_any(text, tlb, tlbs, SL_COUNT(tlbs)))
		sl_buffer_printf(text, "N/A");
	sl_buffer_printf(text, "%s%s|LCK %s|BLK %s", tlb & PERF_MEM_TLB_HIT ? " hit" : "",
			 tlb & PERF_MEM_TLB_MISS ? " miss" : "", locks[SL_GET(LOCK, source)],
			 blocks[blocked & 1 ? 0 : blocked >> 1]);
}
