/*
 * A sample, and the codec between it and a PERF_RECORD_SAMPLE.
 *
 * An event's attr decides which fields its records have. One table in sample.c lists every field in
 * the kernel's order, with how to read and write it. A codec is the rows of that table that one
 * event uses, chosen once, so that no sample pays for the fields that it lacks.
 */
#ifndef SL_ARCH_SAMPLE_H
#define SL_ARCH_SAMPLE_H

#include "arch/perf.h"
#include "arch/registers.h"
#include "base/scanner.h"

/* More than a record can hold. */
#define SL_MAX_STORED_FRAMES (SL_PERF_RECORD_MAX / sizeof(uint64_t) + 1)

/* The longest chain, unless the attr says: Linux's default for perf_event_max_stack, and a board's.
 */
#define SL_LINUX_MAX_STACK 127
#define SL_MAX_STACK	   1024

/* Words that are still where they were found, at any alignment. */
struct sl_record_words {
	const void *bytes;
	uint32_t count;
	bool swapped;
};

static inline uint64_t sl_word_at(struct sl_record_words words, size_t index)
{
	const uint64_t word = sl_load64((const uint8_t *)words.bytes + index * sizeof(word));

	return words.swapped ? __builtin_bswap64(word) : word;
}

/* The fields of a branch's flags. */
#define SL_BRANCH_MISPREDICTED	 SL_BIT64(0)
#define SL_BRANCH_PREDICTED	 SL_BIT64(1)
#define SL_BRANCH_IN_TRANSACTION SL_BIT64(2)
#define SL_BRANCH_ABORT		 SL_BIT64(3)
#define SL_BRANCH_CYCLES	 SL_BITS64(19, 4) /* Since the branch before it; 0 if unknown. */
#define SL_BRANCH_TYPE		 SL_BITS64(23, 20)
#define SL_BRANCH_SPECULATION	 SL_BITS64(25, 24)
#define SL_BRANCH_NEW_TYPE	 SL_BITS64(29, 26)
#define SL_BRANCH_PRIVILEGE	 SL_BITS64(32, 30)

struct sl_branch_entry {
	uint64_t from, to, flags;
};

/* Taken branches, newest first. Read them with sl_branch_at(). */
struct sl_branch_stack {
	const void *entries; /* To encode a stack, give an array of struct sl_branch_entry. */
	uint32_t count;
	bool swapped;
	bool filtered; /* It holds only some kinds of branch, or the open calls. */
};

struct sl_branch_entry sl_branch_at(struct sl_branch_stack stack, size_t index);

/* What a record lacks is zero, unless it says otherwise here. Pointers borrow from the record. */
struct sl_sample {
	uint64_t fields;  /* The event's sample_type. */
	int32_t pid, tid; /* Or -1. */
	int32_t cpu;	  /* Or -1. */
	uint32_t padding;
	uint64_t id, stream_id;
	uint64_t time;
	uint64_t period; /* How many events it stands for: else the attr's fixed period, or 1. */
	uint64_t ip;

	uint64_t address, physical_address; /* Of the data. */
	uint64_t data_source;		    /* A union perf_mem_data_src. */
	uint64_t latency;	     /* PERF_SAMPLE_WEIGHT, or the first part of the struct. */
	uint16_t latency2, latency3; /* The other parts, whose meaning is up to the PMU. */

	uint32_t event; /* An index into the capture's events. */
	/* As in arch/spe.h. An SPE record's latencies are the total, to issue and to translate. */
	uint64_t spe_events;
	/* The ip, and then the return addresses, innermost first. A decoded sample has at least
	 * one. */
	const uint64_t *frames;
	uint32_t depth;
	uint32_t kernel_depth; /* This many of the first frames are the kernel's. */
	uint16_t max_depth;    /* The attr's sample_max_stack. */
	bool cut_short;	       /* Set by a sample reader: the last frame had callers too. */
	uint8_t read_format;   /* The attr's, which lays out .counts. */
	bool inherited;	       /* So those are of its thread alone. */
	bool repeated; /* Set by a sample reader: it was just given for another event of its group.
			*/
	struct sl_record_words
		chain; /* As recorded. It is only decoded: .frames is what is encoded. */

	struct sl_branch_stack branches;
	struct sl_record_words counts; /* PERF_SAMPLE_READ: what read() would have given. */
	struct sl_stack_copy stack;
};

#define SL_SAMPLE_FIELD_COUNT 25

struct sl_sample_codec {
	struct sl_sample blank; /* What a record with no fields decodes to. */
	uint64_t read_format, branch_sample_type, user_registers, interrupt_registers;
	bool swapped; /* The records are big-endian. */
	uint8_t count, rows[SL_SAMPLE_FIELD_COUNT];
	/* This many of the first fields are copied as they are, to these offsets in a sample. */
	uint8_t copied, offsets[SL_SAMPLE_FIELD_COUNT];
	int16_t id_word, time_word; /* Which words of a record's body have those, or -1. */
};

void sl_sample_codec_init(struct sl_sample_codec *codec, const struct sl_perf_attr *attr,
			  bool swapped);

/*
 * Decodes the @size bytes that follow a header. @frames has room for SL_MAX_STORED_FRAMES, or is
 * NULL if they are not wanted. False if the record is too short: the fields that it lacks are zero.
 */
bool sl_sample_decode(const struct sl_sample_codec *codec, uint16_t misc, const void *body,
		      size_t size, struct sl_sample *sample, uint64_t *frames);
/*
 * Writes a whole record, of at most @room bytes, and returns its size; 0 if it does not fit. Fields
 * that a sample does not keep are zero or empty.
 */
size_t sl_sample_encode(const struct sl_sample_codec *codec, uint16_t misc,
			const struct sl_sample *sample, void *record, size_t room);

/* The next two are for records in this machine's byte order. */

static inline bool sl_sample_decode_record(const struct sl_sample_codec *codec,
					   const struct perf_event_header *record,
					   struct sl_sample *sample, uint64_t *frames)
{
	return sl_sample_decode(codec, record->misc, record + 1, record->size - sizeof(*record),
				sample, frames);
}

/*
 * Copies a whole record to @copy, which may be the same place, and gives it @period. If the codec
 * has no such field, the record gains one. False if it would then be too long.
 */
bool sl_sample_set_period(const struct sl_sample_codec *codec,
			  const struct perf_event_header *record, uint64_t period,
			  struct perf_event_header *copy);

#endif
