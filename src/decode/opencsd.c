#include "decode/opencsd.h"

#include "base/dynlib.h"
#include "decode/opencsd_config.h"

#define OPENCSD_CALLS(X)                  \
	X(ocsd_create_dcd_tree)           \
	X(ocsd_destroy_dcd_tree)          \
	X(ocsd_dt_create_decoder)         \
	X(ocsd_dt_set_gen_elem_outfn)     \
	X(ocsd_dt_add_callback_mem_acc)   \
	X(ocsd_dt_attach_packet_callback) \
	X(ocsd_dt_process_data)           \
	X(ocsd_pkt_str)
SL_DYNLIB(sl_opencsd, OPENCSD_CALLS)

/* Frames are already undone, so OpenCSD sees one source, whose ID does not matter. */
#define ANY_TRACE_ID 1U

struct sl_foreign {
	const struct sl_opencsd *calls;
	dcd_tree_handle_t tree;
	ocsd_trace_protocol_t protocol;
	struct sl_trace_stream *stream;
	ocsd_trc_index_t index; /* Of the next byte. It wraps. */
};

static const char *kind_of(const struct sl_trace_source *source)
{
	if (source->protocol == SL_PROTOCOL_ETM3)
		return "ETMv3 trace";
	return source->protocol == SL_PROTOCOL_PTM ? "PTM trace" : "trace of 32-bit code";
}

enum sl_status sl_opencsd_open(const char *library, const struct sl_trace_source *source,
			       struct sl_opencsd **opencsd, struct sl_error *err)
{
	struct sl_opencsd calls;

	if (sl_opencsd_load(&calls, library, NULL) != SL_OK)
		return sl_fail(
			err, SL_E_UNSUPPORTED,
			"%s (trace ID 0x%x) needs OpenCSD, and %s cannot be loaded; install libopencsd1",
			kind_of(source), source->trace_id, library);
	*opencsd = malloc(sizeof(calls));
	if (!*opencsd)
		return sl_fail_memory(err);
	**opencsd = calls;
	return SL_OK;
}

static const struct sl_code_region *code_at(struct sl_trace_stream *stream, uint64_t address)
{
	const struct sl_code_region *region = sl_find_code(stream, address).region;

	return region && region->bytes ? region : NULL;
}

/* OpenCSD calls back with the lock held. It is released wherever our caller's code may run. */
static uint32_t read_code(const void *context, ocsd_vaddr_t address, ocsd_mem_space_acc_t space,
			  uint32_t wanted, uint8_t *out)
{
	const struct sl_foreign *foreign = context;
	const struct sl_code_region *region;
	uint64_t offset;

	(void)space;
	sl_dynlib_unlock();
	region = code_at(foreign->stream, address);
	sl_dynlib_lock();
	if (!region)
		return 0;
	offset = address - region->address;
	wanted = (uint32_t)SL_MIN(wanted, region->size - offset);
	memcpy(out, region->bytes + offset, wanted);
	return wanted;
}

static uint16_t ending_of(const ocsd_generic_trace_elem *element)
{
	static const uint16_t types[] = { [OCSD_INSTR_BR] = SL_ENDS_DIRECT,
					  [OCSD_INSTR_BR_INDIRECT] = SL_ENDS_INDIRECT,
					  [OCSD_INSTR_ISB] = SL_ENDS_ISB,
					  [OCSD_INSTR_WFI_WFE] = SL_ENDS_WAIT,
					  [OCSD_INSTR_TSTART] = SL_ENDS_TSTART };
	static const uint16_t subtypes[] = { [OCSD_S_INSTR_BR_LINK] = SL_ENDS_CALL,
					     [OCSD_S_INSTR_V8_RET] = SL_ENDS_RETURN,
					     [OCSD_S_INSTR_V8_ERET] = SL_ENDS_ERET,
					     [OCSD_S_INSTR_V7_IMPLIED_RET] = SL_ENDS_RETURN };
	uint16_t ending = element->last_i_type < SL_COUNT(types) ? types[element->last_i_type] : 0;

	if (!(ending & SL_A64_BRANCH))
		return ending;
	if (element->last_i_subtype < SL_COUNT(subtypes))
		ending |= subtypes[element->last_i_subtype];
	return ending | (element->last_instr_cond ? SL_ENDS_CONDITIONAL : 0);
}

static uint8_t set_of(ocsd_isa isa)
{
	if (isa == ocsd_isa_aarch64)
		return SL_SET_A64;
	return isa == ocsd_isa_arm ? SL_SET_A32 : SL_SET_T32;
}

static void take_range(struct sl_trace_stream *stream, const ocsd_generic_trace_elem *element)
{
	struct sl_range range = { .start = element->st_addr,
				  .region = code_at(stream, element->st_addr),
				  .size = (uint32_t)(element->en_addr - element->st_addr),
				  .instructions = element->num_instr_range,
				  .ending = ending_of(element),
				  .set = set_of(element->isa) };

	if (!range.region || !range.size)
		return;
	range.taken = element->last_instr_exec && range.ending & SL_A64_BRANCH;
	sl_put_edge(stream, range.start);
	sl_put_range(stream, &range, SL_NO_NODE);
	if (range.taken && sl_counts_edges(stream->worker))
		stream->state.branch = (struct sl_branch){
			sl_region_place(range.region, element->en_addr - element->last_instr_sz),
			range.ending
		};
}

static void take_context(struct sl_trace_stream *stream, const ocsd_pe_context *traced)
{
	struct sl_trace_context context = stream->state.context;

	context.level = traced->el_valid ? (uint8_t)traced->exception_level : 0;
	context.secure = traced->security_level == ocsd_sec_secure;
	if (traced->ctxt_id_valid) {
		context.has_id = true;
		context.id = traced->context_id;
	}
	if (traced->vmid_valid) {
		context.has_vmid = true;
		context.vmid = traced->vmid;
	}
	sl_put_context(stream, &context);
}

/* Returns whether the path is interrupted. */
static bool take_interruption(struct sl_trace_stream *stream,
			      const ocsd_generic_trace_elem *element)
{
	switch (element->elem_type) {
	case OCSD_GEN_TRC_ELEM_NO_SYNC:
		if (element->unsync_eot_info == UNSYNC_BAD_PACKET)
			sl_put_gap(stream, SL_GAP_CORRUPT);
		else
			sl_put_event(stream, SL_TRACE_BREAK, 0, 0);
		return true;
	case OCSD_GEN_TRC_ELEM_TRACE_ON:
		if (element->trace_on_reason == TRACE_ON_OVERFLOW)
			sl_put_gap(stream, SL_GAP_OVERFLOW);
		else
			sl_put_event(stream, SL_TRACE_BREAK, 0, 0);
		return true;
	case OCSD_GEN_TRC_ELEM_ADDR_NACC:
		sl_put_missing(stream, sl_find_code(stream, element->st_addr).region,
			       element->st_addr);
		return true;
	case OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH:
		stream->stats.account.unplaced += element->num_instr_range;
		sl_put_event(stream, SL_TRACE_UNKNOWN_PATH, element->num_instr_range,
			     element->st_addr);
		return true;
	case OCSD_GEN_TRC_ELEM_EXCEPTION:
		stream->stats.account.exceptions++;
		sl_put_event(stream, SL_TRACE_EXCEPTION, element->exception_number,
			     element->excep_ret_addr ? element->en_addr : 0);
		return true;
	default:
		return element->elem_type == OCSD_GEN_TRC_ELEM_ADDR_UNKNOWN;
	}
}

static ocsd_datapath_resp_t take_element(const void *context, ocsd_trc_index_t index, uint8_t id,
					 const ocsd_generic_trace_elem *element)
{
	struct sl_trace_stream *stream = ((const struct sl_foreign *)context)->stream;

	(void)index, (void)id;
	sl_dynlib_unlock();
	/* OpenCSD does not tell of syncs, but it says nothing more than this before the first. */
	if (stream->state.phase != SL_SYNCED && element->elem_type != OCSD_GEN_TRC_ELEM_NO_SYNC &&
	    element->elem_type != OCSD_GEN_TRC_ELEM_EO_TRACE) {
		stream->state.phase = SL_SYNCED;
		stream->stats.account.syncs++;
	}
	if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE)
		take_range(stream, element);
	else if (element->elem_type == OCSD_GEN_TRC_ELEM_PE_CONTEXT)
		take_context(stream, &element->context);
	else if (element->elem_type == OCSD_GEN_TRC_ELEM_TIMESTAMP)
		sl_put_time(stream, element->timestamp);
	else if (take_interruption(stream, element))
		stream->state.branch = (struct sl_branch){ 0 };
	if (element->has_cc && element->elem_type != OCSD_GEN_TRC_ELEM_TIMESTAMP)
		sl_put_event(stream, SL_TRACE_CYCLES, 0, element->cycle_count);
	sl_dynlib_lock();
	return OCSD_RESP_CONT;
}

static void list_packet(const void *context, ocsd_datapath_op_t operation, ocsd_trc_index_t index,
			const void *packet, uint32_t size, const uint8_t *bytes)
{
	const struct sl_foreign *foreign = context;
	char text[256];

	if (operation != OCSD_OP_DATA ||
	    foreign->calls->ocsd_pkt_str(foreign->protocol, packet, text, sizeof(text)) != OCSD_OK)
		return;
	sl_dynlib_unlock();
	sl_put_packet(foreign->stream,
		      (struct sl_trace_packet){ .kind = SL_PACKET_OTHER,
						.offset = foreign->stream->offset + index,
						.bytes = bytes,
						.size = size },
		      text);
	sl_dynlib_lock();
}

static bool attach(struct sl_foreign *foreign, bool lists)
{
	const struct sl_opencsd *calls = foreign->calls;
	struct sl_opencsd_config config =
		sl_opencsd_config(&foreign->stream->setup->source, ANY_TRACE_ID);
	int flags = lists ? OCSD_CREATE_FLG_PACKET_PROC : OCSD_CREATE_FLG_FULL_DECODER;
	dcd_tree_handle_t tree = calls->ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
	unsigned char id;

	foreign->tree = tree;
	foreign->protocol = config.protocol;
	if (!tree || calls->ocsd_dt_create_decoder(tree, config.decoder, flags, &config.registers,
						   &id) != OCSD_OK)
		return false;
	if (lists)
		return calls->ocsd_dt_attach_packet_callback(tree, id, OCSD_C_API_CB_PKT_MON,
							     (void *)list_packet,
							     foreign) == OCSD_OK;
	return calls->ocsd_dt_set_gen_elem_outfn(tree, take_element, foreign) == OCSD_OK &&
	       calls->ocsd_dt_add_callback_mem_acc(tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY,
						   read_code, foreign) == OCSD_OK;
}

static struct sl_foreign *start(struct sl_trace_stream *stream)
{
	const struct sl_decode_setup *setup = stream->worker->setup;
	struct sl_foreign *foreign = calloc(1, sizeof(*foreign));
	bool attached;

	if (!foreign) {
		sl_worker_note(stream->worker, SL_E_MEMORY);
		return NULL;
	}
	foreign->calls = setup->opencsd;
	foreign->stream = stream;
	sl_dynlib_lock();
	attached = attach(foreign, setup->mode == SL_DECODE_PACKETS);
	sl_dynlib_unlock();
	if (attached)
		return foreign;
	sl_foreign_free(foreign);
	return NULL;
}

static void command(const struct sl_foreign *foreign, ocsd_datapath_op_t operation)
{
	sl_dynlib_lock();
	foreign->calls->ocsd_dt_process_data(foreign->tree, operation, 0, 0, NULL, NULL);
	sl_dynlib_unlock();
}

/* Returns false if OpenCSD can decode no further. */
static bool offer(const struct sl_foreign *foreign, const uint8_t *bytes, size_t size,
		  uint32_t *used)
{
	ocsd_datapath_resp_t response;

	sl_dynlib_lock();
	response = foreign->calls->ocsd_dt_process_data(foreign->tree, OCSD_OP_DATA, foreign->index,
							(uint32_t)size, bytes, used);
	sl_dynlib_unlock();
	return !OCSD_DATA_RESP_IS_FATAL(response);
}

void sl_foreign_feed(struct sl_trace_stream *stream, const uint8_t *bytes, size_t size)
{
	struct sl_foreign *foreign = stream->foreign ? stream->foreign : start(stream);

	stream->foreign = foreign;
	if (!foreign) {
		/* OpenCSD has refused the registers. */
		stream->stats.account.skipped += size;
		return;
	}
	while (size && sl_worker_ok(stream->worker)) {
		uint32_t used = 0;

		if (!offer(foreign, bytes, size, &used)) {
			sl_put_gap(stream, SL_GAP_CORRUPT);
			stream->state.branch = (struct sl_branch){ 0 };
			command(foreign, OCSD_OP_RESET);
		}
		used = (uint32_t)SL_MIN(SL_MAX(used, 1), size);
		foreign->index += used;
		bytes += used;
		size -= used;
	}
}

void sl_foreign_close(struct sl_trace_stream *stream)
{
	command(stream->foreign, OCSD_OP_EOT);
	sl_foreign_free(stream->foreign);
	stream->foreign = NULL;
}

void sl_foreign_free(struct sl_foreign *foreign)
{
	if (foreign && foreign->tree) {
		sl_dynlib_lock();
		foreign->calls->ocsd_destroy_dcd_tree(foreign->tree);
		sl_dynlib_unlock();
	}
	free(foreign);
}
