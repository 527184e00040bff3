/* The seam's back end for the virtual board: its perf core answers, and its scheduler runs. */
#include "board/board.h"

#include "arch/core_names.h"
#include "arch/platform.h"
#include "base/parse.h"
#include "kernel/backend.h"
#include "kernel/model_version.h"

struct modelled {
	struct sl_kernel kernel;
	struct sl_board *board;
	struct sl_perf *perf;
	struct sl_buffer cores;
	struct sl_model_version model;
	char name[];
};

static struct modelled *modelled_of(struct sl_kernel *kernel)
{
	return SL_CONTAINER_OF(kernel, struct modelled, kernel);
}

static struct sl_board *board_of(struct sl_kernel *kernel)
{
	return modelled_of(kernel)->board;
}

static struct sl_perf *perf_of(struct sl_kernel *kernel)
{
	return modelled_of(kernel)->perf;
}

static enum sl_status board_view(struct sl_kernel *kernel, const char *path, struct sl_buffer *text,
				 struct sl_error *err)
{
	const char *contents = sl_perf_file(perf_of(kernel), path);

	if (!contents)
		return sl_fail(err, SL_E_NOT_FOUND, "this board has no %s", path);
	sl_buffer_add(text, contents, strlen(contents));
	return SL_OK;
}

static enum sl_status board_list(struct sl_kernel *kernel, const char *path, sl_names *names,
				 struct sl_error *err)
{
	size_t length = strlen(path);
	const char *file;

	while (length && path[length - 1] == '/')
		length--;
	for (size_t i = 0; (file = sl_perf_file_path(perf_of(kernel), i)); i++)
		if (strncmp(file, path, length) == 0 && file[length] == '/')
			SL_TRY(sl_names_add(names, file + length + 1,
					    strcspn(file + length + 1, "/"), err));
	return names->count ? SL_OK : sl_fail(err, SL_E_NOT_FOUND, "this board has no %s", path);
}

static enum sl_status board_open(struct sl_kernel *kernel, const struct sl_perf_attr *attr,
				 pid_t pid, int cpu, int leader, int *event, struct sl_error *err)
{
	return sl_perf_open(perf_of(kernel), attr, pid, cpu, leader, event, err);
}

static void board_close(struct sl_kernel *kernel, int event)
{
	sl_perf_close(perf_of(kernel), event);
}

static enum sl_status board_ioctl(struct sl_kernel *kernel, int event, unsigned long request,
				  uintptr_t argument, struct sl_error *err)
{
	return sl_perf_ioctl(perf_of(kernel), event, request, argument, err);
}

static enum sl_status board_read(struct sl_kernel *kernel, int event, uint64_t *words,
				 size_t capacity, size_t *count, struct sl_error *err)
{
	return sl_perf_read(perf_of(kernel), event, words, capacity, count, err);
}

static enum sl_status board_map(struct sl_kernel *kernel, int event, uint64_t offset, size_t size,
				bool writable, void **memory, struct sl_error *err)
{
	return sl_perf_map(perf_of(kernel), event, offset, size, writable, memory, err);
}

static enum sl_status board_start(struct sl_kernel *kernel, char *const *argv, pid_t *pid,
				  struct sl_error *err)
{
	kernel->info.outside = NULL;
	return sl_board_start(board_of(kernel), argv, kernel->ignored, pid, err);
}

static enum sl_status board_release(struct sl_kernel *kernel, struct sl_error *err)
{
	return sl_board_release(board_of(kernel), err);
}

static void board_signal(struct sl_kernel *kernel, int signal)
{
	sl_board_signal(board_of(kernel), signal);
}

static enum sl_status board_wait(struct sl_kernel *kernel, uint64_t deadline, struct sl_news *news,
				 struct sl_error *err)
{
	static const enum sl_news_kind kinds[] = {
		[SL_BOARD_WAKEUP] = SL_NEWS_WAKEUP,
		[SL_BOARD_DEADLINE] = SL_NEWS_DEADLINE,
		[SL_BOARD_PAUSE] = SL_NEWS_PAUSE,
		[SL_BOARD_CPU_ONLINE] = SL_NEWS_CPU_ONLINE,
		[SL_BOARD_CPU_OFFLINE] = SL_NEWS_CPU_OFFLINE,
		[SL_BOARD_FINISHED] = SL_NEWS_FINISHED,
	};
	struct sl_board_stop stop = { 0 };

	SL_TRY(sl_board_run(board_of(kernel), deadline, &stop, err));
	kernel->info.outside = sl_board_outside(board_of(kernel));
	*news = (struct sl_news){ kinds[stop.reason], stop.cpu, stop.wait_status };
	return SL_OK;
}

static uint64_t board_time(struct sl_kernel *kernel)
{
	return sl_board_time(board_of(kernel));
}

static enum sl_status board_set_option(struct sl_kernel *kernel, const char *name,
				       const char *value, struct sl_error *err)
{
	uint64_t rate;

	if (strcmp(name, "repeatable") == 0)
		kernel->info.repeatable = sl_parse_number(value, &kernel->info.seed, NULL) == SL_OK;
	if (strcmp(name, "max-sample-rate") != 0)
		return sl_board_set_option(board_of(kernel), name, value, err);
	SL_TRY(sl_parse_number(value, &rate, err));
	return sl_perf_limit_sample_rate(perf_of(kernel), rate, err);
}

static void board_scope_triggers(struct sl_kernel *kernel, enum sl_trigger_scope scope)
{
	sl_perf_scope_triggers(perf_of(kernel), scope);
}

static void board_keep_images(struct sl_kernel *kernel, struct sl_store *store)
{
	sl_board_keep_images(board_of(kernel), store);
}

static const struct sl_kept_image *board_kept_image(struct sl_kernel *kernel,
						    const struct sl_perf_mmap2 *mapping)
{
	return sl_board_kept_image(board_of(kernel), mapping->generation);
}

static int board_take_jit_file(struct sl_kernel *kernel, pid_t pid, enum sl_jit_file_kind kind)
{
	return sl_board_take_jit_file(board_of(kernel), pid, kind);
}

static void board_set_witness(struct sl_kernel *kernel, struct sl_witness *witness)
{
	sl_board_set_witness(board_of(kernel), witness);
}

static uint64_t board_instructions(struct sl_kernel *kernel)
{
	return sl_board_instructions(board_of(kernel));
}

static void board_free(struct sl_kernel *kernel)
{
	sl_board_free(board_of(kernel));
	sl_buffer_free(&modelled_of(kernel)->cores);
	free(modelled_of(kernel));
}

static const struct sl_kernel_ops board_ops = {
	.free = board_free,
	.view = board_view,
	.list = board_list,
	.open = board_open,
	.close = board_close,
	.ioctl = board_ioctl,
	.read = board_read,
	.map = board_map,
	.start = board_start,
	.release = board_release,
	.signal = board_signal,
	.wait = board_wait,
	.time = board_time,
	.set_option = board_set_option,
	.scope_triggers = board_scope_triggers,
	.keep_images = board_keep_images,
	.kept_image = board_kept_image,
	.take_jit_file = board_take_jit_file,
	.set_witness = board_set_witness,
	.instructions = board_instructions,
	.board = board_of,
};

static enum sl_status name_cores(struct modelled *made, struct sl_error *err)
{
	SL_VEC_EACH(cpu, &sl_board_platform(made->board)->cpus)
		sl_core_names_add(&made->cores, cpu->core.name);
	return sl_buffer_check(&made->cores, err);
}

enum sl_status sl_board_kernel_new(const struct sl_board_choice *choice, const struct sl_log *log,
				   struct sl_kernel **kernel, struct sl_error *err)
{
	const size_t name_size = strlen(choice->name) + 1;
	struct modelled *made = calloc(1, sizeof(*made) + name_size);
	enum sl_status status;

	if (!made)
		return sl_fail_memory(err);
	status = sl_board_new(choice, &sl_host_clock, log, &made->board, err);
	if (status == SL_OK && !choice->untimed)
		status = name_cores(made, err);
	if (status == SL_OK)
		status = sl_model_version_of(sl_board_platform(made->board), choice->core,
					     &made->model, err);
	if (status != SL_OK) {
		board_free(&made->kernel);
		return status;
	}
	made->perf = sl_board_perf(made->board);
	made->kernel.ops = &board_ops;
	made->kernel.info = (struct sl_kernel_info){
		.name = memcpy(made->name, choice->name, name_size),
		.machine = "aarch64",
		.modelled = true,
		.untimed = choice->untimed,
		.core = made->cores.data,
		.model = made->model.text,
		.qemu = sl_board_qemu_version(made->board),
		.capabilities = SL_CAN_DRAIN_LOSSLESSLY | SL_CAN_NEST_TRIGGERS |
				SL_CAN_EXACT_STACKS | SL_CAN_POKE_CODE,
		.page_size = SL_PERF_PAGE,
	};
	*kernel = &made->kernel;
	return SL_OK;
}
