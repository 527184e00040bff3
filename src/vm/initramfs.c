#include "vm/initramfs.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/file.h"
#include "vm/scripts.h"

#define HOME	       ".sightline"
#define CPIO_ALIGNMENT 4U

/* In cpio's "newc" form. With one link each, files need no inode numbers. */
static void add_entry(struct sl_buffer *archive, const char *name, unsigned int type,
		      const void *contents, size_t size)
{
	const size_t fields[13] = {
		[1] = type | 0755, [4] = 1, [6] = size, [11] = strlen(name) + 1
	};

	sl_buffer_printf(archive, "070701");
	for (size_t i = 0; i < sizeof(fields) / sizeof(*fields); i++)
		sl_buffer_printf(archive, "%08zx", fields[i]);
	sl_buffer_add(archive, name, strlen(name) + 1);
	sl_buffer_align(archive, CPIO_ALIGNMENT);
	sl_buffer_add(archive, contents, size);
	sl_buffer_align(archive, CPIO_ALIGNMENT);
}

static enum sl_status add_file(struct sl_buffer *archive, const char *name, const char *path,
			       struct sl_error *err)
{
	struct sl_file file;

	SL_TRY(sl_file_map(path, &file, err));
	add_entry(archive, name, S_IFREG, file.data, file.size);
	sl_file_unmap(&file);
	return SL_OK;
}

/*
 * Debian's busybox sh prefers its own programs to the PATH's, and so would pass modules.sh by. In
 * its sorted list of them, two names get a last letter of "~".
 */
static enum sl_status add_busybox(struct sl_buffer *archive, const char *path, struct sl_error *err)
{
	static const char modprobe[] = "\0modinfo\0modprobe", rmmod[] = "\0rmdir\0rmmod";
	const size_t start = archive->size;
	char *found;

	SL_TRY(add_file(archive, HOME "/busybox", path, err));
	SL_TRY(sl_buffer_check(archive, err));
	found = memmem(archive->data + start, archive->size - start, modprobe, sizeof(modprobe));
	if (found)
		found[sizeof(modprobe) - 2] = '~';
	found = memmem(archive->data + start, archive->size - start, rmmod, sizeof(rmmod));
	if (found)
		found[sizeof(rmmod) - 2] = '~';
	return SL_OK;
}

static void add_script(struct sl_buffer *archive, const char *name, const char *text)
{
	add_entry(archive, name, S_IFREG, text, strlen(text));
}

static void add_quoted(struct sl_buffer *script, const char *word)
{
	sl_buffer_printf(script, "'");
	for (; *word; word++)
		sl_buffer_printf(script, *word == '\'' ? "'\\%c'" : "%c", *word);
	sl_buffer_printf(script, "' ");
}

static void add_variable(struct sl_buffer *script, const char *name, const char *value)
{
	sl_buffer_printf(script, "%s=", name);
	add_quoted(script, value);
	sl_buffer_printf(script, "\n");
}

static void add_streams(struct sl_buffer *script, const struct sl_vm_streams *streams)
{
	static const char *const kinds[] = {
		[SL_VM_NOTHING] = "nothing", [SL_VM_PIPE] = "pipe",    [SL_VM_FILE] = "file",
		[SL_VM_DEVICE] = "device",   [SL_VM_TTY] = "terminal",
	};

	add_variable(script, "input", kinds[streams->input]);
	add_variable(script, "output", kinds[streams->output]);
	add_variable(script, "errors",
		     streams->errors_join_output ? "output"
		     : streams->errors_are_file	 ? "file"
						 : "pipe");
	add_variable(script, "term", streams->term);
	sl_buffer_printf(script, "rows=%u columns=%u\n", streams->size.ws_row,
			 streams->size.ws_col);
}

static void add_command(struct sl_buffer *archive, const struct sl_vm_root *root,
			const struct sl_vm_command *command)
{
	struct sl_buffer script = { 0 };

	add_variable(&script, "folder", command->folder);
	add_variable(&script, "logs_bus", command->logs_bus ? "yes" : "");
	add_variable(&script, "tree", root->tree);
	add_streams(&script, command->streams);
	sl_buffer_printf(&script, "now=%lld\n", (long long)time(NULL));
	sl_buffer_printf(&script, "set -- ");
	for (char *const *argv = command->argv; *argv; argv++)
		add_quoted(&script, *argv);
	add_entry(archive, HOME "/command", S_IFREG, script.data, script.size);
	archive->failed |= script.failed;
	sl_buffer_free(&script);
}

enum sl_status sl_vm_initramfs(const struct sl_vm_root *root, const struct sl_vm_command *command,
			       struct sl_buffer *archive, struct sl_error *err)
{
	add_script(archive, "init", sl_script_init);
	add_entry(archive, HOME, S_IFDIR, NULL, 0);
	add_entry(archive, HOME "/bin", S_IFDIR, NULL, 0);
	add_entry(archive, HOME "/modules", S_IFDIR, NULL, 0);
	add_entry(archive, HOME "/first", S_IFDIR, NULL, 0);
	add_script(archive, HOME "/first/rmmod", sl_script_modules);
	add_script(archive, HOME "/first/modprobe", sl_script_modules);
	add_script(archive, HOME "/names", sl_script_names);
	add_script(archive, HOME "/session", sl_script_session);
	add_command(archive, root, command);
	SL_TRY(add_busybox(archive, root->busybox, err));
	for (size_t i = 0; i < root->modules.count; i++) {
		const char *path = root->modules.items[i];
		char name[PATH_MAX];

		snprintf(name, sizeof(name), HOME "/modules/%02zu-%s", i, sl_path_name(path));
		SL_TRY(add_file(archive, name, path, err));
	}
	add_entry(archive, "TRAILER!!!", 0, NULL, 0);
	return sl_buffer_check(archive, err);
}
