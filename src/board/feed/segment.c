#include "board/feed/segment.h"

#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

enum sl_status sl_segment_new(size_t size, void **memory, int *id, struct sl_error *err)
{
	enum sl_status status = SL_OK;

	*id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
	if (*id < 0 && errno == ENOSPC)
		return sl_fail(err, SL_E_LIMIT,
			       "out of shared memory segments; raise kernel.shmmni with sysctl");
	if (*id < 0)
		return sl_fail_errno(err, "cannot make shared memory");
	*memory = shmat(*id, NULL, 0);
	if (*memory == (void *)-1)
		status = sl_fail_errno(err, "cannot attach shared memory");
	/* Linux lets others attach a removed segment for as long as anyone has it. */
	shmctl(*id, IPC_RMID, NULL);
	if (status == SL_OK)
		madvise(*memory, size, MADV_DONTFORK);
	return status;
}

void sl_segment_give_to(int id, uid_t user)
{
	struct shmid_ds segment;

	if (user == 0 || geteuid() != 0 || shmctl(id, IPC_STAT, &segment) != 0)
		return;
	segment.shm_perm.uid = user;
	shmctl(id, IPC_SET, &segment);
}

bool sl_segment_is_shared(int id)
{
	struct shmid_ds segment;

	return shmctl(id, IPC_STAT, &segment) == 0 && segment.shm_nattch > 1;
}

void sl_segment_remove_stray(pid_t maker, size_t size)
{
	struct shmid_ds segment;
	struct shm_info usage;

	for (int slot = shmctl(0, SHM_INFO, (void *)&usage); slot >= 0; slot--) {
		int id = shmctl(slot, SHM_STAT, &segment);

		if (id >= 0 && segment.shm_cpid == maker && segment.shm_segsz == size &&
		    segment.shm_perm.__key == IPC_PRIVATE)
			shmctl(id, IPC_RMID, NULL);
	}
}
