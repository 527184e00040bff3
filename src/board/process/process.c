#include "board/process/process.h"

struct sl_guest_process *sl_guest_process_new(pid_t pid, uint32_t asid,
					      const struct sl_guest_process *forked_from)
{
	struct sl_guest_process *process = malloc(sizeof(*process));
	struct sl_block_table *table =
		process ? sl_block_table_new(forked_from ? forked_from->table : NULL) : NULL;

	if (!table) {
		free(process);
		return NULL;
	}
	*process = (struct sl_guest_process){ .pid = pid, .asid = asid, .table = table };
	process->parent = forked_from ? forked_from->pid : 0;
	if (!forked_from || sl_regions_copy(&process->regions, &forked_from->regions))
		return process;
	sl_guest_process_release(process);
	return NULL;
}

void sl_guest_process_release(struct sl_guest_process *process)
{
	if (!process || process->threads)
		return;
	sl_block_table_release(process->table);
	sl_coroutines_free(&process->suspended);
	sl_guest_space_free(&process->space);
	sl_vec_free(&process->regions.list);
	sl_vec_free(&process->zombies);
	free(process);
}
