/* Running an AArch64 program under QEMU with the plugin: the first one, and each that it execs. */
#ifndef SL_BOARD_PROCESS_LAUNCH_H
#define SL_BOARD_PROCESS_LAUNCH_H

#include <signal.h>

#include "arch/feed.h"
#include "base/error.h"
#include "base/vec.h"

/* What an exec of some path would really run. */
struct sl_program {
	char path[PATH_MAX];
	/* For a script, path is its interpreter, and these are the words of its "#!" line. */
	char interpreter[256], argument[256];
	bool is_aarch64;
};

/* Copies @path to @found, inside the sysroot if it is there, which is where QEMU would open it. */
void sl_launch_locate(const struct sl_launcher *launcher, const char *path, char found[PATH_MAX]);
/* Fails if @path cannot be executed at all. */
enum sl_status sl_launch_identify(const struct sl_launcher *launcher, const char *path,
				  struct sl_program *program, struct sl_error *err);

/* Strings that end with NULL, as exec wants them. The list owns them. */
typedef SL_VEC(char *) sl_words;

bool sl_words_add(sl_words *words, const char *text);
void sl_words_free(sl_words *words);

/* An exec, as the program asks for it. */
struct sl_exec {
	const char *path;
	char *const *argv, *const *envp;
};

/* The same exec as QEMU must be given it. Its path is argv.items[0]. */
struct sl_launch {
	sl_words argv, envp;
	bool has_own_pids; /* The first program is to start in a new PID namespace. */
	const sigset_t
		*ignored; /* By the first program, besides what the board ignores; or NULL. */
};

/* The new plugin will report to @feed that it has taken over. With -1 there is no plugin. */
enum sl_status sl_launch_prepare(const struct sl_launcher *launcher,
				 const struct sl_program *program, const struct sl_exec *exec,
				 int feed, struct sl_launch *launch, struct sl_error *err);
/* Notes in @feed that process @pid is about to exec, and so to let go of it for a moment. */
void sl_launch_announce(struct sl_feed *feed, const struct sl_program *program,
			const struct sl_exec *exec, pid_t pid);
void sl_launch_free(struct sl_launch *launch);

#endif
