/* What the files that write APC share. */
#ifndef SL_CAPTURE_APC_WRITER_H
#define SL_CAPTURE_APC_WRITER_H

#include "base/map.h"
#include "capture/apc/apc.h"
#include "capture/apc/format.h"
#include "capture/capture_file.h"
#include "capture/seal.h"

struct sl_apc_writer;

/* How a protocol turns a recording into messages. A lack of memory shows in the buffers. */
struct sl_apc_dialect {
	size_t size; /* Of its state, which starts with a struct sl_apc_writer. */
	/* @cpu is never negative. */
	void (*record)(struct sl_apc_writer *self, int cpu, const struct perf_event_header *record);
	/* What opens the frame of a CPU that has @size bytes of messages. */
	void (*frame_header)(struct sl_buffer *out, int cpu, size_t size);
	/* The rest may be NULL. */
	void (*begin)(struct sl_apc_writer *self);
	void (*cpu)(struct sl_apc_writer *self, int cpu, bool online, uint64_t time);
	/* No record that is older than those so far will follow. */
	void (*settle)(struct sl_apc_writer *self);
	void (*free)(struct sl_apc_writer *self);
};

extern const struct sl_apc_dialect sl_apc_perf_dialect, sl_apc8_dialect;

struct sl_apc_writer {
	struct sl_writer writer;
	const struct sl_apc_dialect *dialect;
	const struct sl_recording *recording;
	unsigned int protocol;
	struct {
		uint64_t real, boot, raw, monotonic;
	} started; /* On each clock. Records are on the raw one. */

	char *path;
	char *draft; /* The folder's name until it is committed. */
	struct sl_capture_file file;
	SL_VEC(struct sl_buffer) cpus; /* Each one's messages that are not in a frame yet. */
	unsigned int rounds;
	struct {
		int fd;
		off_t offset;
	} finished; /* The digit of SL_APC_FINISHED. By then the folder may have another name. */
	struct sl_kept_image image; /* Of the mapping that comes next. */
	struct sl_seals seals;
	struct sl_buffer facts;
	struct sl_map listed; /* The values of the image facts. */
	struct sl_map event_of_id;
	struct sl_error failure; /* A dialect's, if the buffers cannot show it. */
};

/* Frames are built in place, in self->file.pending. */
size_t sl_apc_begin_frame(struct sl_apc_writer *self);
void sl_apc_end_frame(struct sl_apc_writer *self, size_t start);
/* Puts the CPU's messages in a frame once they fill three quarters of its buffer. */
void sl_apc_check_buffer(struct sl_apc_writer *self, int cpu);
/* The recording's event that has @id, or NULL. */
const struct sl_recorded_event *sl_apc_event_of(struct sl_apc_writer *self, uint64_t id);
/* Returns the sample's event; NULL if it has none, or is no sample. @frames may be NULL. */
const struct sl_recorded_event *sl_apc_decode_sample(struct sl_apc_writer *self,
						     const struct perf_event_header *record,
						     struct sl_sample *sample, uint64_t *frames);
/* False for an event that only tracks mappings. */
bool sl_apc_is_counter(const struct sl_recorded_event *event);
/* How the XML and the messages name an event. */
uint32_t sl_apc_key(const struct sl_recording *recording, const struct sl_recorded_event *event);
/* The implementer and part number, or all ones. */
uint32_t sl_apc_cpu_id(const struct sl_recording *recording, int cpu);

/* write_xml.c */

#define SL_APC_XML_FILES 3

extern const struct sl_apc_xml_file {
	const char *name;
	void (*put)(struct sl_buffer *out, const struct sl_apc_writer *self);
} sl_apc_xml_files[SL_APC_XML_FILES];

/* For a dialect that has written @mapping, with the build ID @id or an empty one. */
void sl_apc_seal(struct sl_apc_writer *self, const struct sl_perf_mmap2 *mapping,
		 struct sl_build_id id);

#endif
