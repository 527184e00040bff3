/*
 * What perf.data adds to the kernel's records: the file header, feature sections and the records
 * that the recorder makes up. The reader and the writer share these.
 */
#ifndef SL_CAPTURE_PERF_FORMAT_H
#define SL_CAPTURE_PERF_FORMAT_H

#include <stdint.h>

#include "arch/perf.h"
#include "image/elf/build_id.h"

#define SL_PERF_MAGIC	    UINT64_C(0x32454c4946524550) /* "PERFILE2" */
#define SL_PERF_PIPE_HEADER 16 /* The header's size in the pipe form: it ends after that field. */
#define SL_PERF_FEATURES    256
#define SL_PERF_NAME_ALIGN  64 /* Strings in features are padded with NULs to a multiple. */

struct sl_perf_section {
	uint64_t offset, size;
};

/*
 * Each entry of .attrs is a perf_event_attr, then a section that holds its IDs. After the data
 * comes one section per feature bit that is set. Until the recording is finished, .data.size is 0;
 * a reader then takes records up to the end of the file, and ignores the feature bits.
 */
struct sl_perf_header {
	uint64_t magic;
	uint64_t size;
	uint64_t attr_entry_size;
	struct sl_perf_section attrs, data, unused;
	uint64_t features[SL_PERF_FEATURES / 64];
};

/* A string is a u32 size, padding included, and then its text. */
enum sl_perf_feature {
	SL_FEATURE_BUILD_ID = 2, /* sl_perf_build_id, repeated */
	SL_FEATURE_HOSTNAME = 3, /* A string, as are the next three. */
	SL_FEATURE_OS_RELEASE = 4,
	SL_FEATURE_VERSION = 5,
	SL_FEATURE_ARCH = 6,
	SL_FEATURE_CPU_COUNTS = 7, /* u32 available, u32 online */
	SL_FEATURE_CPU_DESC = 8,   /* A string */
	SL_FEATURE_CPU_ID = 9,	   /* A string */
	SL_FEATURE_CMDLINE = 11,   /* u32 count, strings */
	SL_FEATURE_EVENT_DESC =
		12, /* u32 count, u32 attr size; each: attr, u32 IDs, name, u64 IDs */
	SL_FEATURE_NODES =
		14, /* u32 count; each: u32 number, u64 memory, u64 free, a string of CPUs */
	SL_FEATURE_BRANCH_STACK = 15, /* Empty */
	SL_FEATURE_PMU_MAPPINGS = 16, /* u32 count; each: u32 type, name */
	SL_FEATURE_AUX_INDEX = 18,    /* u64 count; each: the section of an sl_perf_auxtrace */
	SL_FEATURE_DIRECTORY = 24,    /* u64: 1 if files named data.N hold more records */
	SL_FEATURE_COMPRESSED = 27,
	SL_FEATURE_SIMPLEPERF_FILE = 128,
	SL_FEATURE_SIMPLEPERF_META = 129,
	SL_FEATURE_SIMPLEPERF_FILE2 = 132,
	SL_FEATURE_SIMPLEPERF_INIT_MAP = 134, /* Records of what ran as recording began. */
};

/* A virtual board's SL_FEATURE_CPU_DESC is this prefix, followed by the board's name. */
#define SL_PERF_VIRTUAL_BOARD "Sightline virtual board "

/* Records from SL_RECORD_ATTR on come from the recorder, and never end with a sample_id. */
enum sl_perf_record_type {
	SL_RECORD_ATTR = 64,	     /* Pipe form: an attr, then its IDs. */
	SL_RECORD_EVENT_TYPE = 65,   /* Old pipe form: u64 config, name */
	SL_RECORD_TRACING_DATA = 66, /* Pipe form: u32 size of the bytes that follow the record. */
	SL_RECORD_BUILD_ID = 67,     /* sl_perf_build_id */
	SL_RECORD_FINISHED_ROUND = 68,
	SL_RECORD_ID_INDEX = 69, /* u64 count; each: u64 id, ring, cpu, tid */
	SL_RECORD_AUXTRACE_INFO = 70,
	SL_RECORD_AUXTRACE = 71,
	SL_RECORD_EVENT_UPDATE = 78, /* u64 kind, u64 id, value */
	SL_RECORD_TIME_CONV = 79,
	SL_RECORD_FEATURE = 80,	   /* u64 feature, body. */
	SL_RECORD_COMPRESSED = 81, /* zstd to the end of the record */
	SL_RECORD_FINISHED_INIT = 82,
	SL_RECORD_COMPRESSED2 = 83, /* u64 size, zstd, padding */
	/* Beyond this, header.misc holds the high half of the size. */
	SL_RECORD_SIMPLEPERF = 32768,
	SL_RECORD_SIMPLEPERF_KALLSYMS = 32769, /* u32 size, text */
	SL_RECORD_SIMPLEPERF_SPLIT = 32772,    /* Part of a record that is too long. */
	SL_RECORD_SIMPLEPERF_SPLIT_END = 32773,
	SL_RECORD_SIMPLEPERF_EVENT_ID = 32774, /* u64 count; each: u64 event, id */
};

/*
 * Kinds of SL_RECORD_EVENT_UPDATE. A fact is Sightline's own: a name and a value, each ended by a
 * NUL. perf passes over a kind that it does not know, but stops at an unknown type of record or an
 * unknown SL_RECORD_FEATURE; and a feature section would be lost if the recorder were killed.
 */
#define SL_UPDATE_NAME 2
#define SL_UPDATE_FACT UINT64_C(0x53544341464c53) /* "SLFACTS" */
/* So is a batch of stored callers: see capture/callers.h. */
#define SL_UPDATE_CALLERS UINT64_C(0x534c4c41434c53) /* "SLCALLS" */
/* And one of allocations: see capture/allocations.h. */
#define SL_UPDATE_ALLOCATIONS UINT64_C(0x434f4c4c414c53) /* "SLALLOC" */

#define SL_PERF_BUILD_ID_HAS_SIZE 0x8000 /* In header.misc, beside the CPU mode. */

struct sl_perf_build_id {
	struct perf_event_header header;
	int32_t pid; /* -1 for the host. */
	uint8_t id[SL_BUILD_ID_MAX];
	uint8_t id_size;
	uint8_t padding[3];
	char path[]; /* Padded with NULs. */
};

enum sl_perf_aux_kind {
	SL_AUX_INTEL_PT = 1,
	SL_AUX_INTEL_BTS = 2,
	SL_AUX_CS_ETM = 3,
	SL_AUX_ARM_SPE = 4,
	SL_AUX_S390_CPUMSF = 5,
	SL_AUX_HISI_PTT = 6,
};

struct sl_perf_auxtrace_info {
	struct perf_event_header header;
	uint32_t kind;
	uint32_t padding;
	uint64_t words[];
};

/* .size bytes of trace follow, outside header.size. */
struct sl_perf_auxtrace {
	struct perf_event_header header;
	uint64_t size;	 /* Padded with zeroes to a multiple of 8. */
	uint64_t offset; /* In the AUX ring, never wrapped. */
	uint64_t reference;
	uint32_t ring;
	int32_t tid, cpu; /* -1 where the event is not bound to one. */
	uint32_t padding;
};

/* Older files end the record after .zero. */
struct sl_perf_time_conv {
	struct perf_event_header header;
	uint64_t shift, mult, zero;
	uint64_t cycles, mask;
	uint8_t zero_is_valid, counter_is_short;
	uint8_t padding[6];
};

#endif
