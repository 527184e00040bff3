/* Records that the kernel does not send: for what ran before the recording, and for the vDSO. */
#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/parse.h"
#include "base/scanner.h"
#include "capture/kcore.h"
#include "capture/proc_maps.h"
#include "image/name_list.h"
#include "session/recorder/internal.h"

#define KERNEL_NAME "[kernel.kallsyms]_stext"
#define POKE_SIZE   (32 * SL_KIB)

/* Adds a record, as sl_record_make() builds it. One that is too long is left out. */
static enum sl_status add(struct sl_recorder *recorder, const void *head, size_t head_size,
			  struct iovec tail, const struct sl_record_trailer *trailer,
			  struct sl_error *err)
{
	const struct perf_event_header *header = head;
	struct sl_buffer record = { 0 };
	enum sl_status status = sl_record_make(&record, head, head_size, tail, trailer, err);

	if (status == SL_OK && header->type == PERF_RECORD_MMAP2 &&
	    header->misc == PERF_RECORD_MISC_USER)
		status = sl_record_mapping(recorder, -1, (const void *)record.data, err);
	else if (status == SL_OK)
		status = sl_recorder_add(recorder, (const void *)record.data, err);
	else if (status == SL_E_LIMIT)
		status = SL_OK;
	sl_buffer_free(&record);
	return status;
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

		SL_TRY(add(recorder, &poke, offsetof(struct sl_perf_text_poke, bytes),
			   (struct iovec){ code->data + done, poke.new_length }, trailer, err));
	}
	return SL_OK;
}

/* Every process has the same vDSO, and the one that mapped it may be gone, so ours is copied. */
enum sl_status sl_record_code(struct sl_recorder *recorder, const struct sl_perf_mmap2 *mapping,
			      const char *name, const struct sl_record_trailer *trailer,
			      struct sl_error *err)
{
	struct sl_buffer code = { 0 };
	enum sl_status status = SL_OK;

	if (!recorder->options->code || sl_kernel_can(recorder->kernel, SL_CAN_POKE_CODE) ||
	    strcmp(name, "[vdso]") != 0)
		return SL_OK;
	if (sl_kernel_fetch_code(recorder->kernel, 0, getauxval(AT_SYSINFO_EHDR), mapping->length,
				 &code, NULL) == SL_OK)
		status = add_code(recorder, PERF_RECORD_MISC_USER, mapping->start, &code, trailer,
				  err);
	sl_buffer_free(&code);
	return status;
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
		const char *name = sl_parse_maps_line(line, &mapping);

		if (!name || !(mapping.protection & PROT_EXEC || recorder->options->data))
			continue;
		if (!(mapping.protection & PROT_EXEC))
			mapping.header.misc |= PERF_RECORD_MISC_MMAP_DATA;
		if (mapping.inode)
			sl_process_mapping_unescape((pid_t)pid, mapping.start,
						    mapping.start + mapping.length,
						    line + (name - line));
		status = add(recorder, &mapping, sizeof(mapping), sl_record_text(name), &trailer,
			     err);
		if (status == SL_OK)
			status = sl_record_code(recorder, &mapping, name, &trailer, err);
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
		status = add(recorder, &comm, sizeof(comm), sl_record_text(sl_buffer_text(&name)),
			     &trailer, err);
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

static bool watches_kernel(const struct sl_recorder *recorder)
{
	SL_VEC_EACH(evsel, &recorder->evsels)
		if (!evsel->attr.exclude_kernel &&
		    (sl_is_sampled(evsel) || evsel->role == SL_ROLE_AUX))
			return true;
	return false;
}

/* The notes are ELF's: the sizes of a name and of a value, a type, and then those two. */
static void find_build_id(const struct sl_buffer *notes, struct sl_perf_mmap2 *mapping)
{
	struct sl_scanner rest = { .at = (const uint8_t *)notes->data, .left = notes->size };

	while (rest.left) {
		uint32_t name_size = sl_take32(&rest), size = sl_take32(&rest);
		uint32_t type = sl_take32(&rest);
		const uint8_t *name = sl_take(&rest, sl_round_up(name_size, 4));
		const uint8_t *value = sl_take(&rest, sl_round_up(size, 4));

		if (name && value && type == NT_GNU_BUILD_ID && name_size == sizeof(ELF_NOTE_GNU) &&
		    memcmp(name, ELF_NOTE_GNU, name_size) == 0) {
			mapping->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
			mapping->build_id_size = (uint8_t)SL_MIN(size, SL_PERF_BUILD_ID_MAX);
			memcpy(mapping->build_id, value, mapping->build_id_size);
		}
	}
}

static enum sl_status add_modules(struct sl_recorder *recorder,
				  const struct sl_record_trailer *trailer, struct sl_error *err)
{
	struct sl_perf_mmap2 mapping = {
		.header = { .type = PERF_RECORD_MMAP2, .misc = PERF_RECORD_MISC_KERNEL },
		.pid = UINT32_MAX,
	};
	struct sl_buffer modules = { 0 };
	enum sl_status status = SL_OK;
	struct sl_module module;
	const char *rest;

	sl_kernel_view(recorder->kernel, &modules, NULL, "/proc/modules");
	rest = sl_buffer_text(&modules);
	while (status == SL_OK && sl_next_module(&rest, &module)) {
		mapping.start = module.address;
		mapping.length = module.size;
		status = add(recorder, &mapping, sizeof(mapping), sl_record_text(module.name),
			     trailer, err);
	}
	sl_buffer_free(&modules);
	return status;
}

/* As perf does it: the name ends in a symbol, whose address is also given as the offset. */
static enum sl_status add_kernel(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_record_trailer trailer = early_trailer(recorder, UINT32_MAX, 0);
	struct sl_perf_mmap2 mapping = {
		.header = { .type = PERF_RECORD_MMAP2, .misc = PERF_RECORD_MISC_KERNEL },
		.pid = UINT32_MAX,
	};
	struct sl_buffer text = { 0 };
	enum sl_status status = SL_OK;
	struct sl_file symbols;

	sl_kernel_view(recorder->kernel, &text, NULL, "/proc/kallsyms");
	symbols = (struct sl_file){ (const uint8_t *)text.data, text.size };
	mapping.start = mapping.offset = sl_kallsyms_address(&symbols, "_stext");
	mapping.length = sl_kallsyms_address(&symbols, "_etext") - mapping.start;
	if (mapping.start)
		status = sl_record_bytes(recorder, KERNEL_NAME, symbols, err);
	sl_buffer_clear(&text);
	sl_file_read("/sys/kernel/notes", &text, NULL);
	find_build_id(&text, &mapping);
	sl_buffer_free(&text);
	SL_TRY(status);
	if (!mapping.start) {
		sl_warn(recorder->target->log,
			"the kernel hides its addresses, so its functions will have no names; run as root, or add :u to the events");
		return SL_OK;
	}
	SL_TRY(add(recorder, &mapping, sizeof(mapping), sl_record_text(KERNEL_NAME), &trailer,
		   err));
	return add_modules(recorder, &trailer, err);
}

enum sl_status sl_record_kernel(struct sl_recorder *recorder, struct sl_error *err)
{
	return sl_kernel_can(recorder->kernel, SL_CAN_ATTACH) && watches_kernel(recorder)
		       ? add_kernel(recorder, err)
		       : SL_OK;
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
