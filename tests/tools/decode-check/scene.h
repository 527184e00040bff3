/* Tracers, code and trace for the decoder to be tried on, and ways to write them. */
#ifndef SL_TESTS_SCENE_H
#define SL_TESTS_SCENE_H

#include <sightline/decode.h>

#include "arch/etm4.h"
#include "base/buffer.h"
#include "base/vec.h"

#define MAX_STREAMS 4
#define MAX_IMAGES  8
#define NAME_SIZE   48

struct image {
	char name[NAME_SIZE];
	uint64_t address;
	struct sl_buffer code;
	uint32_t process; /* The context ID or VMID that it is mapped for, or 0 for all. */
	uint64_t since;	  /* From this timestamp on, it hides those before it. */
	bool missing;	  /* Mapped, but not to be had. */
};

struct label {
	char name[NAME_SIZE];
	const struct image *image;
	uint64_t address;
};

struct fragment {
	bool after_loss;
	struct sl_buffer frames;
	struct sl_buffer raw; /* Stream 0's bytes alone. */
};

/* A stream's bytes on their way into frames. */
struct tagged_byte {
	uint8_t id, value;
};

struct scene {
	struct sl_trace_source sources[MAX_STREAMS];
	size_t source_count;
	struct image images[MAX_IMAGES];
	size_t image_count;
	SL_VEC(struct label) labels;
	SL_VEC(struct fragment) fragments;
	bool needs_frames;    /* The raw bytes do not tell the whole story. */
	bool has_32_bit_code; /* So it cannot be decoded as it arrives. */

	SL_VEC(struct tagged_byte) unframed;
	uint8_t frame_id;
};

SL_PRINTF(1, 2) _Noreturn void die(const char *format, ...);
void scene_free(struct scene *scene);
/* Options with the scene's sources and code. Their user must begin with a pointer to the scene. */
struct sl_decoder_options scene_options(const struct scene **user);
struct sl_trace_source *scene_add_source(struct scene *scene, enum sl_protocol protocol);
void scene_start_fragment(struct scene *scene, bool after_loss);
void scene_add_bytes(struct scene *scene, size_t stream, const void *bytes, size_t size);
/* Frames what is waiting, padded out. Returns the last fragment's frames. */
struct sl_buffer *scene_flush(struct scene *scene);

/* Writes packets. It shares no code with the decoder, nor with the board's tracer. */
struct encoder {
	struct scene *scene;
	size_t stream;
	uint64_t history[3], time;
	size_t size;
};

struct context {
	uint8_t level;
	bool narrow, has_id, has_vmid;
	uint32_t id, vmid;
};

enum address_use {
	AS_TARGET,
	AS_Q,
	AS_SOURCE
};

void put_byte(struct encoder *out, uint64_t byte);
void put_var(struct encoder *out, uint64_t value);
/* A-sync and Trace Info. */
void put_sync(struct encoder *out, uint32_t depth, uint32_t cycle_threshold);
/* @atoms is a string of E and N. */
void put_atoms(struct encoder *out, const char *atoms);
/* In the shortest form. */
void put_address(struct encoder *out, enum address_use use, uint64_t address);
void put_context(struct encoder *out, const struct context *context);
void put_address_with_context(struct encoder *out, uint64_t address, const struct context *context);
/* Its address must follow. */
void put_exception(struct encoder *out, uint32_t type, bool at_target);
void put_timestamp(struct encoder *out, uint64_t time);

/* What decoding a scene gives. Sums are of hashes, so order does not matter. */
struct outcome {
	struct sl_buffer text[MAX_STREAMS];
	uint64_t range_sum, edge_sum, other_sum;
	struct sl_stream_account total;
	uint64_t redone_slices;
};

uint64_t hash_range(const void *image, uint64_t offset, uint32_t size, bool taken);
uint64_t hash_edge(const void *from_image, uint64_t from, const void *to_image, uint64_t to);
void outcome_free(struct outcome *outcome);
/* Decodes in every way there is. Dies unless all agree. */
struct outcome decode_every_way(const struct scene *scene, uint64_t seed);
struct outcome list_packets(const struct scene *scene);

/* A number below @bound. */
uint64_t draw(uint64_t *seed, uint64_t bound);
void check_trace_file(const char *path);
/* With @damaged, some of the trace is overwritten. Returns how many slices were decoded again. */
uint64_t check_random_scene(uint64_t seed, bool damaged);

#endif
