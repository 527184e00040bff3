/* What a perf.data file says of the maps and jitdump files of JIT compilers. */
#include "capture/perf/reader.h"

enum sl_status sl_perf_note_jitdump(struct sl_perf_reader *reader, int32_t pid, const char *path,
				    bool sealed, struct sl_error *err)
{
	struct sl_jit *jit = sl_jits_get(&reader->jits, pid);

	if (!jit)
		return sl_fail_memory(err);
	jit->dump_is_unsealed = !sealed;
	return sl_capture_set_text(&jit->dump.path, path, PATH_MAX, err);
}

/* "PID,SIZE,DIGEST", and for a jitdump file perhaps ",OFFSET". */
static bool read_fact(struct sl_jits *jits, const char *value, bool is_dump)
{
	struct sl_jit_file *file;
	struct sl_jit *jit;
	char *rest;

	jit = sl_jits_get(jits, (int32_t)strtol(value, &rest, 10));
	if (!jit || *rest != ',')
		return jit != NULL;
	file = is_dump ? &jit->dump : &jit->map;
	file->size = strtoull(rest + 1, &rest, 10);
	value = rest + (*rest == ',');
	file->digest = sl_build_id_parse(&value);
	if (is_dump && *value == ',') {
		jit->has_clock = true;
		jit->clock_offset = strtoll(value + 1, NULL, 10);
	}
	return true;
}

enum sl_status sl_perf_place_jit_code(struct sl_perf_reader *reader, uint64_t until,
				      struct sl_error *err)
{
	struct sl_capture *capture = reader->capture;

	SL_VEC_EACH(fact, &capture->facts) {
		const bool is_dump = strcmp(fact->name, SL_FACT_JITDUMP) == 0;

		if ((is_dump || strcmp(fact->name, SL_FACT_JIT_MAP) == 0) &&
		    !read_fact(&reader->jits, fact->value, is_dump))
			return sl_fail_memory(err);
	}
	reader->jits.monotonic = capture->timed && !capture->origin.board &&
				 reader->layouts.count && reader->layouts.items[0].monotonic;
	return sl_jits_place(&reader->jits, &capture->system, until, err);
}
