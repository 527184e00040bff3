#include "analysis/memory/contention.h"

/* Among so many samples, a lone one is of setting the line up, or of reading the result. */
#define MANY_SAMPLES 100

/* What one thread did with the line. Each bit stands for a byte. */
struct user {
	uint64_t thread;
	uint64_t touched, written;
	uint64_t first, last;
	uint64_t samples, shared_samples;
};

typedef SL_VEC(struct user) users;

static uint64_t bytes_of(const struct sl_line_use *use)
{
	return UINT64_MAX >> (SL_CACHE_LINE - SL_MIN(use->size, SL_CACHE_LINE)) << use->offset;
}

static struct user *find_user(const users *all, uint64_t thread)
{
	SL_VEC_EACH(user, all)
		if (user->thread == thread)
			return user;
	return NULL;
}

static bool add_use(users *all, const struct sl_line_use *use)
{
	struct user *user = find_user(all, use->thread);

	if (!user && !sl_vec_push(all, (struct user){ use->thread, .first = UINT64_MAX }))
		return false;
	user = user ? user : sl_vec_last(all);
	user->touched |= bytes_of(use);
	user->written |= use->writes ? bytes_of(use) : 0;
	user->first = SL_MIN(user->first, use->first);
	user->last = SL_MAX(user->last, use->last);
	return true;
}

/* A load from a peer speaks for itself. A miss does not: one thread may just follow another. */
static bool can_meet(const struct sl_line_use *use, const struct user *other)
{
	return other->thread != use->thread &&
	       (use->saw_peer || (use->first <= other->last && other->first <= use->last));
}

static void count_shared(const struct sl_line_use *use, const users *all)
{
	struct user *user = find_user(all, use->thread);
	uint64_t wanted = 0;

	if (!user)
		return;
	SL_VEC_EACH(other, all)
		if (can_meet(use, other))
			wanted |= use->writes ? other->touched : other->written;
	user->samples += use->cost.samples;
	user->shared_samples += wanted & bytes_of(use) ? use->cost.samples : 0;
}

/*
 * The first access takes the transfer, whichever bytes it is for: a mutex's constant kind is read
 * just before its lock is taken. Padding would not help a thread that needs the line anyway.
 */
static bool needs_line_anyway(const struct user *user)
{
	return user && 3 * user->shared_samples >= user->samples;
}

struct verdict {
	uint64_t contended, shared; /* Transfers. */
};

static void weigh(struct verdict *verdict, const struct sl_line_use *use, const users *all)
{
	bool contended = false, shared = needs_line_anyway(find_user(all, use->thread));

	SL_VEC_EACH(other, all) {
		/* The bytes that make the line move, if both threads want them. */
		const uint64_t moving =
			use->writes || use->saw_dirty ? other->touched : other->written;

		if (!can_meet(use, other))
			continue;
		contended |= moving != 0;
		shared |= (moving & bytes_of(use)) != 0;
	}
	verdict->contended += contended ? use->transfers : 0;
	verdict->shared += contended && shared ? use->transfers : 0;
}

static size_t count_repeated(const struct sl_contended_line *line)
{
	size_t samples = 0;

	for (size_t i = 0; i < line->use_count; i++)
		samples += line->uses[i].cost.samples > 1 ? line->uses[i].cost.samples : 0;
	return samples;
}

bool sl_judge_line(struct sl_contended_line *line, bool *is_contended)
{
	const uint64_t least = count_repeated(line) >= MANY_SAMPLES ? 2 : 1;
	struct verdict verdict = { 0 };
	users all = { 0 };
	bool ok = true;

	for (size_t i = 0; ok && i < line->use_count; i++)
		ok = line->uses[i].cost.samples < least || add_use(&all, &line->uses[i]);
	for (size_t i = 0; ok && i < line->use_count; i++)
		count_shared(&line->uses[i], &all);
	for (size_t i = 0; ok && i < line->use_count; i++)
		weigh(&verdict, &line->uses[i], &all);
	sl_vec_free(&all);
	*is_contended = verdict.contended >= SL_LEAST_TRANSFERS;
	line->is_true = 2 * verdict.shared > verdict.contended;
	return ok;
}
