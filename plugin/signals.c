/* QEMU tells plugins of neither signals nor faults. We learn where the guest's handlers begin, and
 * see each of the host's signals on its way to QEMU. */
#include <signal.h>

#include "arch/linux.h"
#include "repeatable/repeatable.h"

/* These have other numbers on the host, so one that arrives could be any. */
#define REAL_TIME SL_BITS64(63, 31)

/* A one-shot or replaced handler stays listed: it may be about to run. */
static _Atomic uint64_t handlers[SIGNALS + 1];
/* QEMU has one handler for all of the host's signals, which ours passes them on to. */
static void (*_Atomic qemu_handler)(int, siginfo_t *, void *);
/* REAL_TIME, and SIGABRT under the later QEMUs, which keep the host's for their own crashes. */
static _Atomic uint64_t renumbered = REAL_TIME;
/* Signals that have reached this thread, and whose handlers have not started yet. */
static FAST_TLS _Atomic uint64_t arrived, slow_until;
static FAST_TLS _Atomic int latest;

/* Before the call, as the signal may arrive on another thread before it returns. */
void signals_note_action(uint64_t signal, uint64_t action)
{
	uint64_t handler;

	if (signal <= SIGNALS && action && memory_read(action, &handler, sizeof(handler)) &&
	    handler > (uintptr_t)SIG_IGN)
		handlers[signal] = handler;
}

/* Blocks know only the low half of their address. */
static bool is_handler(uint64_t signal, uint64_t address)
{
	uint64_t handler = handlers[signal];

	return handler && (uint32_t)handler == (uint32_t)address;
}

bool signals_has_handler_at(uint64_t address)
{
	for (unsigned int signal = 1; signal <= SIGNALS; signal++)
		if (is_handler(signal, address))
			return true;
	return false;
}

/* A handler that ends with a jump to the one that it replaced leaves it a frame that looks new. */
bool signals_may_start(uint64_t signal, uint64_t address)
{
	return signal >= 1 && signal <= SIGNALS &&
	       (is_handler(signal, address) || arrived & SL_SIGNAL(signal));
}

void signals_note_start(unsigned int signal)
{
	arrived &= ~(SL_SIGNAL(signal) & renumbered ? renumbered : SL_SIGNAL(signal));
}

void signals_force_slow_path(void)
{
	if (arrived && self.feed != &no_feed && self.feed->writer.blocks < slow_until)
		self.feed->writer.block_limit = 0;
}

/* The block that was about to run may still do so, before the handler does. */
void signals_expect_handler(void)
{
	slow_until = self.feed->writer.blocks + 3;
	signals_force_slow_path();
}

/*
 * QEMU's handler leaves every signal blocked until it has delivered that one. Nothing else blocks
 * the C library's own, which is the first after SIGSYS.
 */
bool signals_are_due(void)
{
	uint64_t blocked = 0;

	syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof(blocked));
	return blocked & SL_SIGNAL(SIGSYS + 1);
}

bool signals_restart_calls(void)
{
	struct sigaction action;

	return sigaction(latest, NULL, &action) != 0 || action.sa_flags & SA_RESTART;
}

/* A guest's bad access is a bad access of the host's, which QEMU turns into the guest's signal. */
static void on_signal(int signal, siginfo_t *info, void *context)
{
	struct sl_feed *feed = self.feed;

	if ((signal == SIGSEGV || signal == SIGBUS) && info->si_code > 0 && feed != &no_feed) {
		feed->writer.fault_blocks = feed->writer.blocks;
		feed->writer.fault_mark = feed->writer.mark;
	}
	arrived |= signal > SIGSYS ? renumbered : SL_SIGNAL(signal);
	latest = signal;
	if (turns)
		outside_note_signal(info);
	signals_expect_handler();
	qemu_handler(signal, info, context);
}

/* False if QEMU does not handle that signal of the host's. */
static bool watch(int signal)
{
	struct sigaction action;

	if (sigaction(signal, NULL, &action) != 0 || !(action.sa_flags & SA_SIGINFO) ||
	    action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
		return false;
	if (action.sa_sigaction != on_signal) {
		qemu_handler = action.sa_sigaction;
		action.sa_sigaction = on_signal;
		sigaction(signal, &action, NULL);
	}
	return true;
}

void signals_watch(int signal)
{
	bool is_watched = signal <= SIGSYS && watch(signal);

	if (signal == SIGABRT)
		renumbered = REAL_TIME | (is_watched ? 0 : SL_SIGNAL(SIGABRT));
	if (signal > SIGSYS || (signal == SIGABRT && !is_watched))
		for (int real_time = SIGRTMIN; real_time <= SIGRTMAX; real_time++)
			watch(real_time);
}
