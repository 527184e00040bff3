/*
 * What snapshot folders and bare dumps share: buffers and memory, with no operating system.
 *
 * This room reads trace that comes with no side-band records. snapshot.c takes the tracers, buffers
 * and cores from a folder's .ini files (ini.c), and memory.c maps each core's dumps of memory.
 * raw.c takes the same facts from options instead. Both formats then hand their images and buffers
 * to bare.c, which makes each buffer one fragment, and each memory an address space.
 */
#ifndef SL_CAPTURE_SNAPSHOT_BARE_H
#define SL_CAPTURE_SNAPSHOT_BARE_H

#include "capture/capture.h"

enum sl_dump_format {
	SL_DUMP_FRAMES,	 /* From a sink's memory. */
	SL_DUMP_STREAM,	 /* One tracer's bytes. */
	SL_DUMP_PORT,	 /* From a trace port: frames, with synchronisation words among them. */
	SL_DUMP_DSTREAM, /* The same, in the blocks of Arm's DSTREAM probe. */
};

/* Adds one fragment. @origin is the sink, or for SL_DUMP_STREAM the stream. */
enum sl_status sl_bare_add_buffer(struct sl_capture *capture, struct sl_file bytes,
				  enum sl_dump_format format, uint32_t origin,
				  struct sl_error *err);
/* Puts @mapping into the memory numbered @memory, on top of what is there. */
enum sl_status sl_bare_map(struct sl_capture *capture, int32_t memory, struct sl_mapping mapping,
			   struct sl_error *err);
/* Finds or adds the image in the file @path, which the caller vouches for, and loads it. */
enum sl_status sl_bare_image(struct sl_capture *capture, const char *path, enum sl_part_place place,
			     struct sl_image **image, struct sl_error *err);
/* Puts what one --image names, FILE or FILE@ADDRESS, into a memory in the same way. */
enum sl_status sl_bare_add_image(struct sl_capture *capture, int32_t memory, const char *text,
				 struct sl_error *err);
/* Maps the vmlinux that the user named, if any: as linked, or where the named kallsyms has it. */
enum sl_status sl_bare_add_kernel(struct sl_capture *capture, int32_t memory, struct sl_error *err);
/* For a bare dump: puts all the code that @options name into memory 0, and settles the system. */
enum sl_status sl_bare_open_dump(struct sl_capture *capture, const struct sl_read_options *options,
				 struct sl_error *err);
/* Once the system is settled. NULL if nothing was put there. */
struct sl_process *sl_bare_memory(const struct sl_capture *capture, int32_t memory);

#endif
