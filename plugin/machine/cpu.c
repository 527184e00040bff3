#include "cpu.h"

#include "base/clock.h"
#include "failure.h"

/* The exception table has four groups of four entries. */
#define VECTOR_SIZE	  0x80U
#define VECTOR_TABLE_SIZE (16 * VECTOR_SIZE)
#define VECTOR_USER_SYNC  0x400U

enum vector_kind {
	VECTOR_SYNC,
	VECTOR_IRQ,
	VECTOR_FIQ,
	VECTOR_ERROR,
	VECTOR_KINDS
};

uint64_t cluster_now(const struct cluster *cluster)
{
	if (cluster->internals)
		return cluster->internals->now();
	return sl_clock_now(CLOCK_MONOTONIC) - cluster->epoch;
}

static uint64_t now(const struct cpu *cpu)
{
	return cluster_now(cpu->cluster);
}

void cluster_update_lines(struct cluster *cluster)
{
	if (cluster->internals)
		lines_update(&cluster->lines, cluster->soc, cluster->internals);
}

static bool translate(struct sl_mmu *mmu, uint64_t *address)
{
	return space_translate_kernel(&SL_CONTAINER_OF(mmu, struct cluster, mmu)->layout, address);
}

void cluster_init(struct cluster *cluster, struct sl_soc *soc, const struct ram *ram)
{
	*cluster =
		(struct cluster){ soc, .layout.ram = ram, .epoch = sl_clock_now(CLOCK_MONOTONIC) };
	cluster->mmu.translate = translate;
	sl_soc_set_mmu(soc, &cluster->mmu);
	for (uint32_t i = 0; i < CPU_RUN_BLOCKS; i++)
		cluster->path[i] = i;
}

/* Telling the models */

static struct sl_block *running(struct cpu *cpu)
{
	return cpu->count ? &cpu->blocks[cpu->count - 1] : NULL;
}

/* Takes @part, with which it began, off @run. */
static void skip(struct sl_run *run, const struct sl_run *part)
{
	const bool ends_block = part->to == part->blocks[part->path[part->count - 1]].length;
	const size_t blocks = part->count - !ends_block;

	run->path += blocks;
	run->count -= blocks;
	run->position += (uint32_t)blocks;
	run->from = ends_block ? 0 : part->to;
	run->instructions -= part->instructions;
	run->accesses += part->access_count;
	run->access_count -= part->access_count;
}

/* The models cut a run where they interrupt, but QEMU has gone on, so they get the rest too. */
static void tell_models(struct cpu *cpu, struct sl_run run)
{
	struct sl_time_slot slot = { now(cpu), UINT64_MAX };

	while (run.instructions) {
		struct sl_run part = run;

		slot.start = sl_soc_run(cpu->cluster->soc, cpu->number, &part, slot)->end;
		skip(&run, &part);
	}
	cluster_update_lines(cpu->cluster);
}

/* Hands over all the blocks, after which @next ran. */
static void end_run(struct cpu *cpu, uint64_t next)
{
	struct sl_run run = { cpu->blocks,
			      cpu->cluster->path,
			      cpu->count,
			      .next = next,
			      .ops = cpu->ops,
			      .accesses = cpu->accesses,
			      .access_count = cpu->access_count };

	if (cpu->count) {
		run.to = running(cpu)->length;
		run.access_count = sl_run_accesses_before(&run, run.count - 1, run.to);
		for (size_t i = 0; i < cpu->count; i++)
			run.instructions += cpu->blocks[i].length;
		tell_models(cpu, run);
	}
	cpu->count = cpu->access_count = 0;
}

static void enter(struct cpu *cpu, uint64_t address)
{
	cpu->context.id = cpu->context_id;
	if (!cpu->context.level)
		cpu->context.space = space_id(&cpu->cluster->layout, cpu->task);
	sl_soc_enter(cpu->cluster->soc, cpu->number, &cpu->context, address, now(cpu));
}

void cpu_catch_up(struct cpu *cpu)
{
	const size_t accesses = cpu->access_count;
	size_t last;

	if (cpu->count < 2)
		return;
	last = --cpu->count;
	end_run(cpu, cpu->blocks[last].address);
	cpu->blocks[0] = cpu->blocks[last];
	cpu->ops[0] = cpu->ops[last];
	cpu->count = 1;
	for (size_t i = 0; i < accesses; i++)
		if (cpu->accesses[i].position == last)
			cpu_access(cpu, cpu->accesses[i]);
}

void cpu_access(struct cpu *cpu, struct sl_access access)
{
	if (!cpu->count || cpu->prologue_count || cpu->access_count == CPU_RUN_ACCESSES)
		return;
	access.position = (uint32_t)cpu->count - 1;
	cpu->accesses[cpu->access_count++] = access;
}

/* Gives up on the running block, and says so in the trace. */
static void lose_track(struct cpu *cpu)
{
	if (cpu->count) {
		cpu_catch_up(cpu);
		sl_soc_lose_track(cpu->cluster->soc, cpu->number);
	}
	cpu->count = cpu->prologue_count = cpu->access_count = 0;
}

/* Following the flow */

/* If @address is in the running block, only what comes before it has run. */
static bool stop_before(struct cpu *cpu, uint64_t address)
{
	struct sl_block *last = running(cpu);
	unsigned int index;

	if (address < last->address || address >= sl_block_end(last))
		return false;
	index = (unsigned int)(address - last->address) / SL_A64_SIZE;
	if (index)
		*last = sl_block_slice(last, 0, index);
	else
		cpu->count--;
	return true;
}

static bool can_follow(const struct sl_block *block, uint64_t next)
{
	if (block->class & SL_A64_DIRECT && next == sl_block_target(block))
		return true;
	return block->class & SL_A64_INDIRECT ||
	       (next == sl_block_end(block) && !sl_block_taken(block, next));
}

/* After a direct branch, the place within the page is enough to tell which way it went. */
static bool deduce_address(const struct sl_block *last, uint64_t physical, uint64_t *address)
{
	bool falls = (sl_block_end(last) - physical) % PAGE == 0;
	bool jumps = last->class & SL_A64_DIRECT && (sl_block_target(last) - physical) % PAGE == 0;

	*address = jumps ? sl_block_target(last) : sl_block_end(last);
	return !(last->class & SL_A64_INDIRECT) && falls != jumps;
}

static bool find_address(struct cpu *cpu, const struct translation *translation, uint8_t level,
			 uint64_t *address)
{
	if (level) {
		*address = translation->block.address;
		return true;
	}
	return (cpu->count && deduce_address(running(cpu), translation->physical, address)) ||
	       space_locate(&cpu->cluster->layout, cpu->task, &cpu->guesses, translation->physical,
			    address);
}

/* Only an exception return lowers the level: the kernel has a little code at low addresses. */
static uint8_t level_at(struct cpu *cpu, uint64_t address)
{
	if (!cpu->count || running(cpu)->class & SL_A64_ERET)
		return is_kernel_address(address);
	return cpu->context.level || is_kernel_address(address);
}

static bool must_enter(struct cpu *cpu)
{
	const struct sl_block *last = running(cpu);

	return !last || last->class & SL_A64_ERET ||
	       (last->class & SL_A64_WAYPOINT && cpu->context_id != cpu->context.id);
}

/* A CPU that misses its first return to user code would miss them all, and emit no trace at all. */
static void miss_address(struct cpu *cpu)
{
	if (!cpu->has_run_user_code && cpu->count && running(cpu)->class & SL_A64_ERET)
		fail("the plugin cannot follow the guest into user code; use a kernel with "
		     "CONFIG_PID_IN_CONTEXTIDR and 4 KiB pages, and QEMU " SL_QEMU_VERSIONS);
	lose_track(cpu);
}

static void follow(struct cpu *cpu, const struct translation *translation)
{
	uint8_t level = level_at(cpu, translation->block.address);
	uint64_t address;

	if (!find_address(cpu, translation, level, &address)) {
		miss_address(cpu);
		return;
	}
	if (cpu->count && (level > cpu->context.level || !can_follow(running(cpu), address)))
		lose_track(cpu);
	if (must_enter(cpu)) {
		end_run(cpu, address);
		cpu->context.level = level;
		cpu->has_run_user_code |= !level;
		enter(cpu, address);
	} else if (cpu->count == (cpu->cluster->internals ? CPU_PROMPT_BLOCKS : CPU_RUN_BLOCKS)) {
		end_run(cpu, address);
	}
	cpu->blocks[cpu->count] = translation->block;
	cpu->ops[cpu->count] = translation->ops;
	cpu->blocks[cpu->count++].address = address;
}

/* Exceptions */

/* The syndrome never passes through memory, so the kind comes from the instruction. */
static enum sl_exception take_synchronous(struct cpu *cpu, uint64_t address)
{
	const struct sl_block last = *running(cpu);

	if (stop_before(cpu, address)) {
		uint32_t opcode = last.code[(address - last.address) / SL_A64_SIZE];

		return sl_a64_may_fault(opcode) ? SL_EXCEPTION_DATA_FAULT : SL_EXCEPTION_TRAP;
	}
	if (last.class & SL_A64_SYSCALL)
		return SL_EXCEPTION_CALL;
	/* A page that has just run can be fetched from, so this was a single step. */
	if (address / PAGE == last.address / PAGE)
		return SL_EXCEPTION_INSTRUCTION_DEBUG;
	return SL_EXCEPTION_INSTRUCTION_FAULT;
}

static void take_exception(struct cpu *cpu, uint64_t vector, uint64_t address)
{
	static const enum sl_exception asynchronous[VECTOR_KINDS] = {
		[VECTOR_IRQ] = SL_EXCEPTION_IRQ,
		[VECTOR_FIQ] = SL_EXCEPTION_FIQ,
		[VECTOR_ERROR] = SL_EXCEPTION_SYSTEM_ERROR,
	};
	enum vector_kind kind = vector / VECTOR_SIZE % VECTOR_KINDS;
	enum sl_exception exception =
		kind == VECTOR_SYNC ? take_synchronous(cpu, address) : asynchronous[kind];
	bool has_returned = cpu->count && running(cpu)->class & SL_A64_ERET;

	end_run(cpu, address);
	if (has_returned) {
		cpu->context.level = vector % VECTOR_TABLE_SIZE < VECTOR_USER_SYNC;
		enter(cpu, address);
	}
	sl_soc_exception(cpu->cluster->soc, cpu->number, exception, address, now(cpu));
	cluster_update_lines(cpu->cluster);
}

void cpu_saved_return_address(struct cpu *cpu, uint64_t address)
{
	size_t held = cpu->prologue_count;

	cpu->prologue_count = 0;
	if (held && cpu->count)
		take_exception(cpu, cpu->prologue[0]->block.address, address);
	for (size_t i = 0; i < held; i++)
		follow(cpu, cpu->prologue[i]);
}

static bool is_vector(const struct cluster *cluster, uint64_t address)
{
	return address - cluster->vectors < VECTOR_TABLE_SIZE && address % VECTOR_SIZE == 0;
}

/* The first system call shows where the exception table is, and a return to a task its layout. */
static void learn(struct cpu *cpu, const struct translation *translation)
{
	struct cluster *cluster = cpu->cluster;
	const struct sl_block *last = &cpu->previous->block;
	uint64_t address = translation->block.address;

	if (last->class & SL_A64_SYSCALL && !is_kernel_address(last->address) &&
	    is_kernel_address(address) && address % VECTOR_TABLE_SIZE == VECTOR_USER_SYNC)
		cluster->vectors = address - VECTOR_USER_SYNC;
	if (last->class & SL_A64_ERET && !is_kernel_address(address) && !cluster->layout.levels)
		layout_learn(&cluster->layout, cpu->task, address, translation->physical);
}

void cpu_run(struct cpu *cpu, const struct translation *translation)
{
	const struct cluster *cluster = cpu->cluster;

	if (SL_UNLIKELY(!cluster_knows_kernel(cluster))) {
		if (cpu->previous)
			learn(cpu, translation);
		cpu->previous = translation;
	}
	if (!cpu->followed)
		return;
	if (cpu->prologue_count == CPU_PROLOGUE_BLOCKS)
		lose_track(cpu);
	if (cpu->prologue_count || is_vector(cluster, translation->block.address))
		cpu->prologue[cpu->prologue_count++] = translation;
	else
		follow(cpu, translation);
}

void cpu_set_followed(struct cpu *cpu, bool followed)
{
	if (followed != cpu->followed)
		cpu->count = cpu->prologue_count = cpu->access_count = 0;
	cpu->cluster->followed += followed - cpu->followed;
	cpu->followed = followed;
}

void cpu_forget(struct cpu *cpu)
{
	lose_track(cpu);
	cpu->previous = NULL;
}
