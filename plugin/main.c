/* Installs the plugin, and reports system calls. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/shm.h>

#include "arch/linux.h"
#include "repeatable/repeatable.h"

/* How often the calling thread had slept when its current call began. */
static FAST_TLS long earlier_sleeps;
static FAST_TLS bool is_put_off;

static uint16_t event_number(int64_t number)
{
	return (uint16_t)SL_MIN((uint64_t)number, UINT16_MAX);
}

static long count_sleeps(void)
{
	struct rusage usage;

	return getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_nvcsw : -1;
}

/* A busy host can hold up any call. That is no wait, and must not become board time. */
static bool has_slept(int64_t number)
{
	if (turns)
		return call_has_waited;
	return sl_linux_waits((unsigned int)number) != SL_LINUX_MAY_WAIT ||
	       count_sleeps() != earlier_sleeps;
}

/* QEMU translates afresh, for several threads, at the first of these or the first thread. */
static bool shares_memory(int64_t number, uint64_t flags)
{
	return number == SL_LINUX_SHMAT || (number == SL_LINUX_MMAP && flags & MAP_SHARED);
}

static void report_call(int64_t number, const uint64_t arguments[QEMU_SYSCALL_ARGUMENTS])
{
	uint64_t a1 = arguments[0], a2 = arguments[1], a3 = arguments[2], a4 = arguments[3];
	int child = number == SL_LINUX_CLONE ? tasks_before_clone(arguments) : -1;

	feed_send((struct sl_feed_event){ .kind = SL_FEED_SYSCALL,
					  .number = event_number(number),
					  .feed = child,
					  .first_argument = a1,
					  .second_argument = a2 });
	if (shares_memory(number, a4))
		blocks_expect_threads();
	if (number == SL_LINUX_MMAP && a3 & PROT_EXEC && !(a4 & MAP_ANONYMOUS) &&
	    (int)arguments[4] >= 0)
		memory_show_file((int)arguments[4], arguments[5]);
	if (number == SL_LINUX_MUNMAP || number == SL_LINUX_MREMAP ||
	    (number == SL_LINUX_MMAP && a4 & MAP_FIXED))
		memory_forget(a1, a2);
	else if (number == SL_LINUX_SIGACTION)
		signals_note_action(a1, a2);
	else if (number == SL_LINUX_EXECVE)
		tasks_exec(AT_FDCWD, a1, a2, a3);
	else if (number == SL_LINUX_EXECVEAT)
		tasks_exec((int)a1, a2, a3, a4);
	else if (number == SL_LINUX_EXIT_GROUP)
		wake_board();
	if (number == SL_LINUX_EXIT || number == SL_LINUX_EXIT_GROUP)
		affinity_forget();
}

/* A thread that was only lent the turn waits for its own, and then runs the SVC again. */
static void put_off_call(void)
{
	turn_give_back();
	feed_send((struct sl_feed_event){
		.kind = SL_FEED_SYSCALL, .number = event_number(current_call.number), .feed = -1 });
	repeatable_before_call(&current_call);
}

static void on_syscall(int64_t number, const uint64_t arguments[QEMU_SYSCALL_ARGUMENTS])
{
	calls_begin(number, arguments);
	is_put_off = turn_is_borrowed;
	if (is_put_off) {
		put_off_call();
		return;
	}
	if (turns)
		turn_charge_call();
	report_call(current_call.number, current_call.arguments);
	if (turns)
		repeatable_before_call(&current_call);
	else if (sl_linux_waits((unsigned int)current_call.number) == SL_LINUX_MAY_WAIT)
		earlier_sleeps = count_sleeps();
	/* To join a thread that has ended takes no call, so the board could not order the two. */
	else if (current_call.number == SL_LINUX_EXIT)
		ask_board();
}

static void on_return(int64_t number, int64_t result)
{
	const struct call call = current_call;

	number = call.number;
	if (number == SL_LINUX_CLONE && !is_put_off) {
		tasks_after_clone(result);
		if (result == 0)
			return; /* The child has a feed of its own, and made no call there. */
	}
	if (turns)
		repeatable_after_call(&call, result);
	feed_send((struct sl_feed_event){ .kind = SL_FEED_RETURN,
					  .number = event_number(number),
					  .never_slept = !has_slept(number),
					  .result = result });
	signals_expect_handler();
	if (result >= 0)
		regions_follow(number, call.arguments, (uint64_t)result);
	if (result >= 0 && control->wants_allocations)
		allocations_follow(number, call.arguments, (uint64_t)result);
	if (number == SL_LINUX_PRCTL && call.arguments[0] == PR_SVE_SET_VL && result >= 0)
		sve_set_length(result & PR_SVE_VL_LEN_MASK);
	views_after_call(&call, result);
	names_after_call(number, call.arguments, result);
	if (number == SL_LINUX_SIGACTION)
		signals_watch((int)call.arguments[0]);
}

/* Also called for the CPU of a thread that could not be made, by its parent. */
static void on_cpu_gone(void)
{
	if (current_call.number == SL_LINUX_EXIT && self.feed != &no_feed)
		tasks_thread_ended();
}

static int number_argument(int argc, char **argv, const char *prefix)
{
	for (int i = 0; i < argc; i++)
		if (strncmp(argv[i], prefix, strlen(prefix)) == 0)
			return (int)strtol(argv[i] + strlen(prefix), NULL, 10);
	return -1;
}

int qemu_plugin_install(qemu_plugin_id_t id, const void *info, int argc, char **argv)
{
	(void)info;
	control = shmat(number_argument(argc, argv, "control="), NULL, 0);
	if (control == (void *)-1 || control->version != SL_FEED_VERSION) {
		fputs("sightline: the plugin cannot reach a board of its own version\n", stderr);
		return 1;
	}
	calls_init();
	placement_init();
	if (control->turns.are_taken)
		repeatable_init();
	tasks_start_program(number_argument(argc, argv, "feed="));
	memory_init();
	death_watch();
	qemu_register(id, &(struct qemu_callbacks){ .translate = blocks_translate,
						    .syscall = on_syscall,
						    .syscall_return = on_return,
						    .cpu_gone = on_cpu_gone });
	return 0;
}
