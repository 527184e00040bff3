/* Passes calls on to the back end. */
#include "kernel/backend.h"

void sl_kernel_free(struct sl_kernel *kernel)
{
	if (kernel)
		kernel->ops->free(kernel);
}

void sl_kernel_keep_limits(struct sl_kernel *kernel)
{
	kernel->keeps_limits = true;
}

void sl_kernel_ignore_in_programs(struct sl_kernel *kernel, const sigset_t *signals)
{
	kernel->ignored = signals;
}

const struct sl_kernel_info *sl_kernel_info(const struct sl_kernel *kernel)
{
	return &kernel->info;
}

enum sl_status sl_kernel_set_option(struct sl_kernel *kernel, const char *name, const char *value,
				    struct sl_error *err)
{
	if (!kernel->ops->set_option)
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "--%s needs a virtual board; leave it out, or name one with --board",
			       name);
	return kernel->ops->set_option(kernel, name, value, err);
}

enum sl_status sl_kernel_scope_triggers(struct sl_kernel *kernel, enum sl_trigger_scope scope,
					struct sl_error *err)
{
	if (kernel->ops->scope_triggers)
		kernel->ops->scope_triggers(kernel, scope);
	else if (scope != SL_TRIGGERS_PER_EVENT)
		return sl_fail(
			err, SL_E_UNSUPPORTED,
			"Linux's triggers neither nest nor follow a thread; use a virtual board");
	return SL_OK;
}

enum sl_status sl_kernel_open(struct sl_kernel *kernel, const struct sl_perf_attr *attr, pid_t pid,
			      int cpu, int leader, int *event, struct sl_error *err)
{
	struct sl_perf_attr sized = *attr;
	struct sl_error why;

	sized.size = sizeof(sized);
	return sl_kernel_note(kernel,
			      kernel->ops->open(kernel, &sized, pid, cpu, leader, event, &why),
			      &why, err);
}

void sl_kernel_close(struct sl_kernel *kernel, int event)
{
	if (event != SL_NO_EVENT)
		kernel->ops->close(kernel, event);
}

enum sl_status sl_kernel_ioctl(struct sl_kernel *kernel, int event, unsigned long request,
			       uintptr_t argument, struct sl_error *err)
{
	return kernel->ops->ioctl(kernel, event, request, argument, err);
}

enum sl_status sl_kernel_read(struct sl_kernel *kernel, int event, uint64_t *words, size_t capacity,
			      size_t *count, struct sl_error *err)
{
	return kernel->ops->read(kernel, event, words, capacity, count, err);
}

static enum sl_status check_ring_size(const struct sl_kernel *kernel, size_t size,
				      struct sl_error *err)
{
	if (!sl_is_power_of_two(size) || size < kernel->info.page_size)
		return sl_refuse(err, EINVAL,
				 "a ring cannot have %zu bytes; use a power of two, from %zu up",
				 size, kernel->info.page_size);
	return SL_OK;
}

enum sl_status sl_kernel_map(struct sl_kernel *kernel, int event, size_t size, struct sl_ring *ring,
			     struct sl_error *err)
{
	const size_t page = kernel->info.page_size;
	void *memory;

	SL_TRY(check_ring_size(kernel, size, err));
	SL_TRY(kernel->ops->map(kernel, event, 0, page + size, true, &memory, err));
	*ring = (struct sl_ring){ .control = memory,
				  .data = (uint8_t *)memory + page,
				  .data_size = size };
	return SL_OK;
}

enum sl_status sl_kernel_map_aux(struct sl_kernel *kernel, int event, size_t size, bool overwrite,
				 struct sl_ring *ring, struct sl_error *err)
{
	const uint64_t offset = kernel->info.page_size + ring->data_size;
	void *memory;

	SL_TRY(check_ring_size(kernel, size, err));
	ring->control->aux_offset = offset;
	ring->control->aux_size = size;
	SL_TRY(kernel->ops->map(kernel, event, offset, size, !overwrite, &memory, err));
	ring->aux = memory;
	ring->aux_size = size;
	return SL_OK;
}

enum sl_status sl_kernel_start(struct sl_kernel *kernel, char *const *argv, pid_t *pid,
			       struct sl_error *err)
{
	return kernel->ops->start(kernel, argv, pid, err);
}

enum sl_status sl_kernel_release(struct sl_kernel *kernel, struct sl_error *err)
{
	return kernel->ops->release(kernel, err);
}

enum sl_status sl_kernel_attach(struct sl_kernel *kernel, pid_t pid, struct sl_error *err)
{
	if (!kernel->ops->attach)
		return sl_fail(
			err, SL_E_UNSUPPORTED,
			"process %d is not on the virtual board; use --board host, or give a program to start",
			pid);
	return kernel->ops->attach(kernel, pid, err);
}

void sl_kernel_signal(struct sl_kernel *kernel, int signal)
{
	kernel->ops->signal(kernel, signal);
}

enum sl_status sl_kernel_wait(struct sl_kernel *kernel, uint64_t deadline, struct sl_news *news,
			      struct sl_error *err)
{
	*news = (struct sl_news){ .kind = SL_NEWS_PAUSE, .cpu = -1 };
	return kernel->ops->wait(kernel, deadline, news, err);
}

uint64_t sl_kernel_time(struct sl_kernel *kernel)
{
	return kernel->ops->time(kernel);
}

enum sl_status sl_kernel_fetch_code(struct sl_kernel *kernel, pid_t pid, uint64_t address,
				    size_t size, struct sl_buffer *code, struct sl_error *err)
{
	if (!kernel->ops->fetch_code)
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "this board sends code in records; set text_poke on an event");
	return kernel->ops->fetch_code(kernel, pid, address, size, code, err);
}

void sl_kernel_keep_images(struct sl_kernel *kernel, struct sl_store *store)
{
	if (kernel->ops->keep_images)
		kernel->ops->keep_images(kernel, store);
}

const struct sl_kept_image *sl_kernel_kept_image(struct sl_kernel *kernel,
						 const struct sl_perf_mmap2 *mapping)
{
	return kernel->ops->kept_image ? kernel->ops->kept_image(kernel, mapping) : NULL;
}

int sl_kernel_take_jit_file(struct sl_kernel *kernel, pid_t pid, enum sl_jit_file_kind kind)
{
	return kernel->ops->take_jit_file ? kernel->ops->take_jit_file(kernel, pid, kind) : -1;
}

void sl_kernel_set_witness(struct sl_kernel *kernel, struct sl_witness *witness)
{
	if (kernel->ops->set_witness)
		kernel->ops->set_witness(kernel, witness);
}

bool sl_kernel_instructions(struct sl_kernel *kernel, uint64_t *instructions)
{
	if (kernel->ops->instructions)
		*instructions = kernel->ops->instructions(kernel);
	return kernel->ops->instructions;
}

struct sl_board *sl_kernel_board(struct sl_kernel *kernel)
{
	return kernel->ops->board ? kernel->ops->board(kernel) : NULL;
}
