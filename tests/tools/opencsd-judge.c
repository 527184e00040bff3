/*
 * opencsd-judge [--count] [--sysroot DIR] [--buffer NAME] CAPTURE
 *
 * Decodes a capture with OpenCSD, frames and all. Sightline only opens the file and says what was
 * mapped. Prints the ranges as "sightline dump --ranges" does, or with --count only the number of
 * instructions: the least that a user of OpenCSD can ask for, and so the benchmark's peer.
 */
#include <inttypes.h>

#include "arch/coresight.h"
#include "decode/opencsd_config.h"
#include "open-trace.h"

#define RECENT_REGIONS 8

struct stream {
	struct sl_trace_context context;
	struct sl_code_space space;
	bool has_space;
	/* So that finding code costs OpenCSD next to nothing. */
	struct sl_code_region recent[RECENT_REGIONS];
	size_t next_recent;
};

/* OpenCSD decodes one sink, or one unframed stream, with one tree. */
struct tree {
	struct judge *judge;
	dcd_tree_handle_t handle;
	enum sl_framing framing;
	uint32_t origin;
	struct stream *streams[SL_TRACE_IDS];
};

struct judge {
	struct open_trace trace;
	SL_VEC(struct tree *) trees;
	uint64_t instructions;
};

static const struct sl_code_region *find_code(const struct sl_decoder_options *options,
					      struct stream *stream, uint64_t address)
{
	struct sl_code_region *region;

	if (!stream->has_space) {
		uint64_t before = stream->space.id;

		stream->space = (struct sl_code_space){ .until = UINT64_MAX };
		options->find_space(options->user, &stream->context, &stream->space);
		stream->has_space = true;
		if (stream->space.id != before)
			memset(stream->recent, 0, sizeof(stream->recent));
	}
	for (region = stream->recent; region < stream->recent + RECENT_REGIONS; region++)
		if (address - region->address < region->size)
			return region;
	region = &stream->recent[stream->next_recent++ % RECENT_REGIONS];
	*region = (struct sl_code_region){ 0 };
	options->find_code(options->user, stream->space.id, address, region);
	return region;
}

static uint32_t read_code(const void *context, ocsd_vaddr_t address, ocsd_mem_space_acc_t space,
			  uint8_t id, uint32_t wanted, uint8_t *out)
{
	const struct tree *tree = context;
	const struct sl_code_region *region =
		find_code(&tree->judge->trace.options, tree->streams[id], address);
	uint64_t offset = address - region->address;

	(void)space;
	if (!region->bytes || offset >= region->size)
		return 0;
	wanted = (uint32_t)SL_MIN(wanted, region->size - offset);
	memcpy(out, region->bytes + offset, wanted);
	return wanted;
}

static void change_context(struct stream *stream, const ocsd_pe_context *context)
{
	stream->context.level = (uint8_t)context->exception_level;
	stream->context.secure = context->security_level == ocsd_sec_secure;
	stream->context.has_id |= context->ctxt_id_valid;
	stream->context.has_vmid |= context->vmid_valid;
	stream->context.id = context->ctxt_id_valid ? context->context_id : stream->context.id;
	stream->context.vmid = context->vmid_valid ? context->vmid : stream->context.vmid;
	stream->has_space = false;
}

static ocsd_datapath_resp_t take_element(const void *context, ocsd_trc_index_t index, uint8_t id,
					 const ocsd_generic_trace_elem *element)
{
	const struct tree *tree = context;
	const struct open_trace *trace = &tree->judge->trace;
	struct stream *stream = tree->streams[id];

	(void)index;
	if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE) {
		tree->judge->instructions += element->num_instr_range;
		if (!trace->only_count)
			printf("%x %" PRIx64 " %" PRIx64 " %u\n",
			       trace->options.sources[stream->context.stream].trace_id,
			       element->st_addr, element->en_addr, element->num_instr_range);
	} else if (element->elem_type == OCSD_GEN_TRC_ELEM_PE_CONTEXT) {
		change_context(stream, &element->context);
	} else if (element->elem_type == OCSD_GEN_TRC_ELEM_TIMESTAMP) {
		stream->context.time = element->timestamp;
		stream->has_space &= element->timestamp >= stream->space.from &&
				     element->timestamp <= stream->space.until;
	}
	return OCSD_RESP_CONT;
}

static void add_stream(struct tree *tree, uint32_t index)
{
	const struct sl_trace_source *source = &tree->judge->trace.options.sources[index];
	uint32_t id = tree->framing == SL_FRAMING_NONE ? SL_TRACE_ID_FIRST : source->trace_id;
	struct sl_opencsd_config config = sl_opencsd_config(source, id);

	if (source->protocol == SL_PROTOCOL_NO_FLOW || !id || id > SL_TRACE_ID_LAST ||
	    tree->streams[id])
		return;
	tree->streams[id] = calloc(1, sizeof(struct stream));
	if (!tree->streams[id] ||
	    ocsd_dt_create_decoder(tree->handle, config.decoder, OCSD_CREATE_FLG_FULL_DECODER,
				   &config.registers, &(unsigned char){ 0 }) != OCSD_OK)
		give_up("OpenCSD refuses a tracer's registers");
	tree->streams[id]->context.stream = index;
}

static struct tree *tree_for(struct judge *judge, const struct sl_trace_piece *piece)
{
	const struct sl_decoder_options *options = &judge->trace.options;
	bool raw = piece->framing == SL_FRAMING_NONE;
	struct tree *tree;

	SL_VEC_EACH(known, &judge->trees)
		if ((*known)->framing == piece->framing && (*known)->origin == piece->origin)
			return *known;
	tree = calloc(1, sizeof(*tree));
	if (!tree || !sl_vec_push(&judge->trees, tree))
		give_up("out of memory");
	*tree = (struct tree){ .judge = judge, .framing = piece->framing, .origin = piece->origin };
	tree->handle =
		ocsd_create_dcd_tree(raw ? OCSD_TRC_SRC_SINGLE : OCSD_TRC_SRC_FRAME_FORMATTED,
				     OCSD_DFRMTR_FRAME_MEM_ALIGN | OCSD_DFRMTR_RESET_ON_4X_FSYNC);
	for (uint32_t i = 0; i < options->source_count; i++)
		if (piece->origin == (raw ? i : options->sources[i].sink))
			add_stream(tree, i);
	if (ocsd_dt_set_gen_elem_outfn(tree->handle, take_element, tree) != OCSD_OK ||
	    ocsd_dt_add_callback_trcid_mem_acc(tree->handle, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY,
					       read_code, tree) != OCSD_OK)
		give_up("cannot set OpenCSD up");
	return tree;
}

static void command(const struct tree *tree, ocsd_datapath_op_t operation)
{
	ocsd_dt_process_data(tree->handle, operation, 0, 0, NULL, NULL);
}

static void start_fragment(struct tree *tree, uint64_t tag)
{
	command(tree, OCSD_OP_RESET);
	for (size_t id = 0; id < SL_TRACE_IDS; id++) {
		struct stream *stream = tree->streams[id];

		if (!stream)
			continue;
		stream->context =
			(struct sl_trace_context){ .tag = tag, .stream = stream->context.stream };
		stream->has_space = false;
	}
}

static void feed(const struct tree *tree, const uint8_t *bytes, size_t size)
{
	size_t unit = tree->framing == SL_FRAMING_NONE ? 1 : SL_FRAME_SIZE;

	for (size_t at = 0; size - at >= unit;) {
		uint32_t part = (uint32_t)sl_round_down(SL_MIN(size - at, SL_MIB), unit), used = 0;

		if (OCSD_DATA_RESP_IS_FATAL(ocsd_dt_process_data(tree->handle, OCSD_OP_DATA,
								 (ocsd_trc_index_t)at, part,
								 bytes + at, &used)))
			command(tree, OCSD_OP_RESET);
		at += SL_MAX(used, unit);
	}
}

static void free_trees(struct judge *judge)
{
	SL_VEC_EACH(tree, &judge->trees) {
		ocsd_destroy_dcd_tree((*tree)->handle);
		for (size_t id = 0; id < SL_TRACE_IDS; id++)
			free((*tree)->streams[id]);
		free(*tree);
	}
	sl_vec_free(&judge->trees);
}

int main(int argc, char **argv)
{
	struct judge judge = { 0 };
	struct tree *tree = NULL;

	open_trace(&judge.trace, argc, argv);
	for (size_t i = 0; i < judge.trace.piece_count; i++) {
		const struct sl_trace_piece *piece = &judge.trace.pieces[i];

		if (!tree || !piece->continues) {
			tree = tree_for(&judge, piece);
			start_fragment(tree, piece->tag);
		}
		feed(tree, piece->data, piece->size);
		if (i + 1 == judge.trace.piece_count || !piece[1].continues)
			command(tree, OCSD_OP_EOT);
	}
	if (judge.trace.only_count)
		printf("%" PRIu64 "\n", judge.instructions);
	free_trees(&judge);
	close_trace(&judge.trace);
	return 0;
}
