/* The stack builder, on paths that are written out here. */
#include "analysis/stacks/builder.h"

#include <inttypes.h>

#include "analysis/stacks/thread_stack.h"
#include "arch/run.h"
#include "support/test.h"

#define BASE 0x10000
#define CALL (SL_ENDS_DIRECT | SL_ENDS_CALL)
#define JUMP SL_ENDS_DIRECT
#define RET  (SL_ENDS_INDIRECT | SL_ENDS_RETURN)

/* Where the functions are. Each has room for 64 instructions. */
enum {
	OUTER = 0x000,
	MIDDLE = 0x100,
	INNER = 0x200,
	HANDLER = 0x300,
	END = 0x400
};

struct scene {
	struct sl_observer observer;
	struct sl_images images;
	struct sl_code_region region;
	struct sl_capture capture;
	struct sl_functions functions;
	struct sl_calltree tree;
	struct sl_stack_builder *builder;
	struct sl_item next; /* Has the CPU, the time and the selection of what comes next. */
	struct sl_buffer calls;
};

static bool note_call(struct sl_observer *observer, const struct sl_call *call)
{
	struct scene *scene = SL_CONTAINER_OF(observer, struct scene, observer);

	sl_buffer_printf(&scene->calls, "%s %" PRIu64 "-%" PRIu64 "%s, ",
			 sl_calltree_function(&scene->tree, call->function)->name, call->start,
			 call->end, call->whole ? "" : " in part");
	return true;
}

static void start(struct scene *scene)
{
	static const char *const names[] = { "outer", "middle", "inner", "handler" };
	static const uint8_t code[END];
	struct sl_image *image;

	*scene = (struct scene){ .observer.call = note_call, .next.selected = true };
	image = sl_images_get(&scene->images, &(struct sl_image_identity){ .path = "program" });
	assert_non_null(image);
	image->loaded = image->symbols_loaded = true;
	for (size_t i = 0; i < SL_COUNT(names); i++)
		assert_true(sl_vec_push(
			&image->symbols.functions,
			(struct sl_symbol){ i * 0x100, 0x100, names[i], SL_SYMBOL_GLOBAL }));
	scene->region = (struct sl_code_region){ BASE, END, code, image, 0, 0 };
	assert_ok(sl_calltree_init(&scene->tree, &scene->functions, &test_error));
	scene->builder = sl_stack_builder_new(&scene->tree, &scene->observer, &scene->capture, 0);
	assert_non_null(scene->builder);
}

/* Each instruction takes 10 ns. */
static void run(struct scene *scene, uint64_t offset, uint32_t instructions, uint16_t ending)
{
	const struct sl_range range = { BASE + offset, &scene->region, instructions * 4,
					instructions,  ending,	       ending != 0,
					SL_SET_A64 };
	struct sl_item item = scene->next;

	item.kind = SL_ITEM_RANGES;
	item.end = scene->next.time += UINT64_C(10) * instructions;
	item.weight = instructions;
	item.ranges = &range;
	item.range_count = 1;
	sl_stack_builder_take(scene->builder, &item);
}

static void event(struct scene *scene, enum sl_trace_event_kind kind, uint32_t number,
		  uint64_t value)
{
	struct sl_item item = scene->next;

	item.kind = SL_ITEM_TRACE_EVENT;
	item.event = (struct sl_trace_event){ .kind = kind, .number = number, .value = value };
	sl_stack_builder_take(scene->builder, &item);
}

static void enter_kernel(struct scene *scene, uint64_t return_offset)
{
	event(scene, SL_TRACE_EXCEPTION, SL_EXCEPTION_IRQ, BASE + return_offset);
	event(scene, SL_TRACE_BREAK, 0, 0);
}

/* Each function under "[unknown caller]" is written as dots for its depth, its name and its self.
 */
static void assert_ends_with(struct scene *scene, const char *tree, const char *calls)
{
	struct sl_buffer text = { 0 };

	assert_true(sl_stack_builder_finish(scene->builder));
	assert_ok(sl_calltree_finish(&scene->tree, &test_error));
	SL_VEC_EACH(node, &scene->tree.nodes)
		if (node->depth > 2)
			sl_buffer_printf(&text, "%.*s%s %" PRIu64 ", ", (int)node->depth - 3,
					 "....",
					 sl_calltree_function(&scene->tree, node->function)->name,
					 node->tally.self.weight);
	assert_string_equal(sl_buffer_text(&text), tree);
	if (calls)
		assert_string_equal(sl_buffer_text(&scene->calls), calls);
	sl_buffer_free(&text);
	sl_buffer_free(&scene->calls);
	sl_stack_builder_free(scene->builder);
	sl_calltree_free(&scene->tree);
	sl_functions_free(&scene->functions);
	sl_images_free(&scene->images);
}

TEST(calls_nest_and_are_reported_as_they_end)
{
	struct scene scene;

	start(&scene);
	run(&scene, OUTER, 2, CALL);
	run(&scene, MIDDLE, 3, CALL);
	run(&scene, INNER, 5, RET);
	run(&scene, MIDDLE + 12, 1, RET);
	run(&scene, OUTER + 8, 1, 0);
	assert_ends_with(&scene, "outer 3, .middle 4, ..inner 5, ",
			 "inner 50-100, middle 20-110, outer 0-120 in part, ");
}

TEST(a_tail_call_takes_its_callers_place)
{
	struct scene scene;

	start(&scene);
	run(&scene, OUTER, 2, CALL);
	run(&scene, MIDDLE, 3, JUMP);
	run(&scene, INNER, 5, RET);
	run(&scene, OUTER + 8, 1, 0);
	assert_ends_with(&scene, "outer 3, .inner 5, .middle 3, ",
			 "middle 20-50, inner 50-100, outer 0-110 in part, ");
}

TEST(a_range_that_falls_into_the_next_function_is_split)
{
	struct scene scene;

	start(&scene);
	run(&scene, OUTER, 1, CALL);
	run(&scene, MIDDLE, 70, RET);
	assert_ends_with(&scene, "outer 1, .middle 64, .inner 6, ", NULL);
}

TEST(an_interrupt_leaves_the_stack_alone_and_a_handler_stands_on_it)
{
	struct scene scene;

	start(&scene);
	run(&scene, OUTER, 2, CALL);
	run(&scene, MIDDLE, 3, 0);
	enter_kernel(&scene, MIDDLE + 12);
	run(&scene, MIDDLE + 12, 4, 0);
	enter_kernel(&scene, MIDDLE + 28);
	run(&scene, HANDLER, 5, 0);
	assert_ends_with(&scene, "outer 2, .middle 7, ..handler 5, ", NULL);
}

TEST(no_caller_is_kept_across_a_gap)
{
	struct scene scene;

	start(&scene);
	run(&scene, OUTER, 2, CALL);
	run(&scene, MIDDLE, 3, 0);
	event(&scene, SL_TRACE_GAP, SL_GAP_OVERFLOW, 0);
	run(&scene, MIDDLE + 12, 9, 0);
	assert_ends_with(&scene, "middle 9, outer 2, .middle 3, ",
			 "middle 20-50 in part, outer 0-50 in part, middle 50-140 in part, ");
}

TEST(unknown_threads_have_a_stack_for_each_cpu)
{
	struct scene scene;

	start(&scene);
	run(&scene, OUTER, 2, CALL);
	scene.next.who.cpu = 1;
	run(&scene, HANDLER, 1, 0);
	scene.next.who.cpu = 0;
	run(&scene, INNER, 5, 0);
	assert_ends_with(&scene, "outer 2, .inner 5, handler 1, ", NULL);
}

TEST(what_is_not_selected_gives_callers_but_no_weight)
{
	struct scene scene;

	start(&scene);
	scene.next.selected = false;
	run(&scene, OUTER, 2, CALL);
	run(&scene, MIDDLE, 3, CALL);
	scene.next.selected = true;
	run(&scene, INNER, 5, RET);
	run(&scene, MIDDLE + 12, 1, 0);
	scene.next.selected = false;
	run(&scene, MIDDLE + 16, 7, 0);
	assert_ends_with(&scene, "outer 0, .middle 1, ..inner 5, ",
			 "inner 50-100, middle 50-110 in part, outer 50-110 in part, ");
}

TEST(a_threads_time_stops_where_an_integer_does)
{
	static struct sl_stack_context context = { .origin = 5 };
	const struct sl_thread_stack stack = { .context = &context, .time = 1e19 };

	assert_int_equal(sl_thread_stack_time(&stack), 5 + (uint64_t)INT64_MAX);
}
