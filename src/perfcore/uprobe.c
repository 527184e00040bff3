/* The uprobe PMU. Events that watch one place share one probe, which is inserted once. */
#include "perfcore/core.h"

struct shared_probe {
	struct sl_probe probe;
	struct sl_file_id file;
	unsigned int users;
	char path[];
};

static struct shared_probe **probe_of(const struct sl_event *event)
{
	return event->driver;
}

static struct shared_probe *find_probe(const struct sl_perf *perf, struct sl_file_id file,
				       const struct sl_probe *wanted)
{
	SL_VEC_EACH(each, &perf->probes) {
		struct shared_probe *shared = *each;

		if (sl_file_id_equal(shared->file, file) &&
		    shared->probe.offset == wanted->offset &&
		    shared->probe.on_return == wanted->on_return)
			return shared;
	}
	return NULL;
}

static enum sl_status insert_probe(struct sl_perf *perf, struct sl_file_id file,
				   const struct sl_probe *wanted, struct shared_probe **result,
				   struct sl_error *err)
{
	const size_t path_size = strlen(wanted->path) + 1;
	struct shared_probe *shared = NULL;
	enum sl_status status;

	if (sl_vec_reserve(&perf->probes, perf->probes.count + 1))
		shared = malloc(sizeof(*shared) + path_size);
	if (!shared)
		return sl_fail_memory(err);
	*shared = (struct shared_probe){ *wanted, file, 0 };
	shared->probe.path = memcpy(shared->path, wanted->path, path_size);
	status = perf->host->insert_probe(perf->host, &shared->probe, err);
	if (status == SL_OK)
		*result = perf->probes.items[perf->probes.count++] = shared;
	else
		free(shared);
	return status;
}

static enum sl_status open_probe(struct sl_event *event, struct sl_error *err)
{
	const struct sl_probe wanted = { (const char *)(uintptr_t)event->attr.config1,
					 event->attr.config2,
					 event->attr.config & SL_UPROBE_RETURN };
	struct sl_file_id file;

	if (!wanted.path)
		return sl_refuse(err, EINVAL, "a uprobe needs a file; give its path");
	file = sl_file_id_of(wanted.path);
	if (!file.inode)
		return sl_refuse(err, ENOENT,
				 "cannot probe %s, which is not a file; check the path",
				 wanted.path);
	*probe_of(event) = find_probe(event->pmu->perf, file, &wanted);
	if (*probe_of(event))
		return SL_OK;
	return insert_probe(event->pmu->perf, file, &wanted, probe_of(event), err);
}

/* A child must not look at the path, which the user may have freed. */
static enum sl_status uprobe_init(struct sl_event *event, struct sl_error *err)
{
	if (event->parent)
		*probe_of(event) = *probe_of(event->parent);
	else
		SL_TRY(open_probe(event, err));
	(*probe_of(event))->users++;
	sl_event_inner(event)->key = (uintptr_t)(&(*probe_of(event))->probe);
	return SL_OK;
}

static void uprobe_destroy(struct sl_event *event)
{
	struct shared_probe *shared = *probe_of(event);
	struct sl_perf *perf = event->pmu->perf;
	size_t index = 0;

	if (--shared->users)
		return;
	perf->host->remove_probe(perf->host, &shared->probe);
	while (perf->probes.items[index] != shared)
		index++;
	sl_vec_remove(&perf->probes, index);
	free(shared);
}

void sl_perf_probe_hit(struct sl_perf *perf, int cpu, const struct sl_probe *probe)
{
	sl_count_hit(perf, cpu, (struct hit){ .pmu = &perf->uprobe, .key = (uintptr_t)probe });
}

enum sl_status sl_uprobe_register(struct sl_perf *perf, struct sl_error *err)
{
	static const struct sl_pmu_ops ops = {
		.init = uprobe_init,
		.destroy = uprobe_destroy,
		.add = sl_hit_counter_add,
		.del = sl_hit_counter_del,
	};

	perf->uprobe = (struct sl_pmu){ "uprobe", &ops, SL_PMU_SOFTWARE,
					.event_size = sizeof(struct shared_probe *) };
	SL_TRY(sl_pmu_register(perf, &perf->uprobe, err));
	return sl_pmu_publish(&perf->uprobe, "format/retprobe", err, "config:0");
}
