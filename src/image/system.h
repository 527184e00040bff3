/*
 * The recorded system over time: its threads, and what each process had mapped. A capture reader
 * notes what happened, in any order, and then settles it; after that it only answers questions.
 */
#ifndef SL_IMAGE_SYSTEM_H
#define SL_IMAGE_SYSTEM_H

#include "image/layout.h"

#define SL_KERNEL_PID  (-1) /* Whose mappings the kernel's are. */
#define SL_NO_THREAD   (-1)
#define SL_MAX_CHANGES (UINT32_C(1) << 24)
#define SL_MAX_THREADS (UINT32_C(1) << 22)

/*
 * A stretch of a process's life in which no code was replaced. What was only added in that time is
 * there from the start, which keeps versions few and forgives clocks that lag.
 */
struct sl_version {
	uint64_t from;
	sl_layout layout;
	sl_layout before_exec; /* Stands in where a fragment of trace spans an exec. */
};

struct sl_process {
	int32_t pid;
	SL_VEC(struct sl_version) versions; /* Ascending. The first is from time 0. */
};

struct sl_thread {
	int32_t tid;
	char name[16]; /* The last that it had; empty if the capture does not say. */
	struct sl_process *process;
	uint32_t index; /* In its system. */
	uint64_t born;
	/* Those that had the same ID: how many, the last, and one that a search can leap to. */
	uint32_t namesakes;
	struct sl_thread *earlier, *much_earlier;
};

enum sl_change_kind {
	SL_CHANGE_SEEN,	 /* Thread .tid belongs to process .pid. All the others imply this. */
	SL_CHANGE_FORK,	 /* .parent_tid of .parent_pid made it. */
	SL_CHANGE_NAME,	 /* .name */
	SL_CHANGE_EXEC,	 /* .name */
	SL_CHANGE_MAP,	 /* .mapping */
	SL_CHANGE_PATCH, /* .mapping, without its image and offset. The bytes are borrowed. */
	SL_CHANGE_IN,	 /* It starts to run on .cpu. */
	SL_CHANGE_OUT,	 /* It stops. */
};

struct sl_change {
	uint64_t time;
	enum sl_change_kind kind;
	uint32_t order; /* Filled in: changes at one time keep the order of their noting. */
	int32_t pid, tid;
	union {
		struct {
			int32_t parent_pid, parent_tid;
		};
		char name[16];
		struct sl_mapping mapping;
		int32_t cpu;
	};
};

/* A thread's turn on a CPU. */
struct sl_switch {
	int32_t cpu, tid;
	uint64_t time;
	uint64_t end; /* UINT64_MAX if the capture does not say. */
};

/* Set .images and leave the rest zero. */
struct sl_system {
	struct sl_images *images;
	SL_VEC(struct sl_thread *) threads;
	SL_VEC(struct sl_process *) processes;
	struct sl_process *kernel;	 /* NULL if the capture has no mapping of it. */
	struct sl_process *only_process; /* If no other has a mapping of its own; else NULL. */
	struct sl_layouts layouts;

	SL_VEC(struct sl_change) changes;
	SL_VEC(struct sl_switch) switches; /* By CPU, then time. */
	struct sl_map by_tid, by_pid;
	struct sl_map turn_of_cpu; /* While settling: the latest switch, from 1. */
	bool several_processes;
};

enum sl_status sl_system_note(struct sl_system *system, struct sl_change change,
			      struct sl_error *err);
enum sl_status sl_system_settle(struct sl_system *system, struct sl_error *err);
void sl_system_free(struct sl_system *system);

/* The thread that had @tid at @time, or NULL. */
struct sl_thread *sl_system_thread(const struct sl_system *system, int32_t tid, uint64_t time);
/* The same, but adds one to @pid if the capture never mentioned it. */
enum sl_status sl_system_need_thread(struct sl_system *system, int32_t pid, int32_t tid,
				     uint64_t time, struct sl_thread **thread,
				     struct sl_error *err);
/* The last switch on @cpu up to @time, or NULL. */
const struct sl_switch *sl_system_switch(const struct sl_system *system, int32_t cpu,
					 uint64_t time);

/* The version at @time. *@until, unless that is NULL, becomes the last time that it holds. */
const struct sl_version *sl_process_version(const struct sl_process *process, uint64_t time,
					    uint64_t *until);
/* The mapping that holds @address. False if there is none. */
bool sl_system_find(const struct sl_system *system, const struct sl_version *version,
		    uint64_t address, struct sl_mapping *mapping);

/* The image for code of @pid that has no file. NULL when memory runs out. */
struct sl_image *sl_anonymous_image(struct sl_images *images, int32_t pid);

#endif
