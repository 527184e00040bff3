/* The slow path: what each committed packet says about the instructions that ran. */
#include "arch/run.h"
#include "decode/stream.h"

/* A source address further ahead than this is not walked to. */
#define FURTHEST_SOURCE SL_MIB

static const struct sl_node *node_of(const struct sl_trace_stream *stream, struct sl_code_ref code)
{
	return &stream->worker->graph.nodes.items[code.node];
}

static void push_return(struct sl_stream_state *state, uint64_t address)
{
	if (state->return_count == SL_RETURN_STACK)
		memmove(state->returns, state->returns + 1,
			--state->return_count * sizeof(address));
	state->returns[state->return_count++] = address;
}

static uint64_t pop_return(struct sl_stream_state *state)
{
	uint64_t address = state->returns[--state->return_count];

	state->returns[state->return_count] = 0;
	return address;
}

static void empty_returns(struct sl_stream_state *state)
{
	while (state->return_count)
		pop_return(state);
	state->returns_lost = false;
}

static void lose_position(struct sl_trace_stream *stream)
{
	struct sl_stream_state *state = &stream->state;

	empty_returns(state);
	state->returns_lost = stream->setup->dialect.return_stack;
	state->position = SL_NOWHERE;
	state->pc = state->link = 0;
	state->branch = (struct sl_branch){ 0 };
}

/* The packets are well-formed, but the code cannot have made them. */
static void mismatch(struct sl_trace_stream *stream)
{
	sl_put_gap(stream, SL_GAP_CORRUPT);
	lose_position(stream);
}

static void arrive(struct sl_trace_stream *stream, uint64_t address)
{
	struct sl_stream_state *state = &stream->state;

	sl_put_edge(stream, address);
	if (state->link)
		push_return(state, state->link);
	state->link = 0;
	state->pc = address;
	state->position = SL_AT_PC;
}

/* Called when something ran after an indirect branch that was given no address. */
static void imply_return(struct sl_trace_stream *stream)
{
	struct sl_stream_state *state = &stream->state;

	if (state->return_count) {
		arrive(stream, pop_return(state));
	} else if (state->returns_lost) {
		sl_put_missing(stream, NULL, 0);
		lose_position(stream);
	} else {
		mismatch(stream);
	}
}

/* The block at pc. If there is none, the position is lost. */
static struct sl_code_ref next_block(struct sl_trace_stream *stream)
{
	struct sl_stream_state *state = &stream->state;
	struct sl_code_ref code = { 0 };

	if (state->position == SL_AFTER_INDIRECT)
		imply_return(stream);
	if (state->position == SL_NOWHERE)
		return code;
	if (state->has_context && !state->narrow)
		code = sl_find_code(stream, state->pc);
	if (!code.node && state->has_context)
		sl_put_missing(stream, code.region, state->pc);
	if (!code.node)
		lose_position(stream);
	return code;
}

static void take_branch(struct sl_trace_stream *stream, const struct sl_node *node, uint64_t base)
{
	struct sl_stream_state *state = &stream->state;
	bool direct = node->ending & SL_A64_DIRECT;

	if (node->ending & SL_A64_CALL && stream->setup->dialect.return_stack)
		state->link = state->pc;
	/* An edge within a segment follows from the node's own count. */
	if (sl_counts_edges(stream->worker) &&
	    !(direct && sl_segment_holds(node->segment, sl_node_target(node))))
		state->branch = sl_node_branch(node);
	if (direct) {
		arrive(stream, base + sl_node_target(node));
	} else {
		state->position = SL_AFTER_INDIRECT;
		state->pc = 0;
	}
}

/* Returns whether the block ended in a waypoint, and so used @atom. */
static bool run_block(struct sl_trace_stream *stream, struct sl_code_ref code, bool atom)
{
	const struct sl_node *node = node_of(stream, code);
	struct sl_range range = { .start = stream->state.pc,
				  .region = code.region,
				  .size = node->length * SL_A64_SIZE,
				  .instructions = node->length,
				  .ending = node->ending,
				  .taken = sl_node_takes(node, atom) };

	sl_put_range(stream, &range, code.node);
	stream->state.pc += range.size;
	if (range.taken)
		take_branch(stream, node, code.region->address);
	return range.ending;
}

static void run_part(struct sl_trace_stream *stream, struct sl_code_ref code, uint32_t instructions)
{
	struct sl_range range = { .start = stream->state.pc,
				  .region = code.region,
				  .size = instructions * SL_A64_SIZE,
				  .instructions = instructions };

	sl_put_range(stream, &range, SL_NO_NODE);
	stream->state.pc += range.size;
}

/* It follows the graph's links where it can, which keeps plain blocks out of the cache of targets.
 */
static void run_atoms(struct sl_trace_stream *stream, struct sl_etm4_atoms atoms)
{
	struct sl_code_ref code = { 0 };

	while (atoms.count) {
		const bool atom = atoms.bits & 1;

		if (!code.node)
			code = next_block(stream);
		if (!code.node)
			return;
		if (run_block(stream, code, atom))
			atoms = (struct sl_etm4_atoms){ atoms.bits >> 1, atoms.count - 1 };
		code.node = atoms.count ? sl_graph_follow(&stream->worker->graph, code.node, atom)
					: SL_NO_NODE;
	}
}

/* Runs the instructions before @end, of which none can be a waypoint. */
static void run_until(struct sl_trace_stream *stream, uint64_t end)
{
	while (stream->state.position == SL_AT_PC && stream->state.pc != end) {
		struct sl_code_ref code = next_block(stream);
		const struct sl_node *node = node_of(stream, code);
		uint64_t distance = end - stream->state.pc, count = distance / SL_A64_SIZE;

		if (!code.node)
			return;
		if (end < stream->state.pc || distance % SL_A64_SIZE ||
		    (count >= node->length && node->ending))
			mismatch(stream);
		else if (count < node->length)
			run_part(stream, code, (uint32_t)count);
		else
			run_block(stream, code, false);
	}
}

/* The instruction at @source was a taken waypoint, and none before it was taken. */
static void run_to_source(struct sl_trace_stream *stream, uint64_t source)
{
	struct sl_stream_state *state = &stream->state;

	if (state->position == SL_AFTER_INDIRECT)
		imply_return(stream);
	if (state->position == SL_AT_PC && source - state->pc > FURTHEST_SOURCE)
		mismatch(stream);
	if (state->position != SL_AT_PC)
		arrive(stream, source);
	for (bool there = false; !there;) {
		struct sl_code_ref code = next_block(stream);
		uint64_t last;

		if (!code.node)
			return;
		last = code.region->address + sl_node_last(node_of(stream, code));
		there = last >= source;
		if (there && (last != source || !node_of(stream, code)->ending))
			mismatch(stream);
		else
			run_block(stream, code, there);
	}
}

/* A Q element: so many instructions ran, and then the one at @next. */
static void run_counted(struct sl_trace_stream *stream, const struct sl_packet *q, uint64_t next)
{
	struct sl_code_ref code = next_block(stream);
	const struct sl_node *node = node_of(stream, code);
	uint64_t start = stream->state.pc;
	bool jumped = next != start + (uint64_t)q->number * SL_A64_SIZE;

	if (code.node && q->number == node->length) {
		run_block(stream, code, jumped || !(node->ending & SL_A64_CONDITIONAL));
	} else if (code.node && q->number && q->number < node->length && !jumped) {
		run_part(stream, code, q->number);
	} else {
		stream->stats.account.unplaced += q->number;
		sl_put_event(stream, SL_TRACE_UNKNOWN_PATH, q->number, start);
		lose_position(stream);
	}
	arrive(stream, next);
}

static void announce_exception(struct sl_trace_stream *stream, uint32_t type, uint64_t address)
{
	stream->stats.account.exceptions++;
	sl_put_event(stream, SL_TRACE_EXCEPTION, type, address);
	stream->state.handler_due = true;
	stream->state.may_narrow |= type == SL_EXCEPTION_RESET;
}

static void announce_handler(struct sl_trace_stream *stream, uint64_t address)
{
	if (stream->state.handler_due)
		sl_put_event(stream, SL_TRACE_HANDLER, 0, address);
	stream->state.handler_due = false;
}

/* @address is where the exception would return to: all before it ran. */
static void take_exception(struct sl_trace_stream *stream, const struct sl_packet *exception,
			   uint64_t address)
{
	struct sl_stream_state *state = &stream->state;

	if (exception->flags & SL_PACKET_AT_TARGET) {
		announce_handler(stream, address);
	} else {
		if (state->position == SL_AFTER_INDIRECT && state->return_count)
			imply_return(stream);
		run_until(stream, address);
	}
	arrive(stream, address);
	announce_exception(stream, exception->number, address);
}

static void take_exception_without_address(struct sl_trace_stream *stream, uint32_t type)
{
	lose_position(stream);
	if (type == SL_ETE_TRANSACTION_FAILED)
		sl_put_event(stream, SL_TRACE_TRANSACTION, SL_TRANSACTION_FAIL, 0);
	else
		announce_exception(stream, type, 0);
}

static bool set_context(struct sl_trace_stream *stream, const struct sl_packet *packet)
{
	struct sl_stream_state *state = &stream->state;
	struct sl_trace_context context = state->context;
	bool narrow = !(packet->context & SL_ETM4_CONTEXT_64_BIT);

	context.level = packet->context & SL_ETM4_CONTEXT_EL;
	context.secure = !(packet->context & SL_ETM4_CONTEXT_NON_SECURE);
	if (packet->context & SL_ETM4_CONTEXT_HAS_ID) {
		context.has_id = true;
		context.id = packet->id;
	}
	if (packet->context & SL_ETM4_CONTEXT_HAS_VMID) {
		context.has_vmid = true;
		context.vmid = packet->vmid;
	}
	/* Only a return to a lower level enters 32-bit code. Any other entry is damage. */
	if (narrow && !state->narrow && !state->may_narrow && context.level >= state->context.level)
		return false;
	stream->stats.narrow_contexts += narrow;
	state->narrow = narrow;
	state->may_narrow = false;
	if (sl_numbers_stretches(stream->worker))
		context.stretch += memcmp(&context, &state->context, sizeof(context)) != 0;
	sl_put_context(stream, &context);
	return true;
}

static void take_address(struct sl_trace_stream *stream, uint64_t address)
{
	struct sl_stream_state *state = &stream->state;
	struct sl_packet waiting;

	if (!state->waiting.kind) {
		announce_handler(stream, address);
		arrive(stream, address);
		return;
	}
	waiting = state->waiting;
	state->waiting = (struct sl_packet){ 0 };
	if (waiting.kind == SL_PACKET_Q)
		run_counted(stream, &waiting, address);
	else
		take_exception(stream, &waiting, address);
}

/* A periodic sync. The walk goes on, and a return just before it may still need its target. */
static void resync(struct sl_stream_state *state)
{
	bool due = state->position == SL_AFTER_INDIRECT && state->return_count;
	uint64_t target = due ? pop_return(state) : 0;

	empty_returns(state);
	if (due)
		push_return(state, target);
	state->may_narrow = true;
}

static void trace_on(struct sl_trace_stream *stream)
{
	struct sl_stream_state *state = &stream->state;

	if (state->position != SL_NOWHERE || state->handler_due)
		sl_put_event(stream, SL_TRACE_BREAK, 0, 0);
	lose_position(stream);
	state->returns_lost = state->handler_due = false;
	state->waiting = (struct sl_packet){ 0 };
	state->may_narrow = true;
	if (sl_numbers_stretches(stream->worker))
		sl_put_stretch(stream);
}

/* The packets that stand for instructions. */
static bool apply_p0(struct sl_trace_stream *stream, const struct sl_packet *packet)
{
	if (stream->state.waiting.kind)
		return false;
	if (packet->kind != SL_PACKET_EXCEPTION)
		stream->state.handler_due = false;
	if (packet->kind == SL_PACKET_ATOMS)
		run_atoms(stream, packet->atoms);
	else if (packet->flags & SL_PACKET_ADDRESS_FOLLOWS)
		stream->state.waiting = *packet;
	else if (packet->kind == SL_PACKET_EXCEPTION)
		take_exception_without_address(stream, packet->number);
	else if (packet->kind == SL_PACKET_Q)
		run_counted(stream, packet, packet->value);
	else
		run_to_source(stream, packet->value);
	return true;
}

/* The packets that say nothing about the path. */
static void apply_aside(struct sl_trace_stream *stream, const struct sl_packet *packet)
{
	if (packet->kind == SL_PACKET_TIMESTAMP)
		sl_put_time(stream, packet->value);
	else if (packet->kind == SL_PACKET_EVENT)
		sl_put_event(stream, SL_TRACE_SIGNAL, packet->number, 0);
	else if (packet->kind == SL_PACKET_INSTRUMENTATION)
		sl_put_event(stream, SL_TRACE_INSTRUMENTATION, packet->number, packet->value);
	else if (packet->kind == SL_PACKET_TRANSACTION_START)
		sl_put_event(stream, SL_TRACE_TRANSACTION, SL_TRANSACTION_START, 0);
	else if (packet->kind == SL_PACKET_TRANSACTION_COMMIT)
		sl_put_event(stream, SL_TRACE_TRANSACTION, SL_TRANSACTION_COMMIT, 0);
	/* The count in a timestamp is part of the next cycle count packet's too. */
	else if (packet->kind == SL_PACKET_CYCLES && packet->flags & SL_PACKET_HAS_CYCLES)
		sl_put_event(stream, SL_TRACE_CYCLES, stream->state.parser.cycle_threshold,
			     packet->cycles);
}

bool sl_flow_apply(struct sl_trace_stream *stream, const struct sl_packet *packet)
{
	struct sl_packet *waiting = &stream->state.waiting;

	if (packet->flags & SL_PACKET_HAS_CONTEXT && !set_context(stream, packet))
		return false;
	switch (packet->kind) {
	case SL_PACKET_ATOMS:
	case SL_PACKET_EXCEPTION:
	case SL_PACKET_Q:
	case SL_PACKET_SOURCE:
		return apply_p0(stream, packet);
	case SL_PACKET_ADDRESS:
		take_address(stream, packet->value);
		break;
	case SL_PACKET_TRACE_INFO:
		resync(&stream->state);
		break;
	case SL_PACKET_TRACE_ON:
		trace_on(stream);
		break;
	case SL_PACKET_IGNORE: /* After an exception, ETE sends this for an unknown address. */
		if (waiting->kind == SL_PACKET_EXCEPTION && stream->setup->dialect.ete) {
			take_exception_without_address(stream, waiting->number);
			*waiting = (struct sl_packet){ 0 };
		}
		break;
	default:
		apply_aside(stream, packet);
	}
	return true;
}
