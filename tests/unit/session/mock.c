#include "unit/session/mock.h"

#include "support/test.h"

static struct mock *mock_of(struct sl_kernel *kernel)
{
	return SL_CONTAINER_OF(kernel, struct mock, kernel);
}

static enum sl_status view(struct sl_kernel *kernel, const char *path, struct sl_buffer *text,
			   struct sl_error *err)
{
	const char *found = strcmp(path, SL_PERF_CPUS "/online") == 0 ? "0-3" : NULL;

	for (const struct mock_file *file = mock_of(kernel)->files; file->path; file++)
		if (strcmp(file->path, path) == 0)
			found = file->text;
	if (!found)
		return sl_fail(err, SL_E_NOT_FOUND, "no %s", path);
	sl_buffer_printf(text, "%s\n", found);
	return SL_OK;
}

static enum sl_status list(struct sl_kernel *kernel, const char *path, sl_names *names,
			   struct sl_error *err)
{
	size_t length = strlen(path);

	for (const struct mock_file *file = mock_of(kernel)->files; file->path; file++)
		if (strncmp(file->path, path, length) == 0 && file->path[length] == '/')
			SL_TRY(sl_names_add(names, file->path + length + 1,
					    strcspn(file->path + length + 1, "/"), err));
	return names->count ? SL_OK : sl_fail(err, SL_E_NOT_FOUND, "no %s", path);
}

static enum sl_status refuse_with(int errnum, struct sl_error *err)
{
	errno = errnum;
	return errnum ? sl_fail_errno(err, "refused") : SL_OK;
}

static enum sl_status open_event(struct sl_kernel *kernel, const struct sl_perf_attr *attr,
				 pid_t pid, int cpu, int leader, int *event, struct sl_error *err)
{
	(void)attr, (void)pid, (void)cpu, (void)leader;
	*event = 0;
	return refuse_with(mock_of(kernel)->open_error, err);
}

static void close_event(struct sl_kernel *kernel, int event)
{
	(void)kernel, (void)event;
}

static enum sl_status control(struct sl_kernel *kernel, int event, unsigned long request,
			      uintptr_t argument, struct sl_error *err)
{
	(void)kernel, (void)event, (void)request, (void)argument, (void)err;
	return SL_OK;
}

static enum sl_status map(struct sl_kernel *kernel, int event, uint64_t offset, size_t size,
			  bool writable, void **memory, struct sl_error *err)
{
	struct mock *mock = mock_of(kernel);

	(void)event, (void)size, (void)writable;
	*memory = &mock->page;
	return refuse_with(offset ? mock->aux_error : mock->map_error, err);
}

static const struct sl_kernel_ops ops = {
	.view = view,
	.list = list,
	.open = open_event,
	.close = close_event,
	.ioctl = control,
	.map = map,
};

void mock_start(struct mock *mock, const struct mock_file *files)
{
	*mock = (struct mock){
		.kernel = { .ops = &ops,
			    .info = { .name = "host",
				      .machine = "aarch64",
				      .capabilities = SL_CAN_ATTACH,
				      .page_size = 4096 } },
		.files = files,
	};
	assert_ok(sl_pmus_load(&mock->pmus, &mock->kernel, &test_error));
}
