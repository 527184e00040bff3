#include "session/events/pmus.h"

#include <stdarg.h>
#include <stdio.h>

#include "arch/spe_unit.h"

/* Where a term's value goes, from text such as "config1:0-7,32-35". */
struct field {
	size_t word; /* Its offset in the attr. */
	uint64_t mask;
};

bool sl_pmu_read(const struct sl_pmu_info *pmu, struct sl_pmu_text *out, const char *path, ...)
{
	struct sl_buffer text = { 0 };
	char file[300];
	va_list values;
	bool found;

	va_start(values, path);
	vsnprintf(file, sizeof(file), path, values);
	va_end(values);
	found = sl_kernel_view(pmu->kernel, &text, NULL, SL_PERF_DEVICES "/%s/%s", pmu->name,
			       file) == SL_OK;
	snprintf(out->text, sizeof(out->text), "%s", found ? sl_buffer_text(&text) : "");
	sl_buffer_free(&text);
	return found;
}

enum sl_status sl_pmu_list(const struct sl_pmu_info *pmu, const char *folder, sl_names *names,
			   struct sl_error *err)
{
	enum sl_status status = sl_kernel_list(pmu->kernel, names, NULL, SL_PERF_DEVICES "/%s/%s",
					       pmu->name, folder);

	return status == SL_E_MEMORY ? sl_fail_memory(err) : SL_OK;
}

/* Beside an event's own file there may be NAME.scale, NAME.unit and the like. */
static bool describes_another(const char *file)
{
	static const char *const endings[] = { ".scale", ".unit", ".per-pkg", ".snapshot" };
	const char *dot = strrchr(file, '.');

	for (size_t i = 0; dot && i < SL_COUNT(endings); i++)
		if (strcmp(dot, endings[i]) == 0)
			return true;
	return false;
}

enum sl_status sl_pmu_list_events(const struct sl_pmu_info *pmu, sl_names *names,
				  struct sl_error *err)
{
	size_t kept = 0;

	SL_TRY(sl_pmu_list(pmu, "events", names, err));
	SL_VEC_EACH(name, names) {
		if (describes_another(*name))
			free(*name);
		else
			names->items[kept++] = *name;
	}
	names->count = kept;
	return SL_OK;
}

bool sl_pmu_find_event(const struct sl_pmu_info *pmu, const char *name,
		       struct sl_pmu_text *spelling)
{
	sl_names names = { 0 };
	bool found = false;

	sl_pmu_list_events(pmu, &names, NULL);
	for (size_t i = 0; i < names.count && !found; i++) {
		found = strcasecmp(names.items[i], name) == 0;
		snprintf(spelling->text, sizeof(spelling->text), "%s", names.items[i]);
	}
	sl_names_free(&names);
	return found;
}

bool sl_pmu_name_fits(const char *pmu, const char *name)
{
	const size_t length = strlen(name);

	if (strncmp(pmu, name, length) != 0)
		return false;
	pmu += length;
	return !*pmu || (*pmu == '_' && pmu[1] && !pmu[1 + strspn(pmu + 1, "0123456789")]);
}

static bool read_cpus(struct sl_pmu_info *pmu, const char *file)
{
	return sl_kernel_view_cpus(pmu->kernel, &pmu->cpus, NULL, SL_PERF_DEVICES "/%s/%s",
				   pmu->name, file) == SL_OK;
}

static enum sl_status add_pmu(struct sl_pmus *pmus, const char *name, struct sl_error *err)
{
	struct sl_pmu_info pmu = { .kernel = pmus->kernel };
	uint64_t type;

	SL_TRY(sl_kernel_view_number(pmus->kernel, &type, err, SL_PERF_DEVICES "/%s/type", name));
	pmu.type = (uint32_t)type;
	pmu.name = strdup(name);
	if (!pmu.name)
		return sl_fail_memory(err);
	if (read_cpus(&pmu, "cpus")) {
		pmu.kind = SL_PMU_KIND_CORE;
	} else if (read_cpus(&pmu, "cpumask")) {
		/* SPE follows threads, and has this file to say which CPUs have it. */
		pmu.kind =
			sl_pmu_name_fits(name, SL_SPE_PMU) ? SL_PMU_KIND_OTHER : SL_PMU_KIND_UNCORE;
	} else {
		/* Where all cores are alike, some architectures leave the list out. */
		pmu.kind = strcmp(name, "cpu") == 0 ? SL_PMU_KIND_CORE : SL_PMU_KIND_OTHER;
		pmu.cpus = pmus->present;
	}
	if (sl_vec_push(&pmus->list, pmu))
		return SL_OK;
	free(pmu.name);
	return sl_fail_memory(err);
}

/* No file says so. Before 5.13 the refusal is EINVAL, and from then on ENOENT. */
static bool takes_extended_type(const struct sl_pmu_info *pmu)
{
	const struct sl_perf_attr cycles = {
		.type = PERF_TYPE_HARDWARE,
		.config = (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT | PERF_COUNT_HW_CPU_CYCLES,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	struct sl_error refusal;
	int handle;

	if (sl_kernel_open(pmu->kernel, &cycles, 0, -1, SL_NO_EVENT, &handle, &refusal) != SL_OK)
		return refusal.errnum != ENOENT && refusal.errnum != EINVAL;
	sl_kernel_close(pmu->kernel, handle);
	return true;
}

static bool has_extended_types(const struct sl_pmus *pmus)
{
	if (sl_pmus_count_cores(pmus) < 2)
		return false;
	/* The board has them, and no thread of ours on which to try. */
	if (!sl_kernel_can(pmus->kernel, SL_CAN_ATTACH))
		return true;
	SL_VEC_EACH(pmu, &pmus->list)
		if (pmu->kind == SL_PMU_KIND_CORE && !takes_extended_type(pmu))
			return false;
	return true;
}

enum sl_status sl_pmus_load(struct sl_pmus *pmus, struct sl_kernel *kernel, struct sl_error *err)
{
	sl_names names = { 0 };
	enum sl_status status;

	*pmus = (struct sl_pmus){ .kernel = kernel };
	SL_TRY(sl_kernel_view_cpus(kernel, &pmus->online, err, SL_PERF_CPUS "/online"));
	if (sl_kernel_view_cpus(kernel, &pmus->present, NULL, SL_PERF_CPUS "/present") != SL_OK)
		pmus->present = pmus->online;
	status = sl_kernel_list(kernel, &names, err, SL_PERF_DEVICES);
	if (status == SL_E_NOT_FOUND)
		status = SL_OK; /* Opening an event will say that this kernel has no perf. */
	for (size_t i = 0; i < names.count && status == SL_OK; i++)
		status = add_pmu(pmus, names.items[i], err);
	sl_names_free(&names);
	pmus->extended_types = has_extended_types(pmus);
	return status == SL_OK ? sl_kernel_check_shortage(kernel, err) : status;
}

void sl_pmus_free(struct sl_pmus *pmus)
{
	SL_VEC_EACH(pmu, &pmus->list)
		free(pmu->name);
	sl_vec_free(&pmus->list);
}

const struct sl_pmu_info *sl_pmus_named(const struct sl_pmus *pmus, const char *name)
{
	SL_VEC_EACH(pmu, &pmus->list)
		if (strcmp(pmu->name, name) == 0)
			return pmu;
	return NULL;
}

const struct sl_pmu_info *sl_pmus_of_type(const struct sl_pmus *pmus, uint32_t type)
{
	SL_VEC_EACH(pmu, &pmus->list)
		if (pmu->type == type)
			return pmu;
	return NULL;
}

size_t sl_pmus_count_cores(const struct sl_pmus *pmus)
{
	size_t count = 0;

	SL_VEC_EACH(pmu, &pmus->list)
		count += pmu->kind == SL_PMU_KIND_CORE;
	return count;
}

/* Every PMU has these terms, and formats are written in them. */
static bool find_word(const char *name, struct field *field)
{
	static const struct {
		const char *name;
		size_t offset;
	} words[] = {
		{ "config", offsetof(struct sl_perf_attr, config) },
		{ "config1", offsetof(struct sl_perf_attr, config1) },
		{ "config2", offsetof(struct sl_perf_attr, config2) },
		{ "config3", offsetof(struct sl_perf_attr, config3) },
	};

	for (size_t i = 0; i < SL_COUNT(words); i++) {
		if (strcmp(name, words[i].name) == 0) {
			*field = (struct field){ words[i].offset, UINT64_MAX };
			return true;
		}
	}
	return false;
}

static bool find_field(const struct sl_pmu_info *pmu, const char *term, struct field *field)
{
	struct sl_pmu_text format;
	struct sl_cpuset bits; /* Bits are listed just as CPUs are. */
	char *colon;

	if (find_word(term, field))
		return true;
	if (!pmu || !sl_pmu_read(pmu, &format, "format/%s", term))
		return false;
	colon = strchr(format.text, ':');
	if (!colon)
		return false;
	*colon = '\0';
	if (!find_word(format.text, field) || sl_cpuset_parse(colon + 1, &bits, NULL) != SL_OK)
		return false;
	field->mask = bits.words[0];
	return true;
}

static uint64_t lowest_bit(uint64_t mask)
{
	return mask & -mask;
}

enum sl_status sl_pmu_set_term(const struct sl_pmu_info *pmu, const char *term, uint64_t value,
			       struct sl_perf_attr *attr, struct sl_error *err)
{
	uint64_t *word, bits = 0, rest = value;
	struct field field;

	if (!find_field(pmu, term, &field))
		return sl_fail(err, SL_E_NOT_FOUND, "%s has no term '%s'",
			       pmu ? pmu->name : "this event", term);
	for (uint64_t mask = field.mask; mask; mask &= mask - 1, rest >>= 1)
		bits |= rest & 1 ? lowest_bit(mask) : 0;
	if (rest)
		return sl_fail(err, SL_E_INVALID, "%s=%#llx is too large; it can be at most %#llx",
			       term, (unsigned long long)value,
			       (1ULL << __builtin_popcountll(field.mask)) - 1);
	word = (uint64_t *)(void *)((char *)attr + field.word);
	*word = (*word & ~field.mask) | bits;
	return SL_OK;
}

uint64_t sl_pmu_get_term(const struct sl_pmu_info *pmu, const char *term,
			 const struct sl_perf_attr *attr)
{
	uint64_t word, value = 0, bit = 1;
	struct field field;

	if (!find_field(pmu, term, &field))
		return 0;
	memcpy(&word, (const char *)attr + field.word, sizeof(word));
	for (uint64_t mask = field.mask; mask; mask &= mask - 1, bit <<= 1)
		value |= word & lowest_bit(mask) ? bit : 0;
	return value;
}
