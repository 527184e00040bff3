#include "capture/capture.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arch/core_names.h"
#include "base/output.h"
#include "base/unpack.h"
#include "capture/formats.h"
#include "capture/limits.h"
#include "capture/registers.h"
#include "image/reach.h"

#define ADDRESS_OF(name) &sl_##name##_format,
static const struct sl_capture_format *const formats[] = { SL_CAPTURE_FORMATS(ADDRESS_OF) };

static enum sl_status map_stream(int fd, struct sl_file *file, struct sl_error *err)
{
	struct sl_spool spool = { 0 };
	enum sl_status status = sl_spool_add_fd(&spool, fd, err);

	if (status == SL_OK)
		status = sl_spool_map(&spool, file, err);
	sl_spool_free(&spool);
	return status;
}

static enum sl_status map_copy(struct sl_file bytes, struct sl_file *file, struct sl_error *err)
{
	struct sl_spool spool = { 0 };
	enum sl_status status = sl_spool_add(&spool, bytes.data, bytes.size, err);

	if (status == SL_OK)
		status = sl_spool_map(&spool, file, err);
	sl_spool_free(&spool);
	return status;
}

/* Only the user's own choice of capture may be a pipe; nothing that a capture names may. */
static enum sl_status map_pipe(const char *path, struct sl_file *file, struct sl_error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	enum sl_status status;

	if (fd < 0)
		return sl_fail_errno(err, "cannot read %s", path);
	status = map_stream(fd, file, err);
	close(fd);
	return status;
}

static void find_holes(struct sl_copy *copy, uint64_t start, uint64_t size)
{
	for (size_t i = 0; i < SL_COUNT(formats); i++)
		if (formats[i]->find_holes)
			formats[i]->find_holes(copy, start, size);
}

static enum sl_status map_input(struct sl_inputs *inputs, const char *path, struct sl_file *file,
				mode_t *type, struct sl_error *err)
{
	struct stat info;

	if (strcmp(path, "-") == 0 && isatty(STDIN_FILENO))
		return sl_fail(err, SL_E_INVALID,
			       "standard input is a terminal; pipe a capture in");
	if (strcmp(path, "-") == 0)
		return map_stream(STDIN_FILENO, file, err);
	if (stat(path, &info) != 0 && errno == ENOENT)
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"there is no capture %s; name one, or make one with 'sightline trace'",
			path);
	if (stat(path, &info) != 0)
		return sl_fail_errno(err, "cannot read %s", path);
	*type = info.st_mode & S_IFMT;
	if (S_ISFIFO(info.st_mode))
		return map_pipe(path, file, err);
	return S_ISDIR(info.st_mode) ? SL_OK
				     : sl_inputs_map_trace(inputs, path, find_holes, file, err);
}

static enum sl_status open_as_any(struct sl_capture *capture, const struct sl_read_options *options,
				  struct sl_error *err)
{
	mode_t type = S_IFIFO;
	const uint8_t *as_stored;

	if (options->bytes.data)
		SL_TRY(map_copy(options->bytes, &capture->file, err));
	else
		SL_TRY(map_input(&options->images->inputs, capture->path, &capture->file, &type,
				 err));
	as_stored = capture->file.data;
	capture->size_on_disk = capture->file.size;
	if (!options->raw)
		SL_TRY(sl_unpack_in_place(&capture->file, err));
	if (type != S_IFDIR && !capture->file.size)
		return sl_fail(err, SL_E_FORMAT, "%s is empty; record it again", capture->path);
	for (size_t i = 0; i < SL_COUNT(formats); i++) {
		if (formats[i]->recognises(capture, options)) {
			capture->format = formats[i];
			capture->growing = options->growing && formats[i]->update &&
					   type == S_IFREG && capture->file.data == as_stored;
			return formats[i]->open(capture, options, err);
		}
	}
	return sl_fail(
		err, SL_E_FORMAT,
		"%s is not a capture; give a perf.data, a bundle, or an APC or snapshot folder, "
		"or use --raw for a bare dump of a trace sink",
		capture->path);
}

static enum sl_status check_options(const struct sl_capture *capture,
				    const struct sl_read_options *options, struct sl_error *err)
{
	if (options->buffer && capture->format != &sl_snapshot_format)
		return sl_fail(
			err, SL_E_INVALID,
			"%s is not a snapshot folder, so it has no buffers; leave out --buffer",
			capture->path);
	if (options->raw_images.count && !capture->bare)
		return sl_fail(err, SL_E_INVALID,
			       "%s says where its code was, so --image has no use; name a folder "
			       "that holds the files with --sysroot",
			       capture->path);
	if (options->registers.count && !options->raw)
		return sl_fail(err, SL_E_INVALID,
			       "%s is not a bare dump, and describes itself; leave out --register",
			       capture->path);
	return SL_OK;
}

/* Every format that can state facts states these alike. */
static enum sl_status find_model(struct sl_capture *capture, struct sl_error *err)
{
	struct sl_origin *origin = &capture->origin;
	const char *const names[] = { SL_FACT_CORE, SL_FACT_MODEL, SL_FACT_QEMU };
	char **const fields[] = { &origin->core, &origin->model, &origin->qemu };

	origin->untimed = sl_facts_find(&capture->facts, SL_FACT_UNTIMED);
	for (size_t i = 0; i < SL_COUNT(names); i++) {
		const char *value = sl_facts_find(&capture->facts, names[i]);

		if (value)
			SL_TRY(sl_capture_set_text(fields[i], value, SL_MAX_CORE_NAMES, err));
	}
	return SL_OK;
}

enum sl_status sl_capture_open(const char *path, const struct sl_read_options *options,
			       struct sl_capture **out, struct sl_error *err)
{
	struct sl_capture *capture = calloc(1, sizeof(*capture));
	enum sl_status status;

	if (!capture)
		return sl_fail_memory(err);
	capture->system.images = options->images;
	capture->earlier_images = options->images->all.count;
	capture->complete_until = SL_END_OF_TIME;
	capture->threads = options->threads;
	capture->path = strdup(path);
	status = capture->path ? open_as_any(capture, options, err) : sl_fail_memory(err);
	if (status == SL_OK)
		status = check_options(capture, options, err);
	if (status == SL_OK)
		status = find_model(capture, err);
	if (status != SL_OK) {
		sl_capture_close(capture);
		return status;
	}
	sl_capture_find_completeness(capture);
	*out = capture;
	return SL_OK;
}

enum sl_status sl_capture_update(struct sl_capture *capture, struct sl_error *err)
{
	if (capture->complete_until == SL_END_OF_TIME)
		return SL_OK;
	SL_TRY(capture->format->update(capture, err));
	sl_capture_find_completeness(capture);
	return SL_OK;
}

/* Only a file's start is looked at, so a damaged capture is known for one too. */
static enum sl_status find_format(const char *path, const struct sl_capture_format **format,
				  struct sl_error *err)
{
	struct sl_capture capture = { .path = (char *)path };
	struct sl_error why;
	enum sl_status status = sl_file_map(path, &capture.file, &why);

	*format = NULL;
	if (status == SL_OK)
		status = sl_unpack_in_place(&capture.file, &why);
	for (size_t i = 0; status == SL_OK && capture.file.size && i < SL_COUNT(formats); i++)
		if (!*format && formats[i]->recognises(&capture, &(struct sl_read_options){ 0 }))
			*format = formats[i];
	sl_file_unmap(&capture.file);
	return status == SL_OK ? SL_OK : sl_pass_shortage(&why, err);
}

static bool is_exported(const char *path)
{
	struct sl_images images = { 0 };
	const struct sl_read_options options = { .images = &images };
	struct sl_capture *capture = NULL;
	const bool exported = sl_capture_open(path, &options, &capture, NULL) == SL_OK &&
			      sl_facts_find(&capture->facts, SL_FACT_EXPORTED);

	sl_capture_close(capture);
	sl_images_free(&images);
	return exported;
}

enum sl_status sl_capture_spare(const char *path, const char *option, const char *replaces,
				struct sl_error *err)
{
	const struct sl_capture_format *format;

	if (!path || strcmp(path, "-") == 0)
		return SL_OK;
	SL_TRY(sl_output_spare_program(path, option, err));
	SL_TRY(find_format(path, &format, err));
	if (!format || format == &sl_baseline_format)
		return SL_OK;
	if (replaces && strcmp(replaces, format->name) == 0 &&
	    (format != &sl_perf_format || is_exported(path)))
		return SL_OK;
	return sl_fail(
		err, SL_E_INVALID,
		"%s is a capture, and %s would replace it; name another file, or remove it first",
		path, option);
}

void sl_origin_free(struct sl_origin *origin)
{
	char *texts[] = { origin->board,   origin->core,   origin->host,     origin->architecture,
			  origin->cpu,	   origin->kernel, origin->recorder, origin->command,
			  origin->program, origin->model,  origin->qemu };

	for (size_t i = 0; i < SL_COUNT(texts); i++)
		free(texts[i]);
	*origin = (struct sl_origin){ 0 };
}

void sl_capture_close(struct sl_capture *capture)
{
	if (!capture)
		return;
	if (capture->format && capture->format->close)
		capture->format->close(capture);
	SL_VEC_EACH(event, &capture->events)
		free(event->name);
	SL_VEC_EACH(tracer, &capture->tracers)
		free(tracer->name);
	SL_VEC_EACH(file, &capture->files)
		sl_file_unmap(file);
	sl_vec_free(&capture->events);
	sl_map_free(&capture->event_of_id);
	sl_vec_free(&capture->sample_index.batches);
	sl_vec_free(&capture->spe.pieces);
	free(capture->spe.shapes);
	sl_vec_free(&capture->tracers);
	sl_vec_free(&capture->pieces);
	sl_vec_free(&capture->fragments);
	sl_vec_free(&capture->repeats);
	sl_vec_free(&capture->callers);
	sl_vec_free(&capture->allocations);
	sl_vec_free(&capture->data_mappings);
	sl_vec_free(&capture->files);
	sl_system_free(&capture->system);
	sl_origin_free(&capture->origin);
	sl_seals_free(&capture->seals);
	sl_facts_free(&capture->facts);
	sl_file_unmap(&capture->file);
	free(capture->path);
	free(capture);
}

/* For formats that have no records: their tracers and buffers. */
static enum sl_status describe_trace(const struct sl_capture *capture, sl_line_visitor *visit,
				     void *user, struct sl_error *err)
{
	char line[512];

	SL_VEC_EACH(tracer, &capture->tracers) {
		const struct sl_trace_source *source = &tracer->source;

		snprintf(line, sizeof(line),
			 "TRACER name=%s protocol=%s cpu=%d sink=%u trace_id=%#x config=%#x",
			 tracer->name ? tracer->name : "", sl_protocol_name(source->protocol),
			 tracer->cpu, source->sink, source->trace_id, source->config);
		SL_TRY(visit(user, line, err));
	}
	SL_VEC_EACH(piece, &capture->pieces) {
		snprintf(line, sizeof(line), "BUFFER size=%zu %s=%u", piece->size,
			 piece->framing == SL_FRAMING_NONE ? "tracer" : "sink", piece->origin);
		SL_TRY(visit(user, line, err));
	}
	return SL_OK;
}

enum sl_status sl_capture_records(struct sl_capture *capture, sl_line_visitor *visit, void *user,
				  struct sl_error *err)
{
	if (capture->format->records)
		return capture->format->records(capture, visit, user, err);
	return describe_trace(capture, visit, user, err);
}

uint64_t sl_trace_clock_timestamp(const struct sl_trace_clock *clock, uint64_t time)
{
	uint64_t elapsed = time - clock->zero;
	__uint128_t cycles =
		(((__uint128_t)elapsed << clock->shift) + clock->mult - 1) / clock->mult;

	/* The zero may itself be negative, so the sign of the difference is what tells. */
	if ((int64_t)elapsed < 0)
		return time < clock->zero ? 0 : UINT64_MAX;
	return cycles > UINT64_MAX ? UINT64_MAX : (uint64_t)cycles;
}

const char *sl_protocol_name(enum sl_protocol protocol)
{
	static const char *const names[] = {
		[SL_PROTOCOL_ETM4] = "ETMv4",	      [SL_PROTOCOL_ETE] = "ETE",
		[SL_PROTOCOL_ETM3] = "ETMv3",	      [SL_PROTOCOL_PTM] = "PTM",
		[SL_PROTOCOL_NO_FLOW] = "STM or ITM",
	};

	return names[protocol];
}

enum sl_status sl_capture_keep(struct sl_capture *capture, struct sl_file file,
			       struct sl_error *err)
{
	if (sl_vec_push(&capture->files, file))
		return SL_OK;
	sl_file_unmap(&file);
	return sl_fail_memory(err);
}

uint64_t sl_capture_room_to_unpack(const struct sl_capture *capture)
{
	uint64_t limit = sl_unpack_limit(capture->size_on_disk);

	/* To a spool, 0 is no limit. */
	return limit > capture->unpacked_size ? limit - capture->unpacked_size : 1;
}

enum sl_status sl_capture_check_images(const struct sl_capture *capture, struct sl_error *err)
{
	return sl_check_limit(capture->path,
			      capture->system.images->all.count - capture->earlier_images,
			      SL_MAX_CAPTURE_FILES, "programs and libraries", err);
}

bool sl_capture_has(const struct sl_capture *capture, const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", capture->path, name);
	return !capture->file.size && access(path, F_OK) == 0;
}

enum sl_status sl_capture_check_reach(const struct sl_capture *capture, const char *folder,
				      const char *path, struct sl_error *err)
{
	const struct sl_images *images = capture->system.images;
	struct stat info;

	/* What is not a regular file is never read, and whoever tries will say why. */
	if (images->trusted || stat(path, &info) != 0 || !S_ISREG(info.st_mode) ||
	    sl_path_is_inside(path, folder) || sl_path_is_inside(path, images->sysroot))
		return SL_OK;
	return sl_fail(err, SL_E_FORMAT,
		       "%s leads out of the capture's folder; name the file's own folder with "
		       "--sysroot, " SL_OR_TRUST,
		       path);
}

enum sl_status sl_capture_map(struct sl_capture *capture, const char *name, struct sl_file *file,
			      struct sl_error *err)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", capture->path, name);
	SL_TRY(sl_capture_check_reach(capture, capture->path, path, err));
	SL_TRY(sl_inputs_map_trace(&capture->system.images->inputs, path, find_holes, file, err));
	capture->size_on_disk += file->size;
	return sl_capture_keep(capture, *file, err);
}

enum sl_status sl_capture_follow(struct sl_capture *capture, int fd, struct sl_file *mapping,
				 struct sl_file *file, struct sl_error *err)
{
	const uint8_t *before = mapping->data;
	size_t size;

	SL_TRY(sl_file_follow(fd, mapping, &size, err));
	if (mapping->data != before)
		SL_TRY(sl_capture_keep(capture, *mapping, err));
	if (size < file->size)
		return sl_fail(err, SL_E_FORMAT, SL_WAS_SHORTENED, capture->path);
	*file = (struct sl_file){ mapping->data, size };
	return SL_OK;
}

enum sl_status sl_capture_set_text(char **field, const char *text, size_t size,
				   struct sl_error *err)
{
	char *copy = strndup(text, size);

	if (!copy)
		return sl_fail_memory(err);
	free(*field);
	*field = copy;
	return SL_OK;
}

bool sl_capture_traces_time(const struct sl_capture *capture)
{
	SL_VEC_EACH(tracer, &capture->tracers)
		if (sl_traces_time(&tracer->source))
			return true;
	return false;
}
