/* What a back end of the seam provides. kernel.h describes each call, under the same name. */
#ifndef SL_KERNEL_BACKEND_H
#define SL_KERNEL_BACKEND_H

#include "kernel/kernel.h"

struct sl_board_choice;

/* The calls from set_option on are optional. */
struct sl_kernel_ops {
	void (*free)(struct sl_kernel *kernel);

	/* Appends the file. */
	enum sl_status (*view)(struct sl_kernel *kernel, const char *path, struct sl_buffer *text,
			       struct sl_error *err);
	/* In any order, and perhaps with repeats. */
	enum sl_status (*list)(struct sl_kernel *kernel, const char *path, sl_names *names,
			       struct sl_error *err);

	enum sl_status (*open)(struct sl_kernel *kernel, const struct sl_perf_attr *attr, pid_t pid,
			       int cpu, int leader, int *event, struct sl_error *err);
	void (*close)(struct sl_kernel *kernel, int event);
	enum sl_status (*ioctl)(struct sl_kernel *kernel, int event, unsigned long request,
				uintptr_t argument, struct sl_error *err);
	enum sl_status (*read)(struct sl_kernel *kernel, int event, uint64_t *words,
			       size_t capacity, size_t *count, struct sl_error *err);
	/* As mmap(), at offset 0 or at the control page's aux_offset. */
	enum sl_status (*map)(struct sl_kernel *kernel, int event, uint64_t offset, size_t size,
			      bool writable, void **memory, struct sl_error *err);

	enum sl_status (*start)(struct sl_kernel *kernel, char *const *argv, pid_t *pid,
				struct sl_error *err);
	enum sl_status (*release)(struct sl_kernel *kernel, struct sl_error *err);
	void (*signal)(struct sl_kernel *kernel, int signal);
	enum sl_status (*wait)(struct sl_kernel *kernel, uint64_t deadline, struct sl_news *news,
			       struct sl_error *err);
	uint64_t (*time)(struct sl_kernel *kernel);

	enum sl_status (*set_option)(struct sl_kernel *kernel, const char *name, const char *value,
				     struct sl_error *err);
	void (*scope_triggers)(struct sl_kernel *kernel, enum sl_trigger_scope scope);
	enum sl_status (*attach)(struct sl_kernel *kernel, pid_t pid, struct sl_error *err);
	enum sl_status (*fetch_code)(struct sl_kernel *kernel, pid_t pid, uint64_t address,
				     size_t size, struct sl_buffer *code, struct sl_error *err);
	void (*keep_images)(struct sl_kernel *kernel, struct sl_store *store);
	const struct sl_kept_image *(*kept_image)(struct sl_kernel *kernel,
						  const struct sl_perf_mmap2 *mapping);
	int (*take_jit_file)(struct sl_kernel *kernel, pid_t pid, enum sl_jit_file_kind kind);
	void (*set_witness)(struct sl_kernel *kernel, struct sl_witness *witness);
	uint64_t (*instructions)(struct sl_kernel *kernel);
	struct sl_board *(*board)(struct sl_kernel *kernel);
};

/* Embedded in a back end's own state. */
struct sl_kernel {
	const struct sl_kernel_ops *ops;
	struct sl_kernel_info info;
	bool keeps_limits;	  /* See sl_kernel_keep_limits(). */
	const sigset_t *ignored;  /* See sl_kernel_ignore_in_programs(). */
	struct sl_error shortage; /* See sl_kernel_check_shortage(). */
};

/* Passes on what came of a call to the back end, and remembers a shortage. */
enum sl_status sl_kernel_note(struct sl_kernel *kernel, enum sl_status status,
			      const struct sl_error *why, struct sl_error *err);

enum sl_status sl_linux_kernel_new(struct sl_kernel **kernel, struct sl_error *err);
enum sl_status sl_board_kernel_new(const struct sl_board_choice *choice, const struct sl_log *log,
				   struct sl_kernel **kernel, struct sl_error *err);

/* Appends a copy of the first @length bytes of @name. */
enum sl_status sl_names_add(sl_names *names, const char *name, size_t length, struct sl_error *err);

#endif
