/* Tells the board which memory may get huge pages, and which is shared: see arch/regions.h. */
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "arch/linux.h"
#include "plugin.h"

static void send(enum sl_region_change change, uint64_t start, uint64_t length, uint64_t offset)
{
	if (control->wants_accesses)
		feed_send((struct sl_feed_event){ .kind = SL_FEED_REGION,
						  .number = (uint16_t)change,
						  .region = { start, length, offset } });
}

void regions_add_anonymous(uint64_t start, uint64_t length)
{
	if (length >= SL_HUGE_PAGE_SIZE)
		send(SL_CHANGE_ANONYMOUS, start, length, 0);
}

/* Objects lie far apart, and beyond the numbers that the board gives to anonymous ones. */
static uint64_t start_of_object(uint64_t device, uint64_t number)
{
	const uint64_t hash =
		(device * UINT64_C(0x100000001b3) + number) * UINT64_C(0x9e3779b97f4a7c15);

	return SL_BIT64(61) | (hash >> 3 & SL_BITS64(60, 34));
}

/* Memory that is only reserved is handed out in small steps, as is a stack. */
static void on_mmap(const uint64_t *arguments, uint64_t start)
{
	const uint64_t length = arguments[1], flags = arguments[3];
	struct stat file;

	if (flags & MAP_FIXED)
		send(SL_CHANGE_UNMAP, start, length, 0);
	if (flags & MAP_SHARED && flags & MAP_ANONYMOUS)
		send(SL_CHANGE_SHARE_ANONYMOUS, start, length, 0);
	else if (flags & MAP_SHARED && fstat((int)arguments[4], &file) == 0)
		send(SL_CHANGE_SHARE, start, length,
		     start_of_object(file.st_dev, file.st_ino) + arguments[5]);
	else if (flags & MAP_HUGETLB)
		send(SL_CHANGE_ADVISE_HUGE, start, length, 0);
	else if (flags & MAP_ANONYMOUS && !(flags & MAP_STACK) && arguments[2] != PROT_NONE)
		regions_add_anonymous(start, length);
}

static void on_mremap(const uint64_t *arguments, uint64_t start)
{
	send(SL_CHANGE_MOVE, start, arguments[2], arguments[0]);
	if (start != arguments[0])
		send(SL_CHANGE_UNMAP, arguments[0], arguments[1], 0);
	else if (arguments[2] < arguments[1])
		send(SL_CHANGE_UNMAP, start + arguments[2], arguments[1] - arguments[2], 0);
}

static void on_brk(uint64_t end)
{
	static _Atomic uint64_t latest;
	const uint64_t before = atomic_exchange(&latest, end);

	if (end < before)
		send(SL_CHANGE_UNMAP, end, before - end, 0);
	else if (before)
		regions_add_anonymous(before, end - before);
}

static void on_shmat(int id, uint64_t start)
{
	struct shmid_ds segment;

	if (shmctl(id, IPC_STAT, &segment) == 0)
		send(SL_CHANGE_SHARE, start, segment.shm_segsz, start_of_object(0, (uint64_t)id));
}

void regions_follow(int64_t number, const uint64_t arguments[QEMU_SYSCALL_ARGUMENTS],
		    uint64_t result)
{
	if (number == SL_LINUX_MMAP)
		on_mmap(arguments, result);
	else if (number == SL_LINUX_MUNMAP)
		send(SL_CHANGE_UNMAP, arguments[0], arguments[1], 0);
	else if (number == SL_LINUX_MREMAP)
		on_mremap(arguments, result);
	else if (number == SL_LINUX_BRK)
		on_brk(result);
	else if (number == SL_LINUX_SHMAT)
		on_shmat((int)arguments[0], result);
	else if (number == SL_LINUX_SHMDT)
		send(SL_CHANGE_DETACH, arguments[0], 0, 0);
	else if (number == SL_LINUX_MADVISE && arguments[2] == MADV_HUGEPAGE)
		send(SL_CHANGE_ADVISE_HUGE, arguments[0], arguments[1], 0);
	else if (number == SL_LINUX_MADVISE && arguments[2] == MADV_NOHUGEPAGE)
		send(SL_CHANGE_ADVISE_SMALL, arguments[0], arguments[1], 0);
}
