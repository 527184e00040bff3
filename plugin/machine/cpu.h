/* Follows one processor through blocks, exceptions and context switches, and tells the models. */
#ifndef SL_PLUGIN_MACHINE_CPU_H
#define SL_PLUGIN_MACHINE_CPU_H

#include "hw/memory.h"
#include "lines.h"
#include "soc/soc.h"
#include "spaces.h"

#define CPU_RUN_BLOCKS	    1024U
#define CPU_PROLOGUE_BLOCKS 16U
#define CPU_RUN_ACCESSES    4096U
/* Where models can interrupt, they hear of blocks this soon, and so answer no later. */
#define CPU_PROMPT_BLOCKS 16U
/* More than the trace of those blocks, and of an exception. */
#define CPU_PROMPT_BYTES 512U

/* A block as QEMU translated it. Its address is that of the first mapping to run it. */
struct translation {
	struct sl_block block;
	struct sl_op *ops; /* They follow the code. */
	uint64_t physical;
	struct translation *older;
	uint32_t code[];
};

/* What the processors share. */
struct cluster {
	struct sl_soc *soc;
	const struct internals *internals; /* NULL unless the board has system registers. */
	struct lines lines;
	struct sl_mmu mmu;
	struct layout layout;
	int followed;		       /* How many of the processors are. */
	uint64_t vectors;	       /* The kernel's exception table; 0 until it is known. */
	uint64_t epoch;		       /* The host's clock when the machine's was 0. */
	uint32_t path[CPU_RUN_BLOCKS]; /* Counts up: a run lists its blocks in order. */
};

struct cpu {
	struct cluster *cluster;
	int number;
	bool followed;		/* Its tracer, its SPE unit or a counter is on. */
	bool has_run_user_code; /* While it was traced, and at a known address. */
	const struct translation *previous;
	struct task task;
	uint32_t context_id;	   /* The register, which the tracer sees at the next waypoint. */
	struct sl_context context; /* As the tracer has it. */

	/* What the tracer has not been told. The last is still running. */
	struct sl_block blocks[CPU_RUN_BLOCKS];
	const struct sl_op *ops[CPU_RUN_BLOCKS];
	size_t count;
	struct sl_access accesses[CPU_RUN_ACCESSES]; /* A position is an index into the blocks. */
	size_t access_count;
	/* The start of an exception handler, held until it shows where the exception was taken. */
	const struct translation *prologue[CPU_PROLOGUE_BLOCKS];
	size_t prologue_count;

	struct page_guesses guesses;
};

void cluster_init(struct cluster *cluster, struct sl_soc *soc, const struct ram *ram);
/* In nanoseconds. With QEMU's internals, it is what the guest's system counter reads. */
uint64_t cluster_now(const struct cluster *cluster);
/* After anything that may have changed an interrupt line. */
void cluster_update_lines(struct cluster *cluster);

/* False until the plugin knows where the kernel keeps its exception table and page tables. */
static inline bool cluster_knows_kernel(const struct cluster *cluster)
{
	return cluster->vectors && cluster->layout.levels;
}

/* If not, cpu_run() would do nothing. */
static inline bool cluster_needs_blocks(const struct cluster *cluster)
{
	return cluster->followed || !cluster_knows_kernel(cluster);
}

/* @translation is about to run. */
void cpu_run(struct cpu *cpu, const struct translation *translation);
/* The running block has made @access, whose position is not set. */
void cpu_access(struct cpu *cpu, struct sl_access access);
/* The kernel has saved ELR_EL1. */
void cpu_saved_return_address(struct cpu *cpu, uint64_t address);
/* Tells the tracer of every block that has ended. */
void cpu_catch_up(struct cpu *cpu);
void cpu_set_followed(struct cpu *cpu, bool followed);
/* Lets go of every translation. If it is being traced, that leaves a gap. */
void cpu_forget(struct cpu *cpu);

#endif
