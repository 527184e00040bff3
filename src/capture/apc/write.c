/* Writing APC in any protocol: the folder, and a buffer for each CPU. */
#include "capture/apc/writer.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/output.h"
#include "capture/perf/image_facts.h"

#define SUFFIX	    ".apc"
#define BUFFER_SIZE (128 * SL_KIB)
#define FIRST_KEY   4 /* Lower ones stand for the time, the thread and the CPU. */
/* A kill loses what is in the buffers. This many take 10 ms at least, and a second at most. */
#define ROUNDS_PER_COMMIT 10

struct apc_path {
	char text[PATH_MAX + 32];
};

static struct sl_apc_writer *apc_writer(struct sl_writer *writer)
{
	return SL_CONTAINER_OF(writer, struct sl_apc_writer, writer);
}

bool sl_is_apc_name(const char *path)
{
	const size_t length = (size_t)sl_folder_name_length(path), suffix = strlen(SUFFIX);

	return length >= suffix && strncmp(path + length - suffix, SUFFIX, suffix) == 0;
}

/* Frames */

size_t sl_apc_begin_frame(struct sl_apc_writer *self)
{
	sl_buffer_add32(&self->file.pending, 0);
	return self->file.pending.size;
}

void sl_apc_end_frame(struct sl_apc_writer *self, size_t start)
{
	struct sl_buffer *out = &self->file.pending;

	if (!out->failed)
		sl_store32(out->data + start - sizeof(uint32_t), (uint32_t)(out->size - start));
}

static void commit_buffer(struct sl_apc_writer *self, int cpu)
{
	struct sl_buffer *messages = &self->cpus.items[cpu], *out = &self->file.pending;
	size_t start;

	out->failed |= messages->failed;
	if (!messages->size)
		return;
	start = sl_apc_begin_frame(self);
	self->dialect->frame_header(out, cpu, messages->size);
	sl_buffer_add(out, messages->data, messages->size);
	sl_apc_end_frame(self, start);
	sl_buffer_clear(messages);
}

static void commit_buffers(struct sl_apc_writer *self)
{
	for (size_t cpu = 0; cpu < self->cpus.count; cpu++)
		commit_buffer(self, (int)cpu);
}

void sl_apc_check_buffer(struct sl_apc_writer *self, int cpu)
{
	if (self->cpus.items[cpu].size >= BUFFER_SIZE / 4 * 3)
		commit_buffer(self, cpu);
}

/* IDs are added whenever a CPU comes online, so one that is not known is looked for afresh. */
const struct sl_recorded_event *sl_apc_event_of(struct sl_apc_writer *self, uint64_t id)
{
	struct sl_map_entry *entry = sl_map_insert(&self->event_of_id, id);

	self->file.pending.failed |= !entry;
	if (!entry || entry->pointer)
		return entry ? entry->pointer : NULL;
	SL_VEC_EACH(event, &self->recording->events)
		SL_VEC_EACH(known, &event->ids)
			if (*known == id)
				entry->pointer = event;
	return entry->pointer;
}

const struct sl_recorded_event *sl_apc_decode_sample(struct sl_apc_writer *self,
						     const struct perf_event_header *record,
						     struct sl_sample *sample, uint64_t *frames)
{
	const struct sl_recorded_event *event;

	if (record->type != PERF_RECORD_SAMPLE)
		return NULL;
	event = sl_apc_event_of(self, sl_record_sample_id(record));
	if (event)
		sl_sample_decode_record(&event->codec, record, sample, frames);
	return event;
}

bool sl_apc_is_counter(const struct sl_recorded_event *event)
{
	return event->attr.type != PERF_TYPE_SOFTWARE || event->attr.config != PERF_COUNT_SW_DUMMY;
}

uint32_t sl_apc_key(const struct sl_recording *recording, const struct sl_recorded_event *event)
{
	const uint32_t index = (uint32_t)(event - recording->events.items);

	/* An event that only tracks mappings has a key from the top, and is not in the XML. */
	if (!sl_apc_is_counter(event))
		return INT32_MAX - index;
	return FIRST_KEY + 2 * index;
}

uint32_t sl_apc_cpu_id(const struct sl_recording *recording, int cpu)
{
	const uint32_t implementer = SL_BITS(31, 24), part = SL_BITS(15, 4);
	const uint32_t midr =
		(size_t)cpu < recording->midrs.count ? recording->midrs.items[cpu] : 0;

	return midr ? SL_GET(implementer, midr) << 12 | SL_GET(part, midr) : UINT32_MAX;
}

/* The folder */

static struct apc_path path_in(const char *folder, const char *name)
{
	struct apc_path path;

	snprintf(path.text, sizeof(path.text), "%s/%s", folder, name);
	return path;
}

/* Removes only the files that are written here, so a folder that holds anything else stays. */
static bool remove_capture(const char *folder)
{
	unlink(path_in(folder, SL_APC_DATA).text);
	unlink(path_in(folder, SL_APC_FACTS).text);
	for (size_t i = 0; i < SL_APC_XML_FILES; i++)
		unlink(path_in(folder, sl_apc_xml_files[i].name).text);
	return rmdir(folder) == 0 || errno == ENOENT;
}

static bool is_our_file(const char *name)
{
	for (size_t i = 0; i < SL_APC_XML_FILES; i++)
		if (strcmp(name, sl_apc_xml_files[i].name) == 0)
			return true;
	return strcmp(name, SL_APC_DATA) == 0 || strcmp(name, SL_APC_FACTS) == 0 ||
	       strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

static bool holds_only_ours(const char *path)
{
	DIR *folder = opendir(path);
	const struct dirent *entry;

	if (!folder)
		return errno == ENOENT;
	while ((entry = readdir(folder)) && is_our_file(entry->d_name))
		;
	closedir(folder);
	return !entry;
}

static struct apc_path old_name(const struct sl_apc_writer *self)
{
	struct apc_path old;

	snprintf(old.text, sizeof(old.text), "%s.old", self->path);
	return old;
}

static enum sl_status make_draft(struct sl_apc_writer *self, const char *path, struct sl_error *err)
{
	enum sl_status status;
	char *draft;

	self->path = strndup(path, (size_t)sl_folder_name_length(path));
	if (!self->path || asprintf(&draft, "%s.XXXXXX", self->path) < 0)
		return sl_fail_memory(err);
	self->draft = draft;
	if (access(self->path, F_OK) == 0 && !holds_only_ours(old_name(self).text))
		return sl_fail(
			err, SL_E_INVALID,
			"%s would replace %s, which is more than a capture; move one of them",
			self->path, old_name(self).text);
	if (!mkdtemp(draft))
		return sl_fail_errno(err, "cannot write %s", self->path);
	status = sl_capture_file_init(&self->file, path_in(draft, SL_APC_DATA).text, err);
	rmdir(draft); /* Until the commit, so that a kill leaves nothing. */
	return status;
}

static enum sl_status find_finished_digit(struct sl_apc_writer *self, const char *text,
					  const char *path, struct sl_error *err)
{
	static const char before[] = " " SL_APC_FINISHED "=\"";
	const char *found = strstr(text, before);

	if (!found)
		return SL_OK;
	self->finished.offset = found + strlen(before) - text;
	self->finished.fd = open(path, O_WRONLY | O_CLOEXEC);
	return self->finished.fd < 0 ? sl_fail_errno(err, "cannot write %s", self->path) : SL_OK;
}

static enum sl_status write_xml(struct sl_apc_writer *self, const struct sl_apc_xml_file *file,
				struct sl_error *err)
{
	const struct apc_path path = path_in(self->draft, file->name);
	struct sl_buffer text = { 0 };
	struct sl_output output;
	enum sl_status status;

	sl_buffer_printf(&text, "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n");
	file->put(&text, self);
	status = sl_buffer_check(&text, err);
	if (status == SL_OK)
		status = sl_output_open(&output, path.text, 0600, err);
	if (status == SL_OK) {
		fputs(text.data, output.stream);
		status = sl_output_commit(&output, err);
	}
	if (status == SL_OK)
		status = find_finished_digit(self, text.data, path.text, err);
	sl_buffer_free(&text);
	return status;
}

static enum sl_status commit(struct sl_writer *writer, struct sl_error *err)
{
	struct sl_apc_writer *self = apc_writer(writer);
	const struct apc_path old = old_name(self);

	if (mkdir(self->draft, S_IRWXU) != 0)
		return sl_fail_errno(err, "cannot write %s", self->path);
	for (size_t i = 0; i < SL_APC_XML_FILES; i++)
		SL_TRY(write_xml(self, &sl_apc_xml_files[i], err));
	SL_TRY(sl_capture_file_commit(&self->file, err));
	if (access(self->path, F_OK) == 0 &&
	    (!remove_capture(old.text) || rename(self->path, old.text) != 0))
		return sl_fail_errno(err, "cannot keep the earlier capture as %s", old.text);
	if (rename(self->draft, self->path) != 0)
		return sl_fail_errno(err, "cannot write %s", self->path);
	free(self->draft);
	self->draft = NULL;
	/* It is only for messages, and is longer than it now needs to be. */
	memcpy(self->file.path, self->path, strlen(self->path) + 1);
	return SL_OK;
}

/* The writer's operations */

static enum sl_status flush(struct sl_apc_writer *self, struct sl_error *err)
{
	if (self->draft)
		return sl_buffer_check(&self->file.pending, err);
	return sl_capture_file_write(&self->file, NULL, 0, err);
}

static void settle(struct sl_apc_writer *self)
{
	if (self->dialect->settle)
		self->dialect->settle(self);
}

/* The command line is in captured.xml. */
static enum sl_status note_fact(struct sl_writer *writer, const char *name, const char *value,
				struct sl_error *err)
{
	struct sl_buffer *facts = &apc_writer(writer)->facts;

	if (strcmp(name, SL_FACT_ARGUMENT) != 0 && !strchr(value, '\n'))
		sl_buffer_printf(facts, "%s=%s\n", name, value);
	return sl_buffer_check(facts, err);
}

static void add_seal(struct sl_apc_writer *self, struct sl_sealed what)
{
	struct sl_seal_text seal;

	if (sl_seals_make(&self->seals, &what, &seal, &self->failure) == SL_OK && seal.text[0])
		note_fact(&self->writer, SL_FACT_SEAL, seal.text, &self->failure);
}

/* A build ID can be shared, and protocol 8 has no place for one. So each file is listed, once. */
static enum sl_status list_image(struct sl_apc_writer *self, const struct sl_perf_mmap2 *mapping,
				 struct sl_error *err)
{
	const struct sl_kept_image *kept = &self->image;
	const struct sl_build_id id = kept->build_id.size ? kept->build_id : kept->file.digest;
	struct sl_buffer value = { 0 };
	struct sl_map_entry *listed;

	if (kept->file.start || !(kept->file.digest.size || kept->file.unread))
		return SL_OK;
	sl_image_fact_format(&value, mapping->name, kept);
	listed = value.failed ? NULL : sl_map_insert_key(&self->listed, sl_text_key(value.data));
	if (listed && !listed->value++)
		note_fact(&self->writer, SL_FACT_IMAGE, value.data, &self->failure);
	sl_buffer_free(&value);
	add_seal(self, (struct sl_sealed){ mapping->name, id, kept->file.digest, mapping->pid });
	return listed ? SL_OK : sl_fail_memory(err);
}

static enum sl_status write_record(struct sl_writer *writer, int cpu,
				   const struct perf_event_header *record, struct sl_error *err)
{
	struct sl_apc_writer *self = apc_writer(writer);
	struct sl_sample sample;

	/* A thread's own ring serves every CPU; there its samples say where they were taken. */
	if (cpu < 0 && sl_apc_decode_sample(self, record, &sample, NULL))
		cpu = sample.cpu;
	self->dialect->record(self, (size_t)cpu < self->cpus.count ? cpu : 0, record);
	if (record->type == PERF_RECORD_MMAP2) {
		SL_TRY(list_image(self, (const void *)record, err));
		self->image = (struct sl_kept_image){ 0 };
	}
	SL_TRY(sl_pass_shortage(&self->failure, err));
	return self->file.pending.size >= BUFFER_SIZE ? flush(self, err) : SL_OK;
}

static enum sl_status note_image(struct sl_writer *writer, const char *path,
				 const struct sl_kept_image *kept, struct sl_error *err)
{
	(void)err;
	if (path[0] == '/')
		apc_writer(writer)->image = *kept;
	return SL_OK;
}

static enum sl_status note_cpu(struct sl_writer *writer, int cpu, bool online, uint64_t time,
			       struct sl_error *err)
{
	struct sl_apc_writer *self = apc_writer(writer);

	if (!online) {
		settle(self);
		commit_buffer(self, cpu);
	}
	if (self->dialect->cpu)
		self->dialect->cpu(self, cpu, online, time);
	return flush(self, err);
}

static enum sl_status end_round(struct sl_writer *writer, bool in_order, struct sl_error *err)
{
	struct sl_apc_writer *self = apc_writer(writer);

	settle(self);
	if (in_order && ++self->rounds % ROUNDS_PER_COMMIT == 0)
		commit_buffers(self);
	return flush(self, err);
}

void sl_apc_seal(struct sl_apc_writer *self, const struct sl_perf_mmap2 *mapping,
		 struct sl_build_id id)
{
	add_seal(self, (struct sl_sealed){ mapping->name, id, .pid = mapping->pid });
}

/* The folder may have another name by now, so it is found through its data file. */
static enum sl_status write_facts(struct sl_apc_writer *self, struct sl_error *err)
{
	char link[32], folder[PATH_MAX];
	struct sl_output output;

	SL_TRY(sl_buffer_check(&self->facts, err));
	snprintf(link, sizeof(link), "/proc/self/fd/%d", self->file.fd);
	if (!self->facts.size || !realpath(link, folder))
		return SL_OK;
	*strrchr(folder, '/') = '\0';
	SL_TRY(sl_output_open(&output, path_in(folder, SL_APC_FACTS).text, 0600, err));
	fputs(self->facts.data, output.stream);
	return sl_output_commit(&output, err);
}

static enum sl_status finish(struct sl_writer *writer, uint64_t *size, struct sl_error *err)
{
	struct sl_apc_writer *self = apc_writer(writer);

	settle(self);
	commit_buffers(self);
	SL_TRY(flush(self, err));
	*size = self->file.written;
	SL_TRY(write_facts(self, err));
	SL_TRY(sl_capture_file_close(&self->file, err));
	if (self->finished.fd >= 0 && pwrite(self->finished.fd, "1", 1, self->finished.offset) != 1)
		return sl_fail_errno(err, "cannot write %s", self->path);
	return SL_OK;
}

static void free_writer(struct sl_writer *writer)
{
	struct sl_apc_writer *self = apc_writer(writer);

	if (self->dialect->free)
		self->dialect->free(self);
	if (self->draft)
		remove_capture(self->draft);
	SL_VEC_EACH(messages, &self->cpus)
		sl_buffer_free(messages);
	sl_vec_free(&self->cpus);
	sl_map_free(&self->event_of_id);
	sl_seals_free(&self->seals);
	sl_buffer_free(&self->facts);
	sl_map_free(&self->listed);
	sl_capture_file_free(&self->file);
	if (self->finished.fd >= 0)
		close(self->finished.fd);
	free(self->draft);
	free(self->path);
	free(self);
}

static const struct sl_writer_ops apc_ops = {
	.commit = commit,
	.record = write_record,
	.fact = note_fact,
	.image = note_image,
	.cpu = note_cpu,
	.round = end_round,
	.finish = finish,
	.free = free_writer,
};

/* A virtual board has just booted, and has one clock. */
static void read_clocks(struct sl_apc_writer *self)
{
	self->started.real = sl_clock_now(CLOCK_REALTIME);
	if (self->recording->board)
		return;
	self->started.boot = sl_clock_now(CLOCK_BOOTTIME);
	self->started.raw = sl_clock_now(CLOCK_MONOTONIC_RAW);
	self->started.monotonic = sl_clock_now(CLOCK_MONOTONIC);
}

enum sl_status sl_apc_check_protocol(uint64_t protocol, struct sl_error *err)
{
	if (protocol == SL_APC_CURRENT || protocol == SL_APC_THREE_CLOCKS ||
	    protocol == SL_APC_BACKTRACES)
		return SL_OK;
	return sl_fail(err, SL_E_UNSUPPORTED,
		       "APC protocol %llu cannot be written; choose %d, %d or %d",
		       (unsigned long long)protocol, SL_APC_CURRENT, SL_APC_THREE_CLOCKS,
		       SL_APC_BACKTRACES);
}

enum sl_status sl_apc_writer_new(const char *path, const struct sl_recording *recording,
				 struct sl_writer **writer, struct sl_error *err)
{
	const unsigned int protocol = recording->format_version;
	const struct sl_apc_dialect *dialect =
		protocol == SL_APC_BACKTRACES ? &sl_apc8_dialect : &sl_apc_perf_dialect;
	struct sl_apc_writer *self = calloc(1, dialect->size);
	enum sl_status status;
	size_t cpus = 1;

	if (!self)
		return sl_fail_memory(err);
	*self = (struct sl_apc_writer){ { &apc_ops }, dialect,	     recording,
					protocol,     .file.fd = -1, .finished.fd = -1 };
	SL_CPUSET_EACH(cpu, &recording->present)
		cpus = (size_t)cpu + 1;
	status = sl_vec_extend(&self->cpus, cpus) ? make_draft(self, path, err)
						  : sl_fail_memory(err);
	if (status != SL_OK) {
		free_writer(&self->writer);
		return status;
	}
	read_clocks(self);
	if (dialect->begin)
		dialect->begin(self);
	*writer = &self->writer;
	return SL_OK;
}
