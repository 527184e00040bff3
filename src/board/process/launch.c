#include "board/process/launch.h"

#include <inttypes.h>
#include <stdio.h>

#include "arch/elf_header.h"
#include "base/file.h"

#define HEAD_SIZE 256 /* As much of a file as Linux looks at. */

void sl_launch_locate(const struct sl_launcher *launcher, const char *path, char found[PATH_MAX])
{
	int length = snprintf(found, PATH_MAX, "%s%s", launcher->sysroot, path);

	if (path[0] != '/' || length >= PATH_MAX || access(found, F_OK) != 0)
		snprintf(found, PATH_MAX, "%s", path);
}

static enum sl_status read_head(const char *path, char head[HEAD_SIZE], struct sl_error *err)
{
	enum sl_status status = SL_OK;
	int fd;

	if (access(path, X_OK) != 0)
		return sl_fail_errno(err, "cannot run %s", path);
	SL_TRY(sl_file_open(path, &fd, err));
	memset(head, 0, HEAD_SIZE);
	if (read(fd, head, HEAD_SIZE - 1) < 0)
		status = sl_fail_errno(err, "cannot read %s", path);
	close(fd);
	return status;
}

/* Like Linux, takes all that follows the interpreter as one argument. */
static void split_script_line(char *line, struct sl_program *program)
{
	size_t length = strcspn(line, "\n");

	while (length && strchr(" \t", line[length - 1]))
		length--;
	line[length] = '\0';
	line += strspn(line, " \t");
	length = strcspn(line, " \t");
	snprintf(program->interpreter, sizeof(program->interpreter), "%.*s", (int)length, line);
	line += length;
	snprintf(program->argument, sizeof(program->argument), "%s", line + strspn(line, " \t"));
}

enum sl_status sl_launch_identify(const struct sl_launcher *launcher, const char *path,
				  struct sl_program *program, struct sl_error *err)
{
	char head[HEAD_SIZE];

	program->interpreter[0] = program->argument[0] = '\0';
	sl_launch_locate(launcher, path, program->path);
	SL_TRY(read_head(program->path, head, err));
	if (head[0] == '#' && head[1] == '!') {
		split_script_line(head + 2, program);
		sl_launch_locate(launcher, program->interpreter, program->path);
		SL_TRY(read_head(program->path, head, err));
	}
	program->is_aarch64 = sl_is_aarch64_header(head);
	return SL_OK;
}

bool sl_words_add(sl_words *words, const char *text)
{
	char *copy = sl_vec_reserve(words, words->count + 2) ? strdup(text) : NULL;

	if (!copy)
		return false;
	words->items[words->count++] = copy;
	words->items[words->count] = NULL;
	return true;
}

void sl_words_free(sl_words *words)
{
	SL_VEC_EACH(word, words)
		free(*word);
	sl_vec_free(words);
}

static bool add_pair(sl_words *words, const char *option, const char *value)
{
	return sl_words_add(words, option) && sl_words_add(words, value);
}

static bool add_plugin(sl_words *argv, const struct sl_launcher *launcher, int feed)
{
	struct sl_buffer option = { 0 };
	bool added;

	sl_buffer_printf(&option, "file=");
	for (const char *at = launcher->plugin; *at; at++)
		sl_buffer_printf(&option, *at == ',' ? "%c," : "%c", *at);
	sl_buffer_printf(&option, ",control=%d,feed=%d", launcher->control_id, feed);
	added = !option.failed && add_pair(argv, "-plugin", option.data);
	sl_buffer_free(&option);
	return added;
}

/* This CPU runs any program. The plugin hides what the board's cores lack. */
static bool add_cpu(sl_words *argv, const struct sl_core_features *features)
{
	char cpu[80], *end = cpu + sprintf(cpu, "max");

	if (features->midr)
		end += sprintf(end, ",midr=%#x", features->midr);
	if (features->sve_bytes)
		sprintf(end, ",sve-default-vector-length=%u", features->sve_bytes);
	return add_pair(argv, "-cpu", cpu);
}

/* The seed gives AT_RANDOM, the keys that sign pointers, and what RNDR reads. */
static bool add_seed(sl_words *argv, const struct sl_launcher *launcher)
{
	char seed[24];

	snprintf(seed, sizeof(seed), "%" PRIu64, launcher->seed);
	return !launcher->is_seeded || add_pair(argv, "-seed", seed);
}

/* The host's loader would act on these, so QEMU gets them as options. -E cannot hold a comma. */
static bool is_for_guest_loader(const char *variable)
{
	return strncmp(variable, "LD_", 3) == 0 && strchr(variable, '=') && !strchr(variable, ',');
}

static bool add_environment(struct sl_launch *launch, char *const *envp, bool reversed)
{
	bool added = sl_vec_push(&launch->envp, NULL);
	size_t count = 0;

	launch->envp.count = 0;
	while (envp && envp[count])
		count++;
	for (size_t i = 0; added && i < count; i++) {
		const char *variable = envp[reversed ? count - 1 - i : i];

		added = is_for_guest_loader(variable) ? add_pair(&launch->argv, "-E", variable)
						      : sl_words_add(&launch->envp, variable);
	}
	return added;
}

static bool add_command(sl_words *argv, const struct sl_program *program,
			const struct sl_exec *exec)
{
	const char *name = exec->argv && exec->argv[0] ? exec->argv[0] : NULL;
	bool is_script = program->interpreter[0];
	bool added = add_pair(argv, "-0",
			      is_script ? program->interpreter
			      : name	? name
					: "") &&
		     add_pair(argv, "--", program->path);

	if (program->argument[0])
		added = added && sl_words_add(argv, program->argument);
	if (is_script)
		added = added && sl_words_add(argv, exec->path);
	for (size_t i = 1; added && name && exec->argv[i]; i++)
		added = sl_words_add(argv, exec->argv[i]);
	return added;
}

enum sl_status sl_launch_prepare(const struct sl_launcher *launcher,
				 const struct sl_program *program, const struct sl_exec *exec,
				 int feed, struct sl_launch *launch, struct sl_error *err)
{
	*launch = (struct sl_launch){ 0 };
	if (sl_words_add(&launch->argv, launcher->qemu) &&
	    add_pair(&launch->argv, "-L", launcher->sysroot[0] ? launcher->sysroot : "/") &&
	    add_cpu(&launch->argv, &launcher->features) && add_seed(&launch->argv, launcher) &&
	    (feed < 0 || add_plugin(&launch->argv, launcher, feed)) &&
	    add_environment(launch, exec->envp, launcher->reverses_environment) &&
	    add_command(&launch->argv, program, exec))
		return SL_OK;
	sl_launch_free(launch);
	return sl_fail_memory(err);
}

void sl_launch_announce(struct sl_feed *feed, const struct sl_program *program,
			const struct sl_exec *exec, pid_t pid)
{
	if (!realpath(program->path, feed->executable))
		feed->executable[0] = '\0';
	snprintf(feed->name, sizeof(feed->name), "%s", sl_path_name(exec->path));
	atomic_store(&feed->detached_writer, pid);
}

void sl_launch_free(struct sl_launch *launch)
{
	sl_words_free(&launch->argv);
	sl_words_free(&launch->envp);
}
