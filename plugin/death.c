/*
 * Notes which thread a signal kills the guest through. QEMU has no callback for that, but it ends
 * by calling kill() on itself from that thread, while a guest's own calls bypass the C library.
 */
#include <link.h>
#include <signal.h>
#include <sys/mman.h>

#include "plugin.h"

typedef int kill_function(pid_t pid, int signal);

static int on_kill(pid_t pid, int signal)
{
	if (pid == getpid() && self.feed != &no_feed)
		self.feed->writer.fatal_signal = (uint64_t)signal;
	return kill(pid, signal);
}

static void replace(kill_function **slot)
{
	const size_t size = (size_t)getpagesize();
	void *page = (void *)sl_round_down((uintptr_t)slot, size);

	if (mprotect(page, size, PROT_READ | PROT_WRITE) != 0)
		return;
	*slot = on_kill;
	mprotect(page, size, PROT_READ);
}

/* QEMU's imports are bound at its start, in a table near the end of what then becomes read-only. */
static int redirect_kill(struct dl_phdr_info *qemu, size_t size, void *unused)
{
	(void)size, (void)unused;
	for (size_t i = 0; i < qemu->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &qemu->dlpi_phdr[i];
		const uintptr_t start = qemu->dlpi_addr + segment->p_vaddr;
		kill_function **slot =
			(void *)sl_round_down(start + segment->p_memsz, (size_t)getpagesize());

		while (segment->p_type == PT_GNU_RELRO && (uintptr_t)--slot >= start) {
			if (*slot == kill) {
				replace(slot);
				break;
			}
		}
	}
	return 1; /* The first object is QEMU itself. */
}

void death_watch(void)
{
	dl_iterate_phdr(redirect_kill, NULL);
}
