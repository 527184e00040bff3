#include "analysis/memory/data.h"

#include <inttypes.h>

#include "analysis/source/frames.h"
#include "arch/a64.h"
#include "arch/mapping.h"
#include "base/shorten.h"
#include "image/source.h"

#define KERNEL_HALF SL_BIT64(63)
#define NO_FIELD    UINT64_MAX

struct known_global {
	uint64_t image, variable; /* Its key. */
	uint32_t datum;
	const struct sl_data_type *type;
};

const char *sl_datum_kind_name(enum sl_datum_kind kind)
{
	static const char *const names[] = { "unknown", "global", "heap", "stack", "mapping" };

	return names[kind];
}

/* The table */

static struct sl_buffer *new_name(struct sl_data *data)
{
	sl_buffer_clear(&data->name);
	return &data->name;
}

/* Numbers @datum, whose name has just been written. @mark tells it from others of that name. */
static enum sl_status enter(struct sl_data *data, struct sl_datum datum, uint64_t mark,
			    uint32_t *number, struct sl_error *err)
{
	struct sl_buffer *key = &data->name;
	struct sl_map_entry *entry;

	sl_buffer_add(key, NULL, 1);
	sl_buffer_printf(key, "%d %" PRIx64 " %s %s", datum.kind, mark,
			 datum.image ? datum.image : "",
			 datum.call && datum.call->at.file ? datum.call->at.file : "");
	SL_TRY(sl_buffer_check(key, err));
	entry = sl_map_insert_key(&data->by_name, (struct sl_key){ key->data, key->size });
	if (!entry)
		return sl_fail_memory(err);
	if (!entry->value) {
		datum.name = entry->bytes;
		datum.whole = datum.whole ? datum.whole : (uint32_t)data->all.count;
		if (!sl_vec_push(&data->all, datum))
			return sl_fail_memory(err);
		entry->value = data->all.count;
	}
	*number = (uint32_t)entry->value - 1;
	return SL_OK;
}

static enum sl_status enter_plain(struct sl_data *data, enum sl_datum_kind kind, const char *name,
				  uint32_t *number, struct sl_error *err)
{
	sl_buffer_printf(new_name(data), "%s", name);
	return enter(data, (struct sl_datum){ .kind = kind }, 0, number, err);
}

static enum sl_status enter_stack(struct sl_data *data, const struct sl_thread *thread,
				  uint32_t *number, struct sl_error *err)
{
	struct sl_threads *threads = &data->analysis->threads;
	uint32_t owner;

	if (!thread)
		return enter_plain(data, SL_DATUM_STACK, "stack of an unknown thread", number, err);
	if (!sl_vec_extend(&data->stacks, (size_t)thread->index + 1))
		return sl_fail_memory(err);
	*number = data->stacks.items[thread->index];
	if (*number)
		return SL_OK;
	SL_TRY(sl_threads_number(threads, thread, SL_NO_CPU, &owner, err));
	sl_buffer_printf(new_name(data), "stack of %s",
			 sl_thread_title(&threads->all.items[owner]).text);
	SL_TRY(enter(data, (struct sl_datum){ .kind = SL_DATUM_STACK }, owner, number, err));
	data->stacks.items[thread->index] = *number;
	return SL_OK;
}

/* Variables */

/* A symbol table may add a version, and a compiler a number for a static one, as in "state.1". */
static void add_variable_name(struct sl_buffer *text, const char *linked)
{
	const char *dot = strrchr(linked, '.');
	const bool is_numbered = dot && dot > linked && !dot[1 + strspn(dot + 1, "0123456789")];
	struct sl_buffer bare = { 0 };

	sl_buffer_add(&bare, linked, is_numbered ? (size_t)(dot - linked) : strcspn(linked, "@"));
	sl_demangle(text, sl_buffer_text(&bare), false);
	text->failed |= bare.failed;
	sl_buffer_free(&bare);
}

static enum sl_status find_type(struct sl_image *image, uint64_t address,
				const struct sl_data_type **type, struct sl_error *err)
{
	struct sl_dwarf *dwarf = image->dwarf;
	struct sl_error why;

	if (!image->dwarf_tried && sl_image_dwarf(image, &dwarf, &why) != SL_OK)
		return sl_pass_shortage(&why, err);
	return dwarf ? sl_dwarf_type_at(dwarf, address, type, err) : SL_OK;
}

static enum sl_status enter_global(struct sl_data *data, const struct sl_global *global,
				   struct known_global *known, struct sl_error *err)
{
	const struct sl_datum datum = { SL_DATUM_GLOBAL, .image = global->image->name };
	const struct sl_variable *variable = global->variable;

	if (!variable) {
		sl_buffer_printf(new_name(data), "other data of %s", global->image->name);
		return enter(data, datum, 0, &known->datum, err);
	}
	SL_TRY(find_type(global->image, variable->address, &known->type, err));
	add_variable_name(new_name(data), variable->name);
	return enter(data, datum, variable->address, &known->datum, err);
}

static enum sl_status name_global(struct sl_data *data, const struct sl_global *global,
				  struct sl_data_place *place, struct sl_error *err)
{
	struct known_global *known = sl_map_record(
		&data->by_variable, SL_KEY(global->image->index, (uintptr_t)global->variable),
		sizeof(*known));

	if (!known)
		return sl_fail_memory(err);
	if (!known->datum)
		SL_TRY(enter_global(data, global, known, err));
	place->whole = known->datum;
	place->type = known->type;
	place->start = global->variable ? global->bias + global->variable->address : 0;
	return SL_OK;
}

static enum sl_status name_field(struct sl_data *data, struct sl_data_place *place,
				 struct sl_error *err)
{
	const struct sl_datum whole = data->all.items[place->whole];
	struct sl_map_entry *known =
		sl_map_insert_key(&data->by_field, SL_KEY(place->whole, place->field));

	if (!known)
		return sl_fail_memory(err);
	if (known->value) {
		place->datum = (uint32_t)known->value;
		return SL_OK;
	}
	sl_buffer_printf(new_name(data), "%s", whole.name);
	sl_type_describe(&data->name, place->type, place->field, false);
	if (data->name.size != strlen(whole.name))
		SL_TRY(enter(data, whole, place->whole, &place->datum, err));
	else
		place->datum = place->whole;
	known->value = place->datum;
	return SL_OK;
}

/* Allocations */

static void add_call(struct sl_buffer *name, const struct sl_user_call *call)
{
	const struct sl_image *image = (const void *)(uintptr_t)call->image;

	if (call->has_name) {
		sl_shorten(name, call->function, SL_NAME_WIDTH);
		sl_buffer_printf(name, " at ");
	}
	if (call->at.line)
		sl_describe_line(name, call->at);
	else
		sl_buffer_printf(name, "%s+%#" PRIx64, sl_image_name(image),
				 sl_shown_address(image, call->offset + 1 - SL_A64_SIZE));
}

static enum sl_status enter_allocation(struct sl_data *data, const struct sl_version *version,
				       struct sl_live_allocation *allocation, struct sl_error *err)
{
	const bool is_mapping = allocation->kind == SL_MAPPED;
	struct sl_datum datum = { .kind = is_mapping ? SL_DATUM_MAPPING : SL_DATUM_HEAP };
	uint64_t callers[SL_MAX_ALLOCATION_CALLERS];
	const size_t depth =
		sl_allocations_callers(&data->heap.reader, allocation->callers, callers);

	SL_TRY(sl_user_call_find(&data->calls, &data->capture->system, version, callers, depth,
				 &datum.call, err));
	sl_buffer_printf(new_name(data), "%s from %s", sl_datum_kind_name(datum.kind),
			 datum.call ? "" : SL_UNKNOWN);
	if (datum.call)
		add_call(&data->name, datum.call);
	return enter(data, datum, 0, &allocation->datum, err);
}

static enum sl_status name_allocation(struct sl_data *data, const struct sl_process *process,
				      struct sl_live_allocation *allocation, struct sl_error *err)
{
	const struct sl_version *version = sl_process_version(process, allocation->time, NULL);
	struct sl_map_entry *known = sl_map_insert_key(
		&data->by_callers, SL_KEY(version->space, allocation->callers, allocation->kind));

	if (!known)
		return sl_fail_memory(err);
	allocation->datum = (uint32_t)known->value;
	if (!allocation->datum)
		SL_TRY(enter_allocation(data, version, allocation, err));
	known->value = allocation->datum;
	return SL_OK;
}

static const struct sl_thread *owner_of_allocated(const struct sl_data *data,
						  const struct sl_item *item,
						  const struct sl_live_allocation *stack)
{
	return sl_heap_is_stack_of(&data->heap, stack, item->sample->tid)
		       ? item->thread
		       : sl_system_thread(&data->capture->system, stack->tid, item->time);
}

static const struct sl_process *process_of(const struct sl_data *data, const struct sl_item *item)
{
	return item->thread ? item->thread->process : data->capture->system.only_process;
}

/* Such as a goroutine's: the instruction or the layout shows a stack that the board did not see. */
static bool is_stack_in_mapping(const struct sl_data *data, const struct sl_data_place *place)
{
	return place->allocation->kind == SL_MAPPED &&
	       data->all.items[place->mapping].kind == SL_DATUM_STACK;
}

static enum sl_status find_allocation(struct sl_data *data, const struct sl_item *item,
				      struct sl_data_place *place, struct sl_error *err)
{
	const struct sl_process *process = process_of(data, item);
	struct sl_live_allocation *allocation = place->allocation;

	if (item->time >= data->heap.quiet_until && !sl_heap_advance(&data->heap, item->time))
		return sl_fail_memory(err);
	if (!sl_allocation_holds(allocation, process, item->sample->address))
		allocation = sl_heap_find(&data->heap, process, item->sample->address);
	place->allocation = allocation;
	place->start = 0;
	if (!allocation || is_stack_in_mapping(data, place)) {
		place->whole = place->mapping;
	} else if (allocation->kind == SL_STACKED) {
		SL_TRY(enter_stack(data, owner_of_allocated(data, item, allocation), &place->whole,
				   err));
	} else {
		if (!allocation->datum)
			SL_TRY(name_allocation(data, process, allocation, err));
		place->whole = allocation->datum;
		place->start = allocation->start;
	}
	place->datum = place->whole;
	return SL_OK;
}

/* Mappings */

/* The C library gives the stack of a thread that has ended to a later one, and no record says so.
 */
static const struct sl_thread *owner_of(const struct sl_data *data, const struct sl_item *item,
					const struct sl_layout_mapping *stack,
					struct sl_validity *validity)
{
	const uint64_t reused = sl_weight_sum(sl_layout_end_of(&data->layout, stack->stack_of), 1);
	const bool lives = item->time < reused;

	sl_validity_shorten(validity, lives ? 0 : reused, lives ? reused : SL_END_OF_TIME);
	return lives ? stack->stack_of : NULL;
}

static enum sl_status find_mapping(struct sl_data *data, const struct sl_item *item,
				   const struct sl_process *process, struct sl_data_place *place,
				   struct sl_error *err)
{
	struct sl_layout_mapping *mapping = sl_layout_find(&data->layout, process, item->time,
							   item->sample->address, &place->validity);
	const char *name = mapping ? mapping->is.name : "";
	const bool is_first_stack = strcmp(name, "[stack]") == 0;

	place->is_allocatable = data->capture->allocations.count && !is_first_stack;
	if (sl_a64_is_on_stack(place->opcode))
		return enter_stack(data, item->thread, &place->whole, err);
	if (!mapping)
		return SL_OK;
	if (mapping->stack_of)
		return enter_stack(data, owner_of(data, item, mapping, &place->validity),
				   &place->whole, err);
	if (is_first_stack)
		return enter_stack(data, process->leader, &place->whole, err);
	if (!mapping->datum)
		SL_TRY(enter_plain(data, SL_DATUM_MAPPING,
				   strcmp(name, "//anon") ? name : "[anonymous]", &mapping->datum,
				   err));
	place->whole = mapping->datum;
	return SL_OK;
}

/* Finding */

static enum sl_status find_whole(struct sl_data *data, const struct sl_item *item,
				 struct sl_data_place *place, struct sl_error *err)
{
	const struct sl_system *system = &data->capture->system;
	const struct sl_process *process = process_of(data, item);
	const uint64_t address = item->sample->address;
	struct sl_global global;

	*place = (struct sl_data_place){ { 1, KERNEL_HALF, 0, SL_END_OF_TIME },
					 item->thread,
					 data->captures,
					 place->opcode,
					 .field = NO_FIELD };
	if (address & KERNEL_HALF) {
		place->validity.start = KERNEL_HALF;
		place->validity.end = UINT64_MAX;
		return enter_plain(data, SL_DATUM_MAPPING, "[kernel]", &place->whole, err);
	}
	if (!address)
		place->validity = (struct sl_validity){ 0, 1, 0, SL_END_OF_TIME };
	if (!address || !process)
		return SL_OK;
	SL_TRY(sl_globals_find(&data->globals, system, process, item->time, address, &global,
			       &place->validity, err));
	if (global.image)
		return name_global(data, &global, place, err);
	SL_TRY(find_mapping(data, item, process, place, err));
	place->mapping = place->whole;
	return SL_OK;
}

static bool still_holds(const struct sl_data *data, const struct sl_item *item,
			const struct sl_data_place *place)
{
	const struct sl_validity *validity = &place->validity;
	const uint64_t address = item->sample->address;

	return address >= validity->start && address < validity->end &&
	       item->time >= validity->from && item->time < validity->until &&
	       item->thread == place->thread && place->capture == data->captures;
}

enum sl_status sl_data_find(struct sl_data *data, const struct sl_item *item,
			    struct sl_data_place *place, struct sl_error *err)
{
	uint64_t field;

	if (!still_holds(data, item, place)) {
		SL_TRY(find_whole(data, item, place, err));
		place->datum = place->whole;
	}
	if (place->is_allocatable)
		return find_allocation(data, item, place, err);
	if (!place->type || !place->type->has_fields)
		return SL_OK;
	field = sl_type_field_at(place->type, item->sample->address - place->start);
	if (field == place->field)
		return SL_OK;
	place->field = field;
	return name_field(data, place, err);
}

void sl_data_describe(struct sl_buffer *text, const struct sl_data *data,
		      const struct sl_data_place *place, uint64_t address)
{
	sl_buffer_printf(text, "%s", data->all.items[place->whole].name);
	if (place->type)
		sl_type_describe(text, place->type, address - place->start, true);
	else if (place->start && address != place->start)
		sl_buffer_printf(text, " +%" PRIu64, address - place->start);
}

void sl_data_init(struct sl_data *data, struct sl_analysis *analysis)
{
	*data = (struct sl_data){ .analysis = analysis, .calls.functions = &analysis->functions };
}

static void forget_capture(struct sl_data *data)
{
	sl_layout_free(&data->layout);
	sl_heap_free(&data->heap);
	sl_vec_free(&data->stacks);
	sl_map_free(&data->by_callers);
}

/* What has no name is datum 0. */
enum sl_status sl_data_begin(struct sl_data *data, struct sl_consumer *consumer,
			     const struct sl_capture *capture, struct sl_error *err)
{
	uint32_t unknown;

	forget_capture(data);
	data->capture = data->heap.reader.capture = capture;
	data->captures++;
	consumer->needs_sample_order = capture->allocations.count;
	if (!sl_layout_build(&data->layout, capture))
		return sl_fail_memory(err);
	return enter_plain(data, SL_DATUM_UNKNOWN, SL_UNKNOWN, &unknown, err);
}

void sl_data_free(struct sl_data *data)
{
	forget_capture(data);
	sl_map_free(&data->by_variable);
	sl_user_calls_free(&data->calls);
	sl_globals_free(&data->globals);
	sl_buffer_free(&data->name);
	sl_map_free(&data->by_name);
	sl_map_free(&data->by_field);
	sl_vec_free(&data->all);
}
