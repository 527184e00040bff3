/* Records that the kernel does not send: for what ran before the recording, and for the vDSO. */
#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/parse.h"
#include "session/recorder_parts.h"

#define POKE_SIZE (32 * SL_KIB)

struct piece {
	const void *bytes;
	size_t size;
};

/* Joins a record's @fixed part, header included, to what follows it, and adds it. */
static enum sl_status add(struct sl_recorder *recorder, struct piece fixed, struct piece rest,
			  const struct sl_record_trailer *trailer, struct sl_error *err)
{
	struct sl_buffer record = { 0 };
	enum sl_status status;

	sl_buffer_add(&record, fixed.bytes, fixed.size);
	sl_buffer_add(&record, rest.bytes, rest.size);
	sl_buffer_align(&record, 8);
	sl_buffer_add(&record, trailer, sizeof(*trailer));
	status = sl_buffer_check(&record, err);
	if (status == SL_OK && record.size <= SL_PERF_RECORD_MAX) {
		struct perf_event_header *header = (void *)record.data;

		header->size = (uint16_t)record.size;
		status = sl_recorder_add(recorder, header, err);
		if (status == SL_OK && header->type == PERF_RECORD_MMAP2)
			status = sl_record_code(recorder, (const void *)header, err);
	}
	sl_buffer_free(&record);
	return status;
}

static struct piece text_piece(const char *text)
{
	return (struct piece){ text, strlen(text) + 1 };
}

/* At time 0, and from the event that tracks mappings. */
static struct sl_record_trailer early_trailer(const struct sl_recorder *recorder, uint32_t pid,
					      uint32_t tid)
{
	const struct sl_recorded_event *tracking = sl_vec_last(&recorder->recording.events);

	return (struct sl_record_trailer){ .pid = pid,
					   .tid = tid,
					   .id = tracking->ids.count ? tracking->ids.items[0] : 0 };
}

static enum sl_status add_code(struct sl_recorder *recorder, uint16_t mode, uint64_t address,
			       const struct sl_buffer *code,
			       const struct sl_record_trailer *trailer, struct sl_error *err)
{
	for (size_t done = 0; done < code->size; done += POKE_SIZE) {
		struct sl_perf_text_poke poke = {
			.header = { .type = PERF_RECORD_TEXT_POKE, .misc = mode },
			.address = address + done,
			.new_length = (uint16_t)SL_MIN(code->size - done, POKE_SIZE),
		};

		SL_TRY(add(recorder,
			   (struct piece){ &poke, offsetof(struct sl_perf_text_poke, bytes) },
			   (struct piece){ code->data + done, poke.new_length }, trailer, err));
	}
	return SL_OK;
}

/* Every process has the same vDSO, and the one that mapped it may be gone, so ours is copied. */
enum sl_status sl_record_code(struct sl_recorder *recorder, const struct sl_perf_mmap2 *mapping,
			      struct sl_error *err)
{
	struct sl_record_trailer trailer;
	struct sl_buffer code = { 0 };
	enum sl_status status = SL_OK;

	if (!recorder->options->code || sl_kernel_can(recorder->kernel, SL_CAN_POKE_CODE) ||
	    strcmp(mapping->name, "[vdso]") != 0)
		return SL_OK;
	memcpy(&trailer, (const char *)mapping + mapping->header.size - sizeof(trailer),
	       sizeof(trailer));
	if (sl_kernel_fetch_code(recorder->kernel, 0, getauxval(AT_SYSINFO_EHDR), mapping->length,
				 &code, NULL) == SL_OK)
		status = add_code(recorder, PERF_RECORD_MISC_USER, mapping->start, &code, &trailer,
				  err);
	sl_buffer_free(&code);
	return status;
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE NAME". Returns the name, or NULL if it is not code. */
static const char *parse_mapping(char *line, struct sl_perf_mmap2 *mapping)
{
	const char *access;

	mapping->start = strtoull(line, &line, 16);
	if (*line != '-')
		return NULL;
	mapping->length = strtoull(line + 1, &line, 16) - mapping->start;
	access = line + 1;
	if (strlen(line) < sizeof(" rwxp") || access[2] != 'x')
		return NULL;
	mapping->protection = PROT_EXEC | (access[0] == 'r' ? PROT_READ : 0) |
			      (access[1] == 'w' ? PROT_WRITE : 0);
	mapping->flags = access[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	mapping->offset = strtoull(access + 4, &line, 16);
	mapping->major = (uint32_t)strtoul(line, &line, 16);
	mapping->minor = (uint32_t)strtoul(line + (*line == ':'), &line, 16);
	mapping->inode = strtoull(line, &line, 10);
	line += strspn(line, " ");
	return *line ? line : "//anon";
}

static enum sl_status add_mappings(struct sl_recorder *recorder, uint32_t pid, struct sl_error *err)
{
	const struct sl_record_trailer trailer = early_trailer(recorder, pid, pid);
	struct sl_buffer maps = { 0 };
	enum sl_status status = SL_OK;
	char *rest = NULL, *line;

	if (sl_kernel_view(recorder->kernel, &maps, NULL, "/proc/%u/maps", pid) == SL_OK)
		rest = maps.data;
	while (status == SL_OK && (line = strsep(&rest, "\n"))) {
		struct sl_perf_mmap2 mapping = {
			.header = { .type = PERF_RECORD_MMAP2, .misc = PERF_RECORD_MISC_USER },
			.pid = pid,
			.tid = pid,
		};
		const char *name = parse_mapping(line, &mapping);

		if (name)
			status = add(recorder, (struct piece){ &mapping, sizeof(mapping) },
				     text_piece(name), &trailer, err);
	}
	sl_buffer_free(&maps);
	return status;
}

static enum sl_status add_thread(struct sl_recorder *recorder, uint32_t pid, uint32_t tid,
				 struct sl_error *err)
{
	const struct sl_record_trailer trailer = early_trailer(recorder, pid, tid);
	struct sl_perf_comm comm = { .header.type = PERF_RECORD_COMM, .pid = pid, .tid = tid };
	struct sl_buffer name = { 0 };
	enum sl_status status = SL_OK;

	if (sl_kernel_view(recorder->kernel, &name, NULL, "/proc/%u/task/%u/comm", pid, tid) ==
	    SL_OK)
		status = add(recorder, (struct piece){ &comm, sizeof(comm) },
			     text_piece(sl_buffer_text(&name)), &trailer, err);
	sl_buffer_free(&name);
	return status;
}

/* A process that has ended meanwhile, or that we may not look at, is passed over. */
static enum sl_status add_process(struct sl_recorder *recorder, uint32_t pid, struct sl_error *err)
{
	enum sl_status status = SL_OK;
	sl_names threads = { 0 };
	uint64_t tid;

	sl_kernel_list(recorder->kernel, &threads, NULL, "/proc/%u/task", pid);
	for (size_t i = 0; i < threads.count && status == SL_OK; i++)
		if (sl_parse_number(threads.items[i], &tid, NULL) == SL_OK)
			status = add_thread(recorder, pid, (uint32_t)tid, err);
	sl_names_free(&threads);
	return status == SL_OK ? add_mappings(recorder, pid, err) : status;
}

static enum sl_status add_processes(struct sl_recorder *recorder, struct sl_error *err)
{
	enum sl_status status = SL_OK;
	sl_names names = { 0 };
	uint64_t pid;

	sl_kernel_list(recorder->kernel, &names, NULL, "/proc");
	for (size_t i = 0; i < names.count && status == SL_OK; i++)
		if (sl_parse_number(names.items[i], &pid, NULL) == SL_OK)
			status = add_process(recorder, (uint32_t)pid, err);
	sl_names_free(&names);
	return status;
}

enum sl_status sl_record_existing(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_target *target = recorder->target;

	if (!sl_kernel_can(recorder->kernel, SL_CAN_ATTACH))
		return SL_OK;
	if (target->cpu_wide)
		return add_processes(recorder, err);
	if (target->options->scope.pid)
		return add_process(recorder, (uint32_t)target->options->scope.pid, err);
	return SL_OK;
}
