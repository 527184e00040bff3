/*
 * The perf_event ABI. <linux/perf_event.h> gives the numbers that Linux 5.10 had; what came later,
 * and the layout of each record, is here, so that the build does not depend on the headers' age.
 */
#ifndef SL_ARCH_PERF_H
#define SL_ARCH_PERF_H

#include <linux/perf_event.h>

#include "base/bits.h"

/* Newer headers have these as enumerators, which the macros then hide. */
#define PERF_RECORD_AUX_OUTPUT_HW_ID 21
#define PERF_FORMAT_LOST	     (1U << 4)
#define PERF_SAMPLE_DATA_PAGE_SIZE   (1U << 22)
#define PERF_SAMPLE_CODE_PAGE_SIZE   (1U << 23)
#define PERF_SAMPLE_WEIGHT_STRUCT    (1U << 24)
#define PERF_SAMPLE_BRANCH_PRIV_SAVE (1U << 18)
#define PERF_SAMPLE_BRANCH_COUNTERS  (1U << 19)

#ifndef PERF_RECORD_MISC_MMAP_BUILD_ID
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
#endif
#ifndef PERF_ATTR_SIZE_VER7
#define PERF_ATTR_SIZE_VER7 128
#endif
#ifndef PERF_PMU_TYPE_SHIFT
#define PERF_PMU_TYPE_SHIFT 32
#endif
#ifndef PERF_HW_EVENT_MASK
#define PERF_HW_EVENT_MASK 0xffffffff
#endif
#ifndef PERF_AUX_FLAG_PMU_FORMAT_TYPE_MASK
#define PERF_AUX_FLAG_PMU_FORMAT_TYPE_MASK 0xff00
#endif
#ifndef PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW
#define PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW 0x0100
#endif

#define SL_PERF_DEVICES	    "/sys/bus/event_source/devices"
#define SL_PERF_CPUS	    "/sys/devices/system/cpu"
#define SL_PERF_MIDR	    "regs/identification/midr_el1" /* In a CPU's folder there. */
#define SL_PERF_SYSCTL	    "/proc/sys/kernel"
#define SL_PERF_TRACEPOINTS "/sys/kernel/tracing/events"

/* struct perf_event_attr, up to config3. Set .size to sizeof(attr). */
struct sl_perf_attr {
	uint32_t type, size;
	uint64_t config;
	union {
		uint64_t sample_period, sample_freq;
	};
	uint64_t sample_type, read_format;
	/* clang-format off */
	uint64_t disabled : 1, inherit : 1, pinned : 1, exclusive : 1,
		 exclude_user : 1, exclude_kernel : 1, exclude_hv : 1, exclude_idle : 1,
		 mmap : 1, comm : 1, freq : 1, inherit_stat : 1, enable_on_exec : 1, task : 1,
		 watermark : 1, precise_ip : 2, mmap_data : 1, sample_id_all : 1,
		 exclude_host : 1, exclude_guest : 1,
		 exclude_callchain_kernel : 1, exclude_callchain_user : 1,
		 mmap2 : 1, comm_exec : 1, use_clockid : 1, context_switch : 1, write_backward : 1,
		 namespaces : 1, ksymbol : 1, bpf_event : 1, aux_output : 1, cgroup : 1,
		 text_poke : 1, build_id : 1, inherit_thread : 1, remove_on_exec : 1, sigtrap : 1,
		 reserved_flags : 26;
	/* clang-format on */
	union {
		uint32_t wakeup_events, wakeup_watermark;
	};
	uint32_t bp_type;
	uint64_t config1; /* For a uprobe: the address of the file's path. */
	uint64_t config2; /* For a uprobe: the file offset. */
	uint64_t branch_sample_type, sample_regs_user;
	uint32_t sample_stack_user;
	int32_t clockid;
	uint64_t sample_regs_intr;
	uint32_t aux_watermark;
	uint16_t sample_max_stack, reserved;
	uint32_t aux_sample_size;
	uint32_t aux_action; /* enum sl_aux_action */
	uint64_t sig_data, config3;
};

_Static_assert(offsetof(struct sl_perf_attr, aux_action) == 116, "the ABI fixes this layout");
_Static_assert(sizeof(struct sl_perf_attr) == 136, "the ABI fixes this layout");

enum sl_aux_action {
	SL_AUX_START_PAUSED = SL_BIT(0), /* On the AUX event. */
	SL_AUX_PAUSE = SL_BIT(1),	 /* On a sampling member of its group. */
	SL_AUX_RESUME = SL_BIT(2),
};

/* Whose state the pause and resume triggers change. Only the first is in Linux. */
enum sl_trigger_scope {
	SL_TRIGGERS_PER_EVENT,	/* One CPU's event: the state stays behind when a thread moves. */
	SL_TRIGGERS_PER_THREAD, /* The thread's, on whichever CPU it runs. */
	SL_TRIGGERS_NESTED, /* The thread's, and it takes as many pauses as there were resumes. */
};

#define SL_UPROBE_RETURN     SL_BIT64(0) /* In config. */
#define SL_PERF_BUILD_ID_MAX 20
#define SL_PERF_COMM_SIZE    16
#define SL_PERF_RECORD_MAX   UINT16_MAX

/* In a call chain: the user's frames come in a later record. */
#define SL_PERF_CONTEXT_USER_DEFERRED ((uint64_t)-640)

/*
 * Records. A name is NUL-terminated and padded to 8 bytes. With sample_id_all, every record but a
 * sample ends with the fields of SL_PERF_ID_FIELDS that the event's sample_type selects.
 */
#define SL_PERF_ID_FIELDS                                                              \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

struct sl_perf_mmap {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, length, offset;
	char name[];
};

struct sl_perf_mmap2 {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, length, offset;
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode, generation;
		};
		struct { /* With PERF_RECORD_MISC_MMAP_BUILD_ID. */
			uint8_t build_id_size, padding[3];
			uint8_t build_id[SL_PERF_BUILD_ID_MAX];
		};
	};
	uint32_t protection, flags;
	char name[];
};

struct sl_perf_comm {
	struct perf_event_header header;
	uint32_t pid, tid;
	char name[];
};

/* FORK and EXIT. */
struct sl_perf_fork {
	struct perf_event_header header;
	uint32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
};

struct sl_perf_lost {
	struct perf_event_header header;
	uint64_t id, count;
};

/* With a read_format of PERF_FORMAT_ID. */
struct sl_perf_read {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t value, id;
};

/* THROTTLE and UNTHROTTLE. */
struct sl_perf_throttle {
	struct perf_event_header header;
	uint64_t time, id, stream_id;
};

struct sl_perf_aux {
	struct perf_event_header header;
	uint64_t offset, size, flags;
};

/* ITRACE_START; and SWITCH_CPU_WIDE, where it names the other task. */
struct sl_perf_thread {
	struct perf_event_header header;
	uint32_t pid, tid;
};

/* What cs_etm puts in an AUX_OUTPUT_HW_ID record. */
#define SL_HW_ID_TRACE_ID SL_BITS64(7, 0)
#define SL_HW_ID_SINK	  SL_BITS64(39, 8) /* From version 0.1 on. */
#define SL_HW_ID_MINOR	  SL_BITS64(59, 56)
#define SL_HW_ID_MAJOR	  SL_BITS64(63, 60)

struct sl_perf_hw_id {
	struct perf_event_header header;
	uint64_t hw_id;
};

struct sl_perf_text_poke {
	struct perf_event_header header;
	uint64_t address;
	uint16_t old_length, new_length;
	uint8_t bytes[]; /* The old, then the new, then padding to 8. */
};

/* In a sample's data source. Older headers have no name for it. */
#define SL_PERF_MEM_FROM_PEER (UINT64_C(2) << PERF_MEM_SNOOPX_SHIFT)

#endif
