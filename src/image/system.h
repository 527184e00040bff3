/*
 * The recorded system over time: its threads, and what each process had mapped.
 *
 * A capture's reader notes side-band records in the order in which they are stored. Settling sorts
 * those that are before a given time, and applies them to the threads and address spaces. A growing
 * capture does both again with each update. Threads and processes never move. Arrays do, but a copy
 * of a version stays valid: it only lacks the code that was mapped after it was taken.
 */
#ifndef SL_IMAGE_SYSTEM_H
#define SL_IMAGE_SYSTEM_H

#include "image/address_space.h"

#define SL_END_OF_TIME	 UINT64_MAX
#define SL_KERNEL_PID	 (-1) /* Whose mappings the kernel's are. */
#define SL_NO_THREAD	 (-1)
#define SL_MAX_SIDE_BAND (UINT32_C(1) << 24)
#define SL_MAX_THREADS	 (UINT32_C(1) << 22)

/*
 * A stretch of a process's life in which no code was replaced. What was only added in that time is
 * there from the start, which keeps versions few and forgives clocks that lag.
 */
struct sl_version {
	uint64_t from;
	sl_address_space space;
	sl_address_space before_exec; /* Stands in where a fragment of trace spans an exec. */
};

struct sl_process {
	int32_t pid;
	const struct sl_thread *leader; /* The thread whose ID is the pid; NULL if none is known. */
	SL_VEC(struct sl_version) versions; /* Ascending. The first is from time 0. */
};

struct sl_thread {
	int32_t tid;
	char name[16]; /* The last that it had; empty if the capture does not say. */
	struct sl_process *process;
	uint32_t index; /* In its system. */
	uint64_t born;
	/* The threads that had this ID before: how many, the last, and one that a search skips to.
	 */
	uint32_t tid_reuses;
	struct sl_thread *earlier, *much_earlier;
};

enum sl_side_band_kind {
	SL_SIDE_BAND_FORK,	/* .parent_tid of .parent_pid made the thread. */
	SL_SIDE_BAND_EXIT,	/* .parent_pid and .parent_tid */
	SL_SIDE_BAND_COMM,	/* .name */
	SL_SIDE_BAND_EXEC,	/* .name */
	SL_SIDE_BAND_MMAP,	/* .mapping */
	SL_SIDE_BAND_TEXT_POKE, /* .mapping, whose image and offset settling fills in if need be. */
	/* .cpu. Captures keep these two only where their trace cannot say which thread ran. */
	SL_SIDE_BAND_SWITCH_IN,
	SL_SIDE_BAND_SWITCH_OUT,
	SL_SIDE_BAND_LOST, /* The kernel dropped .lost records or samples from the ring of .cpu. */
	SL_SIDE_BAND_SEEN, /* Only says that the thread exists, so settling does not keep it. */
};

/* Something that happened to thread .tid of process .pid. */
struct sl_side_band {
	uint64_t time;
	enum sl_side_band_kind kind;
	uint32_t
		order; /* Filled in: records of one time keep the order in which they were noted. */
	int32_t pid, tid;
	union {
		struct {
			int32_t parent_pid, parent_tid;
		};
		char name[16];
		struct sl_mapping mapping; /* The bytes of a patch are borrowed. */
		struct {
			int32_t cpu;
			uint64_t lost;
		};
	};
};

/* A thread ran on a CPU from .time to .end. */
struct sl_switch {
	int32_t tid;
	uint64_t time;
	uint64_t end; /* UINT64_MAX if the capture does not say. */
};

typedef SL_VEC(struct sl_switch) sl_switches;

/* Set .images and leave the rest zero. */
struct sl_system {
	struct sl_images *images;
	uint64_t capture; /* May be set too: see struct sl_image_identity. */
	SL_VEC(struct sl_thread *) threads;
	SL_VEC(struct sl_process *) processes;
	struct sl_process *kernel;	 /* NULL if the capture has no mapping of it. */
	struct sl_process *only_process; /* If no other has a mapping of its own; else NULL. */
	struct sl_address_spaces spaces;
	SL_VEC(struct sl_side_band) side_band; /* In time order. */

	size_t unsettled; /* This many more records wait in .side_band, beyond its count. */
	uint32_t noted;
	uint64_t settled_until;
	SL_VEC(sl_switches) switches; /* By CPU, each in time order. */
	struct sl_map by_tid, by_pid;
	bool several_processes;
};

/* A record from before the time that is already settled is moved up to that time. */
enum sl_status sl_system_note(struct sl_system *system, struct sl_side_band record,
			      struct sl_error *err);
/* Puts the records that wait in order of time. */
void sl_system_sort(struct sl_system *system);
/* Applies the records that are before @until. The others wait. */
enum sl_status sl_system_settle(struct sl_system *system, uint64_t until, struct sl_error *err);
void sl_system_free(struct sl_system *system);

/* The thread that had @tid at @time, or NULL. */
struct sl_thread *sl_system_thread(const struct sl_system *system, int32_t tid, uint64_t time);
/* The same, but adds one to @pid if the capture never mentioned it. */
enum sl_status sl_system_need_thread(struct sl_system *system, int32_t pid, int32_t tid,
				     uint64_t time, struct sl_thread **thread,
				     struct sl_error *err);
/* The switches on @cpu, in time order. There may be none. */
const sl_switches *sl_system_switches(const struct sl_system *system, int32_t cpu);

/* The version at @time. *@until, unless that is NULL, becomes the last time that it holds. */
const struct sl_version *sl_process_version(const struct sl_process *process, uint64_t time,
					    uint64_t *until);
/* The mapping that holds @address. False if there is none. */
bool sl_system_find(const struct sl_system *system, const struct sl_version *version,
		    uint64_t address, struct sl_mapping *mapping);

/* The image for code of @pid that has no file. NULL when memory runs out. */
struct sl_image *sl_anonymous_image(const struct sl_system *system, int32_t pid);

#endif
