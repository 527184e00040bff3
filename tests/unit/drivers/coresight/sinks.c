/* Sinks and the AUX ring: opening and closing the handle, wrapping, and loss. */
#include "base/bytes.h"
#include "unit/drivers/coresight/judge.h"

#define SMALL_RING (8 * SL_KIB)

static const char *const framed_boards[] = { "etm0>etb0/4096", "etm0>tmcetb0/4096",
					     "etm0>etf0/4096", "etm0>etr0", "etm0>sgetr0" };

static bool starts_with_barrier(const struct lab_fragment *fragment)
{
	for (size_t i = 0; i < SL_FRAME_SIZE; i += 4)
		if (sl_load32(fragment->bytes.data + i) != 0x7fffffff)
			return false;
	return true;
}

/* Some of what ran was decoded, but not all, and its very end was. */
static void assert_newest_part(const struct lab *lab)
{
	struct verdict *verdict = judge_by_opencsd(lab);
	const lab_path *decoded = &verdict->cpus[0].path, *ran = &lab->cpus[0].ran;

	assert_in_range(decoded->count, 100, ran->count - 1);
	assert_true_part(decoded, ran);
	for (size_t i = 1; i <= 100; i++)
		assert_int_equal(decoded->items[decoded->count - i].address,
				 ran->items[ran->count - i].address);
	verdict_free(verdict);
}

static struct sl_sink_buffer *buffer_on(const struct lab *lab, int cpu)
{
	assert_non_null(lab->cs->cpus.items[cpu].setup);
	return &lab->cs->cpus.items[cpu].setup->buffer;
}

TEST(set_buffer_opens_the_handle_and_wraps_the_head_into_page_and_offset)
{
	struct lab *lab =
		lab_trace("etm0>etb0", (struct lab_options){ .aux_size = 4 * SL_PERF_PAGE });
	uint64_t head = 0;

	while (head < 10 * SL_PERF_PAGE) {
		lab_switch(lab, 0, 0);
		assert_non_null(buffer_on(lab, 0)->handle.event);
		assert_int_equal(buffer_on(lab, 0)->handle.head, head);
		assert_int_equal(buffer_on(lab, 0)->page, head / SL_PERF_PAGE % 4);
		assert_int_equal(buffer_on(lab, 0)->offset, head % SL_PERF_PAGE);
		assert_int_equal(buffer_on(lab, 0)->data_size, 0);
		lab_run(lab, 0, 1000);
		lab_finish(lab);
		head = lab->rings.items[0].ring.control->aux_head;
	}
	assert_exact(lab);
	lab_free(lab);
}

TEST(unset_buffer_closes_the_handle_with_the_size_and_the_loss_and_clears_both)
{
	struct lab *lab = lab_trace("etm0>etb0/4096", (struct lab_options){ .lossy = true });
	const struct sl_sink_buffer *buffer;

	lab_switch(lab, 0, 0);
	buffer = buffer_on(lab, 0);
	lab_run(lab, 0, 10000);
	lab_finish(lab);
	assert_int_equal(lab->fragments.items[0].size, 4096);
	assert_int_equal(lab->fragments.items[0].flags, PERF_AUX_FLAG_TRUNCATED);
	assert_true(!buffer->handle.event && !buffer->data_size && !buffer->lost);

	lab_slice(lab, 0, 0, 100);
	lab_finish(lab);
	assert_int_equal(lab->fragments.items[1].offset, 4096);
	assert_in_range(lab->fragments.items[1].size, 32, 1024);
	assert_int_equal(lab->fragments.items[1].flags, 0);
	lab_free(lab);
}

TEST(if_the_handle_cannot_be_opened_no_device_is_touched)
{
	struct lab *lab =
		lab_trace("etm0>funnel0>etb0", (struct lab_options){ .aux_size = SMALL_RING });

	lab->rings.items[0].ring.control->aux_tail = 1 - (uint64_t)SMALL_RING;
	lab_watch(lab);
	lab_switch(lab, 0, 0);
	SL_VEC_EACH(write, &lab->writes)
		fail_msg("%s was written", write->device);
	assert_null(lab->cs->cpus.items[0].event);
	lab_free(lab);
}

TEST(every_sink_loses_nothing_if_it_is_drained_in_time)
{
	for (size_t i = 0; i <= SL_COUNT(framed_boards); i++) {
		struct lab *lab =
			lab_trace(i < SL_COUNT(framed_boards) ? framed_boards[i] : "ete0 trbe0",
				  (struct lab_options){ .aux_size = SMALL_RING });

		lab_slice(lab, 0, 0, 40000);
		assert_exact(lab);
		assert_true(lab->fragments.count > 4);
		lab_free(lab);
	}
}

TEST(a_sink_that_wraps_keeps_its_newest_trace_behind_a_barrier)
{
	static const char *const boards[] = { "etm0>etb0/16384", "etm0>tmcetb0/16384",
					      "etm0>etf0/16384" };

	for (size_t i = 0; i < SL_COUNT(boards); i++) {
		struct lab *lab = lab_trace(boards[i], (struct lab_options){ .lossy = true });

		lab_slice(lab, 0, 0, 40000);
		lab_finish(lab);
		assert_int_equal(lab->fragments.items[0].size, 16384);
		assert_true(starts_with_barrier(lab->fragments.items));
		assert_newest_part(lab);
		lab_free(lab);
	}
}

/* With branch broadcast and cycle counts, to fill a buffer sooner. */
static void overrun_etr(const char *board, size_t ring, size_t blocks)
{
	struct lab *lab =
		lab_trace(board, (struct lab_options){ .lossy = true,
						       .aux_size = ring,
						       .terms = LAB_BROADCAST | LAB_CYCLES,
						       .cycle_threshold = 1 });

	lab_switch(lab, 0, 0);
	lab_run(lab, 0, blocks);
	assert_true(lab_peek(lab, "tmc_etr0", SL_SINK_STS) & SL_SINK_STS_FULL);
	assert_int_equal(!!(lab_peek(lab, "tmc_etr0", SL_TMC_AXICTL) & SL_TMC_AXICTL_SG),
			 !!strstr(board, "sgetr"));
	lab_finish(lab);
	assert_int_equal(lab->fragments.items[0].size, ring - SL_FRAME_SIZE);
	assert_true(starts_with_barrier(lab->fragments.items));
	assert_newest_part(lab);
	lab_free(lab);
}

TEST(an_etr_wraps_flat_and_through_a_scatter_gather_table)
{
	overrun_etr("etm0>etr0", SL_MIB, 400000);
	overrun_etr("etm0>sgetr0", SL_MIB, 400000);
}

TEST(a_scatter_gather_table_can_span_pages)
{
	overrun_etr("etm0>sgetr0", 4 * SL_MIB, 1500000);
}

TEST(a_ring_with_too_little_room_gets_the_newest_frames_and_is_truncated)
{
	struct lab *lab = lab_trace(
		"etm0>etr0", (struct lab_options){ .lossy = true, .aux_size = 2 * SMALL_RING });

	lab_slice(lab, 0, 0, 40000);
	lab_finish(lab);
	assert_int_equal(lab->fragments.items[0].size, 2 * SMALL_RING - SL_FRAME_SIZE);
	assert_int_equal(lab->fragments.items[0].flags, PERF_AUX_FLAG_TRUNCATED);
	assert_true(starts_with_barrier(lab->fragments.items));
	assert_newest_part(lab);
	lab_free(lab);
}

TEST(truncation_disables_the_event_until_the_reader_enables_it)
{
	struct lab *lab = lab_trace("etm0>etb0/1024", (struct lab_options){ .lossy = true });

	lab_slice(lab, 0, 0, 5000);
	lab_switch(lab, 0, 0);
	assert_false(lab_peek(lab, "etm0", SL_TRCPRGCTLR));
	lab_read(lab);
	assert_true(lab_peek(lab, "etm0", SL_TRCPRGCTLR));
	lab_free(lab);
}

TEST(a_snapshot_keeps_the_newest_trace_and_is_never_truncated)
{
	for (size_t i = 0; i < 2 * (SL_COUNT(framed_boards) + 1); i++) {
		const char *board =
			i / 2 < SL_COUNT(framed_boards) ? framed_boards[i / 2] : "ete0 trbe0";
		struct lab *lab =
			lab_trace(board, (struct lab_options){ .snapshot = true,
							       .lossy = i % 2,
							       .aux_size = 2 * SMALL_RING });

		lab_slice(lab, 0, 0, 40000);
		lab_slice(lab, 0, 0, 200);
		lab_finish(lab);
		assert_true(lab_flags(lab) & PERF_AUX_FLAG_OVERWRITE);
		assert_false(lab_flags(lab) & PERF_AUX_FLAG_TRUNCATED);
		assert_int_equal(sl_vec_last(&lab->fragments)->offset,
				 lab->rings.items[0].ring.control->aux_head);
		assert_newest_part(lab);
		lab_free(lab);
	}
}

TEST(the_last_cpu_to_leave_a_shared_sink_gets_all_its_trace)
{
	struct lab *lab = lab_trace("quad", (struct lab_options){ 0 });

	lab_switch(lab, 3, 0);
	lab_run(lab, 3, 500);
	lab_slice(lab, 0, 1, 500);
	lab_read(lab);
	assert_int_equal(lab->fragments.count, 0);
	lab_run(lab, 3, 500);
	assert_exact(lab);
	assert_int_equal(lab->fragments.count, 1);
	assert_int_equal(lab->fragments.items[0].cpu, 3);
	lab_free(lab);
}

TEST(a_full_trbe_interrupts_flags_a_collision_and_goes_on)
{
	struct lab *lab = lab_trace(
		"ete0 trbe0", (struct lab_options){ .lossy = true, .aux_size = 8 * SMALL_RING });

	lab_slice(lab, 0, 0, 40000);
	lab_finish(lab);
	assert_int_equal(lab->fragments.count, 2);
	assert_int_equal(lab->fragments.items[0].size, 4 * SMALL_RING);
	assert_int_equal(lab->fragments.items[0].flags,
			 PERF_AUX_FLAG_COLLISION | PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW);
	assert_newest_part(lab);
	lab_free(lab);
}

TEST(no_record_covers_the_padding_that_aligns_a_trbe)
{
	struct lab *lab = lab_trace("ete0 trbe0", (struct lab_options){ 0 });
	const struct lab_fragment *fragments;

	lab_slice(lab, 0, 0, 3);
	lab_slice(lab, 0, 0, 3);
	assert_exact(lab);
	fragments = lab->fragments.items;
	assert_true(fragments[0].size < 64);
	assert_int_equal(fragments[1].offset, 64);
	assert_int_equal(lab->rings.items[0].ring.aux[63], 0x70);
	lab_free(lab);
}

TEST(a_trbe_needs_two_pages)
{
	struct lab *lab = lab_new("armv9", 1);

	assert_fails(lab_open(lab, (struct lab_options){ .aux_size = SL_PERF_PAGE }, 0), "8 KiB");
	lab_free(lab);
}

TEST(an_etr_that_cannot_reach_its_memory_reports_a_loss)
{
	struct lab *lab = lab_trace("etm0>etr0", (struct lab_options){ .lossy = true });

	lab_switch(lab, 0, 0);
	lab_poke(lab, "tmc_etr0", SL_SINK_CTL, 0);
	lab_poke(lab, "tmc_etr0", SL_TMC_DBAHI, 0);
	lab_poke(lab, "tmc_etr0", SL_SINK_CTL, SL_SINK_CTL_CAPTURE);
	lab_run(lab, 0, 500);
	lab_finish(lab);
	assert_int_equal(lab->fragments.items[0].size, 0);
	assert_int_equal(lab->fragments.items[0].flags, PERF_AUX_FLAG_TRUNCATED);
	lab_free(lab);
}

TEST(a_peek_at_a_data_register_does_not_consume)
{
	struct lab *lab = lab_trace("etm0>etf0", (struct lab_options){ 0 });

	lab_switch(lab, 0, 0);
	lab_run(lab, 0, 500);
	assert_int_equal(lab_peek(lab, "tmc_etf0", SL_SINK_RRD), 0x10 << 1 | 1);
	assert_int_equal(lab_peek(lab, "tmc_etf0", SL_SINK_RRP), 0);
	assert_exact(lab);
	lab_free(lab);
}
