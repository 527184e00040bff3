#include "analysis/input/threads.h"

#include <stdio.h>

enum sl_status sl_threads_number(struct sl_threads *threads, const struct sl_thread *thread,
				 int32_t cpu, uint32_t *number, struct sl_error *err)
{
	struct sl_thread_entry key = { .pid = SL_NO_THREAD, .tid = SL_NO_THREAD, .cpu = cpu };
	struct sl_map_entry *entry;

	if (thread) {
		const struct sl_thread *leader = thread->process->leader;

		key = (struct sl_thread_entry){ thread->born, leader ? leader->born : 0,
						thread->process->pid, thread->tid,
						.cpu = SL_NO_CPU };
		snprintf(key.name, sizeof(key.name), "%s", thread->name);
		snprintf(key.process_name, sizeof(key.process_name), "%s",
			 leader ? leader->name : "");
	}
	entry = sl_map_insert_key(&threads->numbers, (struct sl_key){ &key, sizeof(key) });
	if (entry && !entry->value && sl_vec_push(&threads->all, key))
		entry->value = threads->all.count;
	if (!entry || !entry->value)
		return sl_fail_memory(err);
	*number = (uint32_t)entry->value - 1;
	return SL_OK;
}

void sl_threads_free(struct sl_threads *threads)
{
	sl_vec_free(&threads->all);
	sl_map_free(&threads->numbers);
}

struct sl_thread_text sl_thread_title(const struct sl_thread_entry *entry)
{
	struct sl_thread_text title = { "unknown thread" };

	if (entry->tid != SL_NO_THREAD)
		snprintf(title.text, sizeof(title.text), "%s (%d)",
			 entry->name[0] ? entry->name : "thread", entry->tid);
	else if (entry->cpu != SL_NO_CPU)
		snprintf(title.text, sizeof(title.text), "unknown thread on CPU %d",
			 (int)entry->cpu);
	return title;
}
