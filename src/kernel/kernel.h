/*
 * The kernel seam: the perf_event ABI and its sysfs view, and the program that is watched through
 * them. Behind it is Linux or the virtual board. A refusal has both err->errnum and a message.
 *
 * choose.c picks the back end, and kernel.c passes each call on through the table in backend.h.
 * linux.c makes the system calls, with process.c for the program, hotplug.c for CPUs that come and
 * go, and uprobe_events.c for probes. board.c makes the same calls into the board's perf core. Both
 * map rings with the kernel's layout, so ring.c reads either.
 */
#ifndef SL_KERNEL_KERNEL_H
#define SL_KERNEL_KERNEL_H

#include <signal.h>
#include <sys/types.h>
#include <time.h>

#include "arch/mapping.h"
#include "arch/perf.h"
#include "base/cpuset.h"
#include "base/names.h"
#include "kernel/ring.h"

struct sl_kept_image;
struct sl_kernel;
struct sl_store;
struct sl_witness;

/* Choosing one */

struct sl_kernel_choice {
	/*
	 * "host", a built-in board or a .dtb file. If it is NULL, @program decides: one that is
	 * built for AArch64, on a host that is not, gets the default board; all else the host.
	 */
	const char *board;
	const char *core;    /* If it is not NULL, a board is wanted, with cores of this kind. */
	const char *timing;  /* "on" or "off"; NULL is on. */
	const char *sysroot; /* If it is not NULL, @program is looked for there first. */
	const char *program; /* As typed; may be NULL. */
	const struct sl_log *log;
};

enum sl_status sl_kernel_new(const struct sl_kernel_choice *choice, struct sl_kernel **kernel,
			     struct sl_error *err);
/* Closes every event, and kills a program that it started and that still runs. Accepts NULL. */
void sl_kernel_free(struct sl_kernel *kernel);
/* For use in someone else's process: running out of descriptors then does not raise its limit. */
void sl_kernel_keep_limits(struct sl_kernel *kernel);
/* Programs start with @signals ignored, besides those that we ignore. Borrowed; may be NULL. */
void sl_kernel_ignore_in_programs(struct sl_kernel *kernel, const sigset_t *signals);

enum sl_capability {
	SL_CAN_DRAIN_LOSSLESSLY = SL_BIT(0), /* It waits for the reader, so no trace is lost. */
	SL_CAN_NEST_TRIGGERS = SL_BIT(1),    /* See sl_kernel_scope_triggers(). */
	SL_CAN_EXACT_STACKS = SL_BIT(2),     /* Call chains need no frame pointers. */
	SL_CAN_POKE_CODE = SL_BIT(3), /* With attr.text_poke, code with no file comes in records. */
	SL_CAN_ATTACH = SL_BIT(4),    /* It has programs that it did not start. */
};

struct sl_kernel_info {
	const char *name;    /* "host", or the board as it was named. */
	const char *machine; /* As from uname -m. */
	bool modelled;	     /* Time, cycles and cache events come from models: say so. */
	bool untimed;	     /* Those models are off: time only puts things in order. */
	const char *core;    /* What is modelled, such as "cortex-a72+cortex-a53"; else NULL. */
	/* The versions of a board's model and, once a program has started, of its QEMU; or NULL. */
	const char *model, *qemu;
	bool repeatable; /* The option of that name is set, to .seed. */
	uint64_t seed;
	const char *outside; /* What else such a run depended on, once it has finished; or NULL. */
	unsigned int capabilities;
	size_t page_size; /* Rings are a power of two of these. */
};

const struct sl_kernel_info *sl_kernel_info(const struct sl_kernel *kernel);

static inline bool sl_kernel_can(const struct sl_kernel *kernel, enum sl_capability capability)
{
	return sl_kernel_info(kernel)->capabilities & capability;
}

/*
 * An option of the back end, as typed, before the program starts: sysroot, drain, migrate, hotplug,
 * repeatable or max-sample-rate. One that the back end does not have gives SL_E_UNSUPPORTED.
 */
enum sl_status sl_kernel_set_option(struct sl_kernel *kernel, const char *name, const char *value,
				    struct sl_error *err);
/* Needs SL_CAN_NEST_TRIGGERS. */
enum sl_status sl_kernel_scope_triggers(struct sl_kernel *kernel, enum sl_trigger_scope scope,
					struct sl_error *err);

/* The view of /sys and /proc. Paths are absolute: see SL_PERF_DEVICES and its neighbours. */

/* Replaces @text with the file, less its last newline. SL_E_NOT_FOUND if it is not there. */
SL_PRINTF(4, 5)
enum sl_status sl_kernel_view(struct sl_kernel *kernel, struct sl_buffer *text,
			      struct sl_error *err, const char *path, ...);
/* A file that holds one number: decimal, perhaps negative, or hexadecimal after 0x. */
SL_PRINTF(4, 5)
enum sl_status sl_kernel_view_number(struct sl_kernel *kernel, uint64_t *number,
				     struct sl_error *err, const char *path, ...);
SL_PRINTF(4, 5)
enum sl_status sl_kernel_view_cpus(struct sl_kernel *kernel, struct sl_cpuset *cpus,
				   struct sl_error *err, const char *path, ...);
/* Fills an empty list with a folder's entries, in natural order (cpu2 before cpu10). */
SL_PRINTF(4, 5)
enum sl_status sl_kernel_list(struct sl_kernel *kernel, sl_names *names, struct sl_error *err,
			      const char *path, ...);
/*
 * Fails if a look, or an open, has run short of memory or descriptors since the last check. For
 * callers that take such a failure to mean that the file or the event is not there.
 */
enum sl_status sl_kernel_check_shortage(struct sl_kernel *kernel, struct sl_error *err);

/* Events, which are named by numbers as files are. */

#define SL_NO_EVENT (-1)

/* As perf_event_open(): @pid, @cpu and @leader may each be -1. */
enum sl_status sl_kernel_open(struct sl_kernel *kernel, const struct sl_perf_attr *attr, pid_t pid,
			      int cpu, int leader, int *event, struct sl_error *err);
/* Also unmaps its rings. Accepts SL_NO_EVENT. */
void sl_kernel_close(struct sl_kernel *kernel, int event);
/*
 * PERF_EVENT_IOC_ ENABLE, DISABLE, RESET, PERIOD, ID, SET_OUTPUT or SET_FILTER, with the argument
 * that ioctl() takes: flags, an event, or a pointer.
 */
enum sl_status sl_kernel_ioctl(struct sl_kernel *kernel, int event, unsigned long request,
			       uintptr_t argument, struct sl_error *err);
/* Reads as attr.read_format says. *@count is 0 for a pinned event that did not fit. */
enum sl_status sl_kernel_read(struct sl_kernel *kernel, int event, uint64_t *words, size_t capacity,
			      size_t *count, struct sl_error *err);
/* Maps @size bytes of data ring. From then on the event can wake sl_kernel_wait(). */
enum sl_status sl_kernel_map(struct sl_kernel *kernel, int event, size_t size, struct sl_ring *ring,
			     struct sl_error *err);
/* Adds the AUX ring. With @overwrite it is a snapshot, whose tail is never written. */
enum sl_status sl_kernel_map_aux(struct sl_kernel *kernel, int event, size_t size, bool overwrite,
				 struct sl_ring *ring, struct sl_error *err);

/* The program. There is one at a time; when it has finished, another may be started. */

/* Starts it, held before its exec, so that events can be opened on *@pid. */
enum sl_status sl_kernel_start(struct sl_kernel *kernel, char *const *argv, pid_t *pid,
			       struct sl_error *err);
/* Lets it exec. */
enum sl_status sl_kernel_release(struct sl_kernel *kernel, struct sl_error *err);
/* Waits for a running process instead. Its threads and mappings are in the view, under /proc. */
enum sl_status sl_kernel_attach(struct sl_kernel *kernel, pid_t pid, struct sl_error *err);
/* To a program that was started here; one that was attached to is left alone. */
void sl_kernel_signal(struct sl_kernel *kernel, int signal);

struct sl_news {
	enum sl_news_kind {
		SL_NEWS_WAKEUP,	  /* A ring has passed its watermark: empty them all. */
		SL_NEWS_DEADLINE, /* The time has come. */
		SL_NEWS_PAUSE,	  /* A signal came, or a moment has passed: look, and wait again. */
		SL_NEWS_CPU_ONLINE,
		SL_NEWS_CPU_OFFLINE, /* Its CPU-wide events have ended, but can still be read. */
		SL_NEWS_FINISHED,
	} kind;
	int cpu;
	int wait_status; /* Once finished, as from waitpid(); 0 if it was attached to. */
};

#define SL_NO_DEADLINE UINT64_MAX

/* Polls the rings, the program and the CPUs. The virtual board runs only inside this call. */
enum sl_status sl_kernel_wait(struct sl_kernel *kernel, uint64_t deadline, struct sl_news *news,
			      struct sl_error *err);

#define SL_KERNEL_CLOCK CLOCK_MONOTONIC_RAW

/* Nanoseconds on the clock of deadlines and of events with that clockid, or board time. */
uint64_t sl_kernel_time(struct sl_kernel *kernel);

/* Appends code that has no file, such as the vDSO, from a live process; pid 0 is this one. */
enum sl_status sl_kernel_fetch_code(struct sl_kernel *kernel, pid_t pid, uint64_t address,
				    size_t size, struct sl_buffer *code, struct sl_error *err);
/*
 * The virtual board writes its records long after the program has moved on, so it keeps each file
 * in @store itself, as that is mapped. With NULL it stops. Linux does nothing here.
 */
void sl_kernel_keep_images(struct sl_kernel *kernel, struct sl_store *store);
/* What it has kept for @mapping, or NULL. */
const struct sl_kept_image *sl_kernel_kept_image(struct sl_kernel *kernel,
						 const struct sl_perf_mmap2 *mapping);
/* Hands over a descriptor of that file of @pid, if the board has opened one; or gives -1. */
int sl_kernel_take_jit_file(struct sl_kernel *kernel, pid_t pid, enum sl_jit_file_kind kind);
/* A virtual board tells @witness, which may be NULL, of programs that exec from now on. */
void sl_kernel_set_witness(struct sl_kernel *kernel, struct sl_witness *witness);
/* How many instructions have run, if the back end knows that without any event. */
bool sl_kernel_instructions(struct sl_kernel *kernel, uint64_t *instructions);

/* The board behind the seam, for commands that describe it; NULL on the host. */
struct sl_board *sl_kernel_board(struct sl_kernel *kernel);

#endif
