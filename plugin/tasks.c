/* Gives each thread, fork and exec a feed. */
#include <fcntl.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "arch/linux.h"
#include "base/buffer.h"
#include "board/process/launch.h"
#include "repeatable/repeatable.h"

#define PAGE	    4096
#define DESCRIPTORS "/proc/self/fd/"

/*
 * A parent gets its child's feed before the clone, so that the board knows whose child it is, and
 * never finds the feed unattached. Until the child has taken it, other clones wait for the lock.
 */
static sem_t clone_lock;
static struct feed_handle child_feed;

static char program_path[PATH_MAX];
static FAST_TLS bool making_thread, child_is_bound;

/* The board knows that a thread is gone when its feed is detached, so no fork may hold on to it. */
static void keep_from_forks(struct feed_handle handle)
{
	madvise(handle.feed, sizeof(*handle.feed), MADV_DONTFORK);
}

void tasks_start_program(int previous_feed)
{
	struct feed_handle previous = feed_attach(previous_feed), next = feed_request(-1);

	if (previous.id < 0 || next.id < 0 || sem_init(&clone_lock, 0, 1) != 0)
		give_up();
	snprintf(program_path, sizeof(program_path), "%s", previous.feed->executable);
	atomic_store(&previous.feed->detached_writer, 0);
	self = previous;
	if (turns)
		seat_start_program(next.id);
	feed_send((struct sl_feed_event){ .kind = SL_FEED_EXEC, .feed = next.id });
	if (turns)
		log_own_feed();
	wake_board();
	feed_detach(previous);
	self = feed_move(next, &first_feed.feed);
	keep_from_forks(self);
	if (turns)
		turn_start_thread();
}

static void lock_clones(void)
{
	while (sem_wait(&clone_lock) != 0)
		;
}

int tasks_before_clone(const uint64_t *arguments)
{
	lock_clones();
	making_thread = sl_linux_makes_thread(arguments[0]);
	child_feed = feed_request(making_thread ? self.id : -1);
	if (making_thread) {
		keep_from_forks(child_feed);
		blocks_expect_threads();
	} else {
		/* The child's will replace it. QEMU could map something else in a hole meanwhile.
		 */
		madvise(self.feed, sizeof(*self.feed), MADV_DOFORK);
	}
	child_is_bound = affinity_before_clone();
	if (turns)
		seat_before_clone(arguments, child_feed.id);
	return child_feed.id;
}

void tasks_take_child_feed(void)
{
	self = child_feed;
	self.feed->tid = gettid();
	affinity_inherit();
	if (turns)
		seat_take_childs();
	sem_post(&clone_lock);
	wake_board();
}

/* Translated code holds the address of the parent's feed, so the child's must be there too. */
static void become_forked_child(void)
{
	child_feed = feed_move(child_feed, self.feed);
	keep_from_forks(child_feed);
	tasks_take_child_feed();
	if (turns) {
		timers_after_fork();
		turn_await_first();
	}
}

void tasks_after_clone(int64_t result)
{
	if (result == 0) {
		become_forked_child();
		return;
	}
	if (!making_thread)
		keep_from_forks(self);
	/* The parent may be about to read the thread's affinity, or change it. */
	if (result > 0 && making_thread && child_is_bound) {
		lock_clones();
		sem_post(&clone_lock);
	}
	if (turns)
		seat_after_clone(result);
	if (result < 0 || !making_thread) {
		/* The board waits for this, and the child may be stopped before it can say so. */
		if (result > 0)
			child_feed.feed->tid = (int32_t)result;
		feed_detach(child_feed);
		sem_post(&clone_lock);
	}
}

void tasks_thread_ended(void)
{
	feed_send((struct sl_feed_event){ .kind = SL_FEED_END });
	if (turns) {
		log_own_feed();
		seat_end(true);
	}
	wake_board();
	feed_detach(self);
	self = (struct feed_handle){ &no_feed, -1 };
}

/* Left to QEMU, the exec would fail, and the program go another way than it does by itself. */
static void require_memory(bool had)
{
	if (had)
		return;
	errno = ENOMEM;
	give_up();
}

bool tasks_read_string(uint64_t address, struct sl_buffer *text)
{
	char piece[PAGE];
	size_t size, length;

	sl_buffer_clear(text);
	do {
		size = PAGE - (address + text->size) % PAGE;
		if (!memory_read(address + text->size, piece, size))
			return false;
		length = strnlen(piece, size);
		sl_buffer_add(text, piece, length);
		require_memory(!text->failed);
	} while (length == size);
	return true;
}

static bool read_strings(uint64_t array, sl_words *words)
{
	struct sl_buffer text = { 0 };
	uint64_t string = 0;

	for (; array; array += sizeof(string)) {
		string = 1;
		if (!memory_read(array, &string, sizeof(string)) || !string ||
		    !tasks_read_string(string, &text))
			break;
		require_memory(sl_words_add(words, text.data));
	}
	sl_buffer_free(&text);
	return !string;
}

/* The next QEMU opens the program itself, when /proc/self means something else. */
static const char *lasting_path(const char *path, char resolved[PATH_MAX])
{
	if (strcmp(path, "/proc/self/exe") == 0)
		return program_path;
	if (strncmp(path, DESCRIPTORS, strlen(DESCRIPTORS)) == 0 && realpath(path, resolved))
		return resolved;
	return path;
}

/* The control segment says what others exec, so unlike a feed it is never handed to another user.
 */
static bool can_be_followed(void)
{
	struct shmid_ds segment;

	return self.id >= 0 && shmctl(control->launcher.control_id, IPC_STAT, &segment) == 0;
}

static void relaunch(const struct sl_exec *exec)
{
	int feed = can_be_followed() ? self.id : -1;
	struct sl_program program;
	struct sl_launch launch;
	char resolved[PATH_MAX];
	struct sl_error why;

	if (sl_launch_identify(&control->launcher, lasting_path(exec->path, resolved), &program,
			       &why) != SL_OK) {
		errno = why.errnum;
		if (why.errnum == EIO || sl_pass_shortage(&why, NULL) != SL_OK)
			give_up();
		return;
	}
	if (!program.is_aarch64) {
		atomic_fetch_add(&control->foreign_execs, 1);
		if (turns)
			outside_note(SL_OUTSIDE_PROGRAM);
		return;
	}
	require_memory(sl_launch_prepare(&control->launcher, &program, exec, feed, &launch, NULL) ==
		       SL_OK);
	if (feed >= 0)
		sl_launch_announce(self.feed, &program, exec, getpid());
	else
		atomic_fetch_add(&control->unobserved, 1);
	if (turns)
		seat_before_exec(feed >= 0);
	execve(launch.argv.items[0], launch.argv.items, launch.envp.items);
	if (errno != E2BIG) /* That one the program will hear from the kernel. */
		give_up();
	if (turns)
		seat_after_failed_exec();
	atomic_store(&self.feed->detached_writer, 0);
	sl_launch_free(&launch);
}

/* An empty path names the descriptor's own file. */
static bool read_path(int folder, uint64_t address, struct sl_buffer *path)
{
	struct sl_buffer given = { 0 };
	bool is_read = tasks_read_string(address, &given);
	const char *name = sl_buffer_text(&given);

	if (folder != AT_FDCWD && name[0] != '/')
		sl_buffer_printf(path, DESCRIPTORS "%d%s", folder, name[0] ? "/" : "");
	sl_buffer_printf(path, "%s", name);
	sl_buffer_free(&given);
	require_memory(!path->failed);
	return is_read;
}

/* QEMU would hand the file to the host's kernel, which cannot run it, or not with the plugin. */
void tasks_exec(int folder, uint64_t path, uint64_t argv, uint64_t envp)
{
	sl_words arguments = { 0 }, environment = { 0 };
	struct sl_buffer name = { 0 };

	if (read_path(folder, path, &name) && read_strings(argv, &arguments) &&
	    read_strings(envp, &environment))
		relaunch(&(struct sl_exec){ sl_buffer_text(&name), arguments.items,
					    environment.items });
	sl_buffer_free(&name);
	sl_words_free(&arguments);
	sl_words_free(&environment);
}
