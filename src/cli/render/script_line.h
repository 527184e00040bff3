/* Samples and branches in the text form of perf script, as Linux 7.2's perf prints it. */
#ifndef SL_CLI_RENDER_SCRIPT_LINE_H
#define SL_CLI_RENDER_SCRIPT_LINE_H

#include "analysis/input/functions.h"
#include "analysis/queries/path_log.h"

/* X(NAME, name, the bit of sample_type that a sample needs for it) */
/* clang-format off */
#define CLI_SCRIPT_FIELDS(X) \
	X(COMM, comm, PERF_SAMPLE_TID) X(PID, pid, PERF_SAMPLE_TID) X(TID, tid, PERF_SAMPLE_TID) \
	X(CPU, cpu, PERF_SAMPLE_CPU) X(TIME, time, PERF_SAMPLE_TIME) X(PERIOD, period, 0) \
	X(EVENT, event, 0) X(FLAGS, flags, 0) X(CALLINDENT, callindent, 0) \
	X(ADDR, addr, PERF_SAMPLE_ADDR) X(DATA_SRC, data_src, PERF_SAMPLE_DATA_SRC) \
	X(WEIGHT, weight, PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT) \
	X(INS_LAT, ins_lat, PERF_SAMPLE_WEIGHT_STRUCT) X(RETIRE_LAT, retire_lat, PERF_SAMPLE_WEIGHT_STRUCT) \
	X(IP, ip, 0) X(SYM, sym, 0) X(SYMOFF, symoff, 0) X(DSO, dso, 0) X(DSOFF, dsoff, 0) \
	X(SRCLINE, srcline, 0) X(BRSTACK, brstack, PERF_SAMPLE_BRANCH_STACK) \
	X(BRSTACKSYM, brstacksym, PERF_SAMPLE_BRANCH_STACK) \
	X(BRSTACKOFF, brstackoff, PERF_SAMPLE_BRANCH_STACK) \
	X(PHYS_ADDR, phys_addr, PERF_SAMPLE_PHYS_ADDR)
/* clang-format on */

#define CLI_FIELD_NUMBER(upper, lower, needs) CLI_FIELD_##upper,
enum cli_script_field {
	CLI_SCRIPT_FIELDS(CLI_FIELD_NUMBER) CLI_FIELDS
};

#define CLI_FIELD(name) SL_BIT(CLI_FIELD_##name)

/* How lines are printed. */
struct cli_script_form {
	const struct sl_capture *capture;
	struct sl_functions *functions;
	int event_width;
	int source_width; /* Of the widest data_src so far. */
	bool nanoseconds, no_inline, no_stacks;
	uint64_t max_stack; /* 0 for no limit. */
};

/* What every line begins with. */
struct cli_script_line {
	uint32_t fields; /* CLI_FIELD() of each that is printed. */
	const char *comm, *event;
	int32_t pid, tid, cpu;
	uint64_t time, period;
};

/* Those of its fields that @sample has the data for. */
uint32_t cli_script_fields_of(const struct sl_sample *sample);
enum sl_status cli_script_sample(struct cli_script_form *form, const struct cli_script_line *line,
				 const struct sl_item *item, struct sl_error *err);
enum sl_status cli_script_entry(struct cli_script_form *form, const struct cli_script_line *line,
				const struct sl_path_entry *entry, struct sl_error *err);
/* Appends a union perf_mem_data_src, in words. */
void cli_script_data_source(struct sl_buffer *text, uint64_t source);

#endif
