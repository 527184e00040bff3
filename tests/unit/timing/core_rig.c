#include "core_rig.h"

#include "soc/soc.h"
#include "support/test.h"

struct core_rig *core_rig_new(const char *core, uint32_t thousands_in_detail)
{
	struct core_rig *rig = calloc(1, sizeof(*rig));

	assert_non_null(rig);
	assert_ok(sl_platform_load("quad", &rig->platform, &test_error));
	if (core)
		assert_ok(sl_platform_set_core(&rig->platform, core, &test_error));
	rig->platform.cpus.items[0].core.pipeline.thousands_in_detail = thousands_in_detail;
	rig->platform.untimed = !core;
	assert_ok(sl_timing_new(&rig->platform, &rig->timing, &test_error));
	return rig;
}

void core_rig_free(struct core_rig *rig)
{
	sl_timing_free(rig->timing);
	sl_platform_free(&rig->platform);
	sl_vec_free(&rig->path);
	sl_vec_free(&rig->accesses);
	free(rig);
}

uint32_t core_rig_block(struct core_rig *rig, uint64_t address, const uint32_t *code, size_t length)
{
	const size_t id = rig->block_count++;

	assert_true(id < CORE_RIG_BLOCKS && length <= CORE_RIG_LENGTH);
	memcpy(rig->code[id], code, length * SL_A64_SIZE);
	rig->blocks[id] = sl_block_make(address, rig->code[id], (unsigned int)length);
	sl_op_decode(code, length, rig->decoded[id]);
	rig->ops[id] = rig->decoded[id];
	return (uint32_t)id;
}

void core_rig_visit(struct core_rig *rig, uint32_t id)
{
	assert_true(sl_vec_push(&rig->path, id));
}

void core_rig_access(struct core_rig *rig, unsigned int index, uint64_t address)
{
	const uint32_t opcode = rig->code[*sl_vec_last(&rig->path)][index];
	const struct sl_access access = { address, (uint32_t)rig->path.count - 1, (uint16_t)index,
					  8, sl_a64_memory(opcode) == SL_A64_STORE };

	assert_true(sl_vec_push(&rig->accesses, access));
}

/* After its last block, the path is taken to go back to its first. */
static bool make_run(struct core_rig *rig)
{
	struct sl_run *run = &rig->run;
	const uint32_t *path = rig->path.items;
	size_t first = run->position + run->count, end, passed;
	unsigned int from = 0;

	if (run->count && run->to < rig->blocks[path[first - 1]].length)
		first--, from = run->to;
	if (first == rig->path.count)
		return false;
	end = SL_MIN(rig->path.count, first + 100);
	*run = (struct sl_run){ rig->blocks,
				path,
				end,
				.ops = rig->ops,
				.next = rig->blocks[path[end % rig->path.count]].address,
				.accesses = rig->accesses.items,
				.access_count = rig->accesses.count };
	passed = sl_run_accesses_before(run, first, from);
	if (passed)
		run->accesses += passed;
	run->access_count -= passed;
	run->path += first;
	run->position = (uint32_t)first;
	run->from = from;
	run->count -= first;
	sl_run_cut(run, run->count, rig->blocks[path[end - 1]].length);
	return true;
}

const struct sl_run_timeline *core_rig_step(struct core_rig *rig, struct sl_signal_tally tally,
					    uint64_t deadline)
{
	const struct sl_run_timeline *timeline;

	if (!make_run(rig))
		return NULL;
	sl_timing_enter(rig->timing, 0, &(struct sl_context){ .space = 1 });
	timeline = sl_timing_run(rig->timing, 0, &rig->run,
				 (struct sl_time_slot){ rig->time, deadline }, &tally, rig->picker);
	rig->time = timeline->end;
	for (int signal = 0; signal < SL_SIGNALS; signal++)
		rig->counts[signal] += tally.counts[signal];
	return timeline;
}

uint64_t core_rig_finish(struct core_rig *rig, enum sl_signal signal)
{
	const uint64_t before = rig->counts[signal];

	while (core_rig_step(rig, (struct sl_signal_tally){ .wanted = UINT64_MAX }, UINT64_MAX))
		;
	return rig->counts[signal] - before;
}
