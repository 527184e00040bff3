#include "cli/read.h"

#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/parse.h"
#include "cli/shortened.h"
#include "image/kernel.h"
#include "session/recorder/recorder.h"

#define MAX_THREADS 1024

static enum sl_status set_sysroot(void *field, const char *value, struct sl_error *err)
{
	struct stat info;

	if (stat(value, &info) != 0 || !S_ISDIR(info.st_mode))
		return sl_fail(err, SL_E_INVALID,
			       "%s is not a folder; name the one that holds the recorded programs",
			       value);
	return cli_set_text(field, value, err);
}

static enum sl_status set_threads(void *field, const char *value, struct sl_error *err)
{
	uint64_t *threads = field;

	SL_TRY(sl_parse_number(value, threads, err));
	if (*threads > MAX_THREADS)
		return sl_fail(err, SL_E_INVALID, "use at most %d threads, or 0 for one per CPU",
			       MAX_THREADS);
	return SL_OK;
}

static enum sl_status add_ids(void *field, const char *value, struct sl_error *err)
{
	sl_id_list *ids = field;

	do {
		int length = (int)strcspn(value, ",");
		char word[64];
		uint64_t id;

		snprintf(word, sizeof(word), "%.*s", length, value);
		SL_TRY(sl_parse_number(word, &id, err));
		if (id > INT32_MAX)
			return sl_fail(err, SL_E_INVALID, "%s is too large to be an ID", word);
		if (!sl_vec_push(ids, (int32_t)id))
			return sl_fail_memory(err);
		value += length;
	} while (*value++);
	return SL_OK;
}

/* A bare number is in seconds, as perf prints them. */
static enum sl_status parse_instant(const char *text, size_t length, uint64_t *time,
				    struct sl_error *err)
{
	char word[64];

	if (strspn(text, " ") >= length)
		return SL_OK;
	snprintf(word, sizeof(word), "%.*s%s", (int)length, text,
		 strspn(text, " 0123456789.") >= length ? "s" : "");
	return sl_parse_time(word, time, err);
}

static enum sl_status set_period(void *field, const char *value, struct sl_error *err)
{
	struct sl_selection *selection = field;
	size_t first = strcspn(value, ",-");

	if (!value[first])
		return sl_fail(err, SL_E_INVALID,
			       "'%s' is not a stretch of time; write it like 10ms,25ms or 1.5s,",
			       value);
	SL_TRY(parse_instant(value, first, &selection->from, err));
	SL_TRY(parse_instant(value + first + 1, strlen(value + first + 1), &selection->until, err));
	if (value[first + 1] && selection->until <= selection->from)
		return sl_fail(err, SL_E_INVALID,
			       "'%s' ends before it begins; put the earlier time first", value);
	return SL_OK;
}

#define AT(field) offsetof(struct cli_read, field)

const struct cli_option cli_read_options[] = {
	{ 'i', "input", "CAPTURE", cli_set_text, AT(named),
	  "another way to name the capture, as in perf" },
	{ 0, "sysroot", "DIR", set_sysroot, AT(images.sysroot),
	  "where the recorded programs and libraries are, if they have moved; also --symfs" },
	{ 0, "symfs", "DIR", set_sysroot, AT(images.sysroot), NULL },
	{ 'k', "vmlinux", "FILE", cli_set_text, AT(vmlinux), "the kernel's ELF file" },
	{ 0, "kallsyms", "FILE", cli_set_text, AT(kallsyms),
	  "the kernel's symbols: a copy of /proc/kallsyms, or a System.map" },
	{ 0, "trust", NULL, cli_set_flag, AT(images.trusted),
	  "the capture and its programs are yours: let them reach any file that they name" },
	{ 'j', "jobs", "N", set_threads, AT(threads),
	  "decode on N threads (default: one per CPU)" },
	{ 0, "strict", NULL, cli_set_flag, AT(input.checks_all),
	  "exit with status 3 if anything was lost" },
	{ 0, "no-inline", NULL, cli_set_flag, AT(input.no_inline),
	  "leave inlined functions out of stacks" },
	{ 0, "buffer", "NAME", cli_set_text, AT(input.read.buffer),
	  "read only this buffer of a snapshot folder" },
	{ 0 },
};

const struct cli_option cli_select_options[] = {
	{ 0, "pid", "PIDS", add_ids, AT(input.selection.pids), "only these processes" },
	{ 0, "tid", "TIDS", add_ids, AT(input.selection.tids), "only these threads" },
	{ 0, "comms", "NAMES", cli_add_names, AT(input.selection.comms),
	  "only the threads that have these names" },
	{ 'C', "cpu", "CPUS", cli_set_cpus, AT(input.selection.cpus), "only these CPUs" },
	{ 0, "time", "FROM,TO", set_period, AT(input.selection),
	  "only this stretch, such as 10ms,25ms; either end may be left out" },
	{ 0 },
};

const struct cli_option cli_raw_options[] = {
	{ 0, "raw", "frames|stream|port|dstream|spe", cli_set_text, AT(input.read.raw),
	  "the capture is such a dump, framed like this" },
	{ 0, "image", "FILE[@ADDRESS]", cli_add_text, AT(input.read.raw_images),
	  "an ELF file or a dump of memory; also for a snapshot folder" },
	{ 0, "register", "NAME=VALUE", cli_add_text, AT(input.read.registers),
	  "a register of the tracer, such as TRCIDR0" },
	{ 0 },
};

/* A program often has the name of one of its functions, so that a file exists is not enough. */
bool cli_names_capture(const struct cli_read *read, const char *operand)
{
	struct sl_images images = { .sysroot = read->images.sysroot,
				    .trusted = read->images.trusted };
	struct sl_read_options options = { .images = &images };
	struct sl_capture *capture = NULL;
	bool exists = !access(operand, F_OK), opens;

	if (!strcmp(operand, "-") || strstr(operand, ".data") ||
	    (exists && (strchr(operand, '/') || read->input.read.raw)))
		return true;
	cli_catch_shortened_files(CLI_FAILED);
	opens = exists && sl_capture_open(operand, &options, &capture, NULL) == SL_OK;
	sl_capture_close(capture);
	sl_images_free(&images);
	return opens;
}

static uint32_t count_cpus(void)
{
	cpu_set_t allowed;

	return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? (uint32_t)CPU_COUNT(&allowed)
								    : 1;
}

enum sl_status cli_read_start(struct cli_read *read, char **captures, struct sl_error *err)
{
	struct sl_input *input = &read->input;
	static const char *const usual[] = { SL_DEFAULT_CAPTURE, NULL };

	if (read->named[0] && captures[0])
		return sl_fail(err, SL_E_INVALID,
			       "-i names the only capture; for several, leave it out");
	input->paths = read->named[0] ? read->named : usual;
	if (captures[0])
		input->paths = (const char *const *)captures;
	for (input->count = 0; input->paths[input->count];)
		input->count++;
	cli_catch_shortened_files(CLI_FAILED);
	SL_TRY(sl_kernel_name_files(&read->images, read->vmlinux, read->kallsyms, err));
	input->read.images = &read->images;
	input->threads = read->threads ? (uint32_t)read->threads : count_cpus();
	input->read.threads = input->threads;
	input->log = &cli_log;
	if (cli_progress_start(&read->progress, "Reading"))
		input->progress = (struct sl_progress){ cli_progress_show, &read->progress };
	return SL_OK;
}

bool cli_read_parse(const struct cli_syntax *syntax, struct cli_read *read, int argc, char **argv,
		    int *exit_status)
{
	char **captures = cli_parse(syntax, argc, argv, exit_status);
	struct sl_error err;

	if (!captures)
		return false;
	if (cli_read_start(read, captures, &err) == SL_OK)
		return true;
	*exit_status = cli_read_fail(read, &err);
	return false;
}

void cli_read_warn_of_rebuild(const struct cli_read *read)
{
	SL_VEC_EACH(image, &read->images.all) {
		/* A profile that names its functions needs the file only for source lines. */
		bool needed = !(*image)->saved.functions.count || (*image)->dwarf_tried;

		if ((*image)->wrong_build && needed) {
			sl_warn(&cli_log, "%s", (*image)->problem);
			return;
		}
	}
}

int cli_read_status(const struct cli_read *read, bool lost)
{
	struct sl_error err;

	if (sl_inputs_check(&read->images.inputs, &err) != SL_OK)
		return cli_fail(&err, CLI_FAILED);
	sl_input_warn_of_withheld(&read->input);
	return read->input.checks_all && lost ? CLI_LOSS : CLI_OK;
}

int cli_read_fail(struct cli_read *read, const struct sl_error *err)
{
	struct sl_error cause;

	cli_progress_erase(&read->progress);
	/* A write from a mapping that has lost its file says only "Bad address". */
	if (sl_inputs_check(&read->images.inputs, &cause) != SL_OK)
		err = &cause;
	return cli_fail(err, err->status == SL_E_INVALID ? CLI_USAGE : CLI_FAILED);
}

int cli_read_end_report(struct cli_read *read, const struct sl_account *account)
{
	struct sl_error err;

	fflush(stdout);
	if (sl_images_check(&read->images, &err) != SL_OK)
		return cli_read_fail(read, &err);
	cli_read_warn_of_rebuild(read);
	return cli_read_status(read, sl_account_has_loss(account));
}

int cli_read_conclude(struct cli_read *read, const struct sl_account *account)
{
	struct sl_error err;

	if (sl_images_check(&read->images, &err) != SL_OK ||
	    sl_account_check(account, &err) != SL_OK)
		return cli_read_fail(read, &err);
	if (sl_account_has_loss(account))
		sl_statement_warn(account, &cli_log);
	return cli_read_status(read, sl_account_has_loss(account));
}

void cli_read_free(struct cli_read *read)
{
	sl_vec_free(&read->input.selection.pids);
	sl_vec_free(&read->input.selection.tids);
	sl_names_free(&read->input.selection.comms);
	sl_vec_free(&read->input.read.raw_images);
	sl_vec_free(&read->input.read.registers);
	sl_images_free(&read->images);
}
