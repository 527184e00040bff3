/*
 * Gives a guest's mappings the same addresses in every run. They decide which cache sets it uses.
 *
 * Where a guest does not choose an address, or the host cannot give the one that it chose, the
 * later QEMUs leave the choice to the host, which makes it at random. So the host is given a hint.
 */
#include <sys/mman.h>

#include "plugin.h"

/* Below the host's own mappings, and those that sanitizers ask for by address. */
#define FIRST_ADDRESS SL_BIT64(46)
#define ADDRESSES     SL_BIT64(44)
/* Left free after the program, for brk(). */
#define HEAP_ROOM SL_BIT64(38)

/* QEMU's own buffer for translated code. Calls from there are quicker if it is near the plugin. */
#define CODE_BUFFER_SIZE (128 * SL_MIB)

static _Atomic uint64_t used;

static void *next_address(size_t size)
{
	const uint64_t room = sl_round_up(size, (uint64_t)getpagesize()) + (used ? 0 : HEAP_ROOM);

	return (void *)(FIRST_ADDRESS + atomic_fetch_add(&used, room) % ADDRESSES);
}

static void *on_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	if (address || flags & MAP_FIXED || (!used && size == CODE_BUFFER_SIZE && !cpu_registers)) {
		void *given = mmap(address, size, protection, flags, fd, offset);

		if (!address || given == address || given == MAP_FAILED)
			return given;
		munmap(given, size);
	}
	return mmap(next_address(size), size, protection, flags, fd, offset);
}

void placement_init(void)
{
	if (!imports_redirect("mmap64", (any_function *)on_mmap))
		imports_redirect("mmap", (any_function *)on_mmap);
}
