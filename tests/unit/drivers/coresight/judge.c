#include "unit/drivers/coresight/judge.h"

#include <opencsd/c_api/opencsd_c_api.h>
#include <sightline/decode.h>

/* What both judges do */

static struct verdict *new_verdict(const struct lab *lab)
{
	struct verdict *verdict = calloc(1, sizeof(*verdict));

	assert_non_null(verdict);
	verdict->lab = lab;
	return verdict;
}

void verdict_free(struct verdict *verdict)
{
	for (size_t cpu = 0; cpu < LAB_CPUS; cpu++)
		sl_vec_free(&verdict->cpus[cpu].path);
	free(verdict);
}

static void add_range(struct decoded *cpu, uint64_t start, uint64_t end)
{
	for (cpu->next.address = start; cpu->next.address < end; cpu->next.address += SL_A64_SIZE) {
		assert_true(sl_vec_push(&cpu->path, cpu->next));
		cpu->next.joined = true;
	}
}

static bool is_raw(const struct lab_fragment *fragment)
{
	return fragment->flags & PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW;
}

/* As a recorder learns of it: from HW_ID, and from the registers. */
static struct sl_trace_source source_of(const struct lab *lab, int cpu)
{
	const struct sl_device *tracer = lab->cs->cpus.items[cpu].tracer->info;
	uint64_t hw_id = lab->cpus[cpu].hw_id;

	return (struct sl_trace_source){
		.protocol =
			!strcmp(tracer->kind->prefix, "ete") ? SL_PROTOCOL_ETE : SL_PROTOCOL_ETM4,
		.sink = (uint32_t)SL_GET(SL_HW_ID_SINK, hw_id),
		.trace_id = (uint32_t)SL_GET(SL_HW_ID_TRACE_ID, hw_id),
		.config = lab_peek(lab, tracer->name, SL_TRCCONFIGR),
		.idr0 = lab_peek(lab, tracer->name, SL_TRCIDR0),
		.idr1 = lab_peek(lab, tracer->name, SL_TRCIDR1),
		.idr2 = lab_peek(lab, tracer->name, SL_TRCIDR2),
		.devarch = lab_peek(lab, tracer->name, SL_CS_DEVARCH),
	};
}

/* OpenCSD */

struct pass {
	struct verdict *verdict;
	struct decoded *by_id[SL_TRACE_IDS];
	struct decoded *only; /* For raw trace. */
};

static void count_cycles(struct decoded *cpu, uint32_t cycles)
{
	cpu->least_cycles = cpu->cycle_packets++ ? SL_MIN(cpu->least_cycles, cycles) : cycles;
	cpu->cycles += cycles;
}

static ocsd_datapath_resp_t on_element(const void *context, ocsd_trc_index_t index, uint8_t id,
				       const ocsd_generic_trace_elem *element)
{
	const struct pass *pass = context;
	struct decoded *cpu = pass->only ? pass->only : pass->by_id[id];

	(void)index;
	switch (element->elem_type) {
	case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
		add_range(cpu, element->st_addr, element->en_addr);
		break;
	case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
		cpu->next.tid = element->context.context_id;
		break;
	case OCSD_GEN_TRC_ELEM_TIMESTAMP:
		cpu->next.time = element->timestamp;
		cpu->timestamps++;
		break;
	case OCSD_GEN_TRC_ELEM_CYCLE_COUNT:
		count_cycles(cpu, element->cycle_count);
		break;
	case OCSD_GEN_TRC_ELEM_EXCEPTION:
		cpu->exceptions++;
		cpu->next.joined = false;
		break;
	case OCSD_GEN_TRC_ELEM_ADDR_NACC:
		return OCSD_RESP_FATAL_INVALID_DATA;
	default:
		cpu->next.joined = false;
	}
	return OCSD_RESP_CONT;
}

static void on_packet(const void *context, ocsd_datapath_op_t op, ocsd_trc_index_t index,
		      const void *packet, uint32_t size, const uint8_t *bytes)
{
	const ocsd_etmv4_i_pkt *parsed = packet;

	(void)index;
	if (op == OCSD_OP_DATA && size && parsed->type != ETM4_PKT_I_NOTSYNC)
		((const struct pass *)context)->verdict->headers[bytes[0]]++;
}

static uint32_t read_code(const void *program, ocsd_vaddr_t address, ocsd_mem_space_acc_t space,
			  uint32_t size, uint8_t *bytes)
{
	const struct region *region = program_region(program, address);

	(void)space;
	if (!region)
		return 0;
	size = (uint32_t)SL_MIN(size, sizeof(region->code) - (address - region->address));
	memcpy(bytes, (const uint8_t *)region->code + (address - region->address), size);
	return size;
}

static void add_decoder(dcd_tree_handle_t tree, struct pass *pass, struct sl_trace_source source)
{
	const ocsd_ete_cfg ete = { .reg_idr0 = source.idr0,
				   .reg_idr1 = source.idr1,
				   .reg_idr2 = source.idr2,
				   .reg_devarch = source.devarch,
				   .reg_configr = source.config,
				   .reg_traceidr = source.trace_id,
				   .arch_ver = ARCH_AA64,
				   .core_prof = profile_CortexA };
	const ocsd_etmv4_cfg etm = { .reg_idr0 = source.idr0,
				     .reg_idr1 = source.idr1,
				     .reg_idr2 = source.idr2,
				     .reg_configr = source.config,
				     .reg_traceidr = source.trace_id,
				     .arch_ver = ARCH_AA64,
				     .core_prof = profile_CortexA };
	bool is_ete = source.protocol == SL_PROTOCOL_ETE;
	unsigned char id;

	assert_int_equal(ocsd_dt_create_decoder(
				 tree, is_ete ? OCSD_BUILTIN_DCD_ETE : OCSD_BUILTIN_DCD_ETMV4I,
				 OCSD_CREATE_FLG_FULL_DECODER, is_ete ? (const void *)&ete : &etm,
				 &id),
			 OCSD_OK);
	/* OpenCSD 1.3 cannot show the packets of an ETE through its C interface. */
	if (!is_ete)
		assert_int_equal(ocsd_dt_attach_packet_callback(tree, id, OCSD_C_API_CB_PKT_MON,
								(void *)on_packet, pass),
				 OCSD_OK);
}

/* The fragment is from the sink of the CPU that wrote its record. */
static dcd_tree_handle_t make_tree(struct pass *pass, const struct lab_fragment *fragment)
{
	const struct lab *lab = pass->verdict->lab;
	uint32_t sink = source_of(lab, fragment->cpu).sink;
	dcd_tree_handle_t tree = ocsd_create_dcd_tree(
		is_raw(fragment) ? OCSD_TRC_SRC_SINGLE : OCSD_TRC_SRC_FRAME_FORMATTED,
		OCSD_DFRMTR_FRAME_MEM_ALIGN | OCSD_DFRMTR_RESET_ON_4X_FSYNC);

	pass->only = is_raw(fragment) ? &pass->verdict->cpus[fragment->cpu] : NULL;
	for (int cpu = 0; cpu < lab->cpu_count; cpu++)
		if (lab->cpus[cpu].hw_id && SL_GET(SL_HW_ID_SINK, lab->cpus[cpu].hw_id) == sink) {
			add_decoder(tree, pass, source_of(lab, cpu));
			pass->by_id[source_of(lab, cpu).trace_id] = &pass->verdict->cpus[cpu];
		}
	ocsd_dt_add_callback_mem_acc(tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY, read_code,
				     &lab->program);
	ocsd_dt_set_gen_elem_outfn(tree, on_element, pass);
	return tree;
}

struct verdict *judge_by_opencsd(const struct lab *lab)
{
	struct pass pass = { .verdict = new_verdict(lab) };

	SL_VEC_EACH(fragment, &lab->fragments) {
		dcd_tree_handle_t tree = fragment->bytes.size ? make_tree(&pass, fragment) : NULL;
		uint32_t done = 0;

		if (!tree)
			continue;
		assert_true(OCSD_DATA_RESP_IS_CONT(
			ocsd_dt_process_data(tree, OCSD_OP_DATA, 0, (uint32_t)fragment->bytes.size,
					     (const uint8_t *)fragment->bytes.data, &done)));
		assert_int_equal(done, fragment->bytes.size);
		ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
		ocsd_destroy_dcd_tree(tree);
	}
	return pass.verdict;
}

/* Sightline. Stream n is CPU n. */

static void find_code(void *verdict, uint64_t space, uint64_t address, struct sl_code_region *found)
{
	const struct region *region =
		program_region(&((struct verdict *)verdict)->lab->program, address);

	(void)space;
	if (region)
		*found = (struct sl_code_region){ region->address, sizeof(region->code),
						  (const uint8_t *)region->code, .image = region };
}

static enum sl_status on_ranges(void *verdict, uint32_t stream, const struct sl_range *ranges,
				size_t count)
{
	for (size_t i = 0; i < count; i++)
		add_range(&((struct verdict *)verdict)->cpus[stream], ranges[i].start,
			  ranges[i].start + ranges[i].size);
	return SL_OK;
}

static enum sl_status on_event(void *verdict, const struct sl_trace_event *event)
{
	struct decoded *cpu = &((struct verdict *)verdict)->cpus[event->context->stream];

	cpu->next.tid = event->context->id;
	cpu->overflows += event->kind == SL_TRACE_GAP && event->number == SL_GAP_OVERFLOW;
	if (event->kind == SL_TRACE_BREAK || event->kind == SL_TRACE_GAP ||
	    event->kind == SL_TRACE_EXCEPTION)
		cpu->next.joined = false;
	return SL_OK;
}

static void feed(struct sl_decoder *decoder, const struct lab *lab,
		 const struct lab_fragment *fragment)
{
	struct sl_trace_piece piece = { .data = fragment->bytes.data,
					.size = fragment->bytes.size };

	piece.framing = is_raw(fragment) ? SL_FRAMING_NONE : SL_FRAMING_MEMORY;
	piece.origin =
		is_raw(fragment) ? (uint32_t)fragment->cpu : source_of(lab, fragment->cpu).sink;
	assert_ok(sl_decoder_feed(decoder, &piece, 1, sizeof(piece), &test_error));
}

struct verdict *judge_by_sightline(const struct lab *lab)
{
	struct sl_trace_source sources[LAB_CPUS];
	const struct sl_decoder_options options = {
		.size = sizeof(options),
		.sources = sources,
		.source_count = (size_t)lab->cpu_count,
		.source_size = sizeof(*sources),
		.user = new_verdict(lab),
		.find_code = find_code,
		.on_ranges = on_ranges,
		.on_event = on_event,
	};
	const struct sl_stream_account *total;
	struct sl_decoder *decoder;

	for (int cpu = 0; cpu < lab->cpu_count; cpu++)
		sources[cpu] = lab->cpus[cpu].hw_id
				       ? source_of(lab, cpu)
				       : (struct sl_trace_source){ SL_PROTOCOL_NO_FLOW,
								   (uint32_t)cpu, .trace_id = 1 };
	assert_ok(sl_decoder_new(&options, &decoder, &test_error));
	SL_VEC_EACH(fragment, &lab->fragments)
		if (fragment->bytes.size)
			feed(decoder, lab, fragment);
	assert_ok(sl_decoder_finish(decoder, &test_error));
	total = sl_decoder_account(decoder)->total;
	assert_int_equal(total->gaps[SL_GAP_CORRUPT] + total->gaps[SL_GAP_NO_IMAGE], 0);
	sl_decoder_free(decoder);
	return options.user;
}

/* Comparing */

static bool is_same_step(const struct lab_step *one, const struct lab_step *other)
{
	return one->address == other->address && one->tid == other->tid;
}

void assert_same_path(const lab_path *decoded, const lab_path *ran)
{
	for (size_t i = 0; i < SL_MIN(decoded->count, ran->count); i++) {
		const struct lab_step *got = &decoded->items[i], *wanted = &ran->items[i];

		if (!is_same_step(got, wanted) || got->joined != wanted->joined)
			fail_msg("step %zu is %#lx in %u (joined: %d), not %#lx in %u (%d)", i,
				 got->address, got->tid, got->joined, wanted->address, wanted->tid,
				 wanted->joined);
	}
	assert_int_equal(decoded->count, ran->count);
}

static bool ran_so(const struct lab_step *decoded, const struct lab_step *ran, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (!is_same_step(&decoded[i], &ran[i]) || (i && !ran[i].joined))
			return false;
	return true;
}

void assert_true_part(const lab_path *decoded, const lab_path *ran)
{
	for (size_t start = 0, at = 0, length; start < decoded->count;
	     start += length, at += length) {
		for (length = 1; start + length < decoded->count; length++)
			if (!decoded->items[start + length].joined)
				break;
		while (at + length <= ran->count &&
		       !ran_so(decoded->items + start, ran->items + at, length))
			at++;
		if (at + length > ran->count)
			fail_msg("the %zu steps from %zu on never ran", length, start);
	}
}

void assert_exact(struct lab *lab)
{
	judge *const judges[] = { judge_by_opencsd, judge_by_sightline };

	lab_finish(lab);
	assert_false(lab_flags(lab) & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_COLLISION));
	for (size_t i = 0; i < SL_COUNT(judges); i++) {
		struct verdict *verdict = judges[i](lab);

		for (int cpu = 0; cpu < lab->cpu_count; cpu++)
			assert_same_path(&verdict->cpus[cpu].path, &lab->cpus[cpu].ran);
		verdict_free(verdict);
	}
}
