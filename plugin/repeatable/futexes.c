/* Futexes. Only one thread runs, so nothing here need be atomic. */
#include "repeatable.h"

#ifndef FUTEX_LOCK_PI2
#define FUTEX_LOCK_PI2 13
#endif

/* The fields of FUTEX_WAKE_OP's last argument. */
#define OP_SHIFTS     SL_BIT(31)
#define OP_KIND	      SL_BITS(30, 28)
#define OP_COMPARISON SL_BITS(27, 24)
#define OP_OPERAND    SL_BITS(23, 12)
#define OP_REFERENCE  SL_BITS(11, 0)

struct futex {
	pid_t pid;
	uint64_t address;
	bool is_shared;
};

static bool waits_on(const struct sl_seat *seat, struct futex futex)
{
	return seat->futex.address == futex.address && seat->pid == futex.pid;
}

static struct sl_seat *first_waiter(struct futex futex, uint32_t bits)
{
	struct sl_seat *first = NULL;

	SEAT_EACH(seat)
		if (waits_on(seat, futex) && seat->futex.bits & bits &&
		    (!first || seat->futex.ticket < first->futex.ticket))
			first = seat;
	return first;
}

static void release(struct sl_seat *seat)
{
	seat->futex.address = 0;
	seat->waits = false;
}

/*
 * Shared memory may have another address in another process, but has the same place in its page.
 * Waking one that waits on some other word is allowed: it will look, and wait again.
 */
static int release_aliases(struct futex futex)
{
	int count = 0;

	SEAT_EACH(seat) {
		if (seat->futex.address && seat->futex.is_shared && !waits_on(seat, futex) &&
		    (seat->futex.address - futex.address) % SL_PAGE_SIZE == 0) {
			release(seat);
			count++;
		}
	}
	return count;
}

static int wake(struct futex futex, int most, uint32_t bits)
{
	struct sl_seat *seat;
	int count = 0;

	for (; count < SL_MAX(most, 1) && (seat = first_waiter(futex, bits)); count++)
		release(seat);
	if (!futex.is_shared)
		return count;
	count += release_aliases(futex);
	count += SL_MAX((int)syscall(SYS_futex, guest_base + futex.address, FUTEX_WAKE, most), 0);
	return SL_MIN(count, SL_MAX(most, 1));
}

void futexes_wake_joiner(const struct sl_seat *ended)
{
	struct sl_seat *seat =
		ended->cleared_tid
			? first_waiter((struct futex){ ended->pid, ended->cleared_tid, true },
				       FUTEX_BITSET_MATCH_ANY)
			: NULL;

	if (seat)
		release(seat);
}

/* A program that takes no turns wakes nobody here, so only the word shows what it did. */
static bool is_woken(const uint64_t *expected)
{
	uint32_t value;

	return !own_seat->futex.address ||
	       (turns->idle_steps && own_seat->futex.is_shared &&
		memory_read(own_seat->futex.address, &value, sizeof(value)) && value != *expected);
}

static int64_t wait_on(struct futex futex, uint32_t expected, uint32_t bits, uint64_t deadline)
{
	enum wait_end end;
	uint32_t value;

	if (!memory_read(futex.address, &value, sizeof(value)))
		return -EFAULT;
	if (value != expected)
		return -EAGAIN;
	own_seat->futex.address = futex.address;
	own_seat->futex.is_shared = futex.is_shared;
	own_seat->futex.bits = bits;
	own_seat->futex.ticket = turns->tickets++;
	end = turn_wait(is_woken, &(uint64_t){ expected },
			futex.is_shared ? POLLS_WHEN_IDLE : POLLS_NEVER, deadline);
	own_seat->futex.address = 0;
	if (end == WAIT_INTERRUPTED)
		return deadline == NEVER ? interrupted_result() : -EINTR;
	return end == WAIT_READY ? 0 : -ETIMEDOUT;
}

static int64_t requeue(struct futex from, struct futex to, int wakes, int moves)
{
	int count = wakes ? wake(from, wakes, FUTEX_BITSET_MATCH_ANY) : 0;
	struct sl_seat *seat;

	for (; moves > 0 && from.address != to.address &&
	       (seat = first_waiter(from, FUTEX_BITSET_MATCH_ANY));
	     moves--, count++) {
		seat->futex.address = to.address;
		seat->futex.ticket = turns->tickets++;
	}
	return count;
}

static int64_t wake_op(struct futex first, struct futex second, int wakes, int second_wakes,
		       uint32_t op)
{
	const int32_t given = (int32_t)sl_sign_extend(SL_GET(OP_OPERAND, op), 12),
		      reference = (int32_t)sl_sign_extend(SL_GET(OP_REFERENCE, op), 12);
	const uint32_t operand = op & OP_SHIFTS ? SL_BIT(given & 31) : (uint32_t)given;
	uint32_t old = 0;
	const bool is_read = memory_read(second.address, &old, sizeof(old));
	const uint32_t results[] = { operand, old + operand, old | operand, old & ~operand,
				     old ^ operand };
	const int order = SL_COMPARE((int32_t)old, reference);
	const bool holds[] = { order == 0, order != 0,	(order < 0),
			       order <= 0, (order > 0), order >= 0 };
	int count;

	if (SL_GET(OP_KIND, op) >= SL_COUNT(results) ||
	    SL_GET(OP_COMPARISON, op) >= SL_COUNT(holds))
		return -ENOSYS;
	if (!is_read || !memory_write(second.address, &results[SL_GET(OP_KIND, op)], sizeof(old)))
		return -EFAULT;
	count = wake(first, wakes, FUTEX_BITSET_MATCH_ANY);
	return holds[SL_GET(OP_COMPARISON, op)]
		       ? count + wake(second, second_wakes, FUTEX_BITSET_MATCH_ANY)
		       : count;
}

/* Priorities mean nothing here. FUTEX_WAITERS stays set, so that the owner comes back to unlock. */
static int64_t lock(struct futex futex, uint64_t deadline, bool only_tries)
{
	const uint32_t tid = (uint32_t)own_seat->tid;

	for (;;) {
		uint32_t old, new;
		int64_t result;

		if (!memory_read(futex.address, &old, sizeof(old)))
			return -EFAULT;
		if ((old & FUTEX_TID_MASK) == tid)
			return -EDEADLK;
		new = old | FUTEX_WAITERS | (old & FUTEX_TID_MASK ? 0 : tid);
		if (!memory_write(futex.address, &new, sizeof(new)))
			return -EFAULT;
		if (!(old & FUTEX_TID_MASK))
			return 0;
		result = only_tries ? -EAGAIN
				    : wait_on(futex, new, FUTEX_BITSET_MATCH_ANY, deadline);
		if (result)
			return result == -EINTR ? SL_QEMU_RESTART : result;
	}
}

static int64_t unlock(struct futex futex)
{
	uint32_t value;

	if (!memory_read(futex.address, &value, sizeof(value)))
		return -EFAULT;
	if ((value & FUTEX_TID_MASK) != (uint32_t)own_seat->tid)
		return -EPERM;
	if (!memory_write(futex.address, &(uint32_t){ 0 }, sizeof(value)))
		return -EFAULT;
	wake(futex, INT_MAX, FUTEX_BITSET_MATCH_ANY);
	return 0;
}

static int64_t answer_wait(struct futex futex, int command, const uint64_t *arguments)
{
	const uint32_t bits =
		command == FUTEX_WAIT_BITSET ? (uint32_t)arguments[5] : FUTEX_BITSET_MATCH_ANY;
	uint64_t deadline;
	const int error = clocks_read_deadline(arguments[3], command != FUTEX_WAIT, &deadline);

	if (error || !bits)
		return error ? error : -EINVAL;
	return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET
		       ? wait_on(futex, (uint32_t)arguments[2], bits, deadline)
		       : lock(futex, deadline, false);
}

int64_t futexes_answer(const uint64_t *arguments)
{
	const int command = (int)arguments[1] & FUTEX_CMD_MASK;
	const int count = (int)arguments[2], second_count = (int)arguments[3];
	const bool is_shared = !(arguments[1] & FUTEX_PRIVATE_FLAG);
	const struct futex futex = { own_seat->pid, arguments[0], is_shared },
			   second = { own_seat->pid, arguments[4], is_shared };
	uint32_t value;

	if (!futex.address || futex.address % sizeof(value))
		return futex.address ? -EINVAL : -EFAULT;
	switch (command) {
	case FUTEX_WAIT:
	case FUTEX_WAIT_BITSET:
	case FUTEX_LOCK_PI:
	case FUTEX_LOCK_PI2:
		return answer_wait(futex, command, arguments);
	case FUTEX_WAKE:
		return wake(futex, count, FUTEX_BITSET_MATCH_ANY);
	case FUTEX_WAKE_BITSET:
		return wake(futex, count, (uint32_t)arguments[5]);
	case FUTEX_CMP_REQUEUE:
		if (!memory_read(futex.address, &value, sizeof(value)))
			return -EFAULT;
		return value == (uint32_t)arguments[5] ? requeue(futex, second, count, second_count)
						       : -EAGAIN;
	case FUTEX_REQUEUE:
		return requeue(futex, second, count, second_count);
	case FUTEX_WAKE_OP:
		return wake_op(futex, second, count, second_count, (uint32_t)arguments[5]);
	case FUTEX_TRYLOCK_PI:
		return lock(futex, NEVER, true);
	case FUTEX_UNLOCK_PI:
		return unlock(futex);
	default:
		return -ENOSYS;
	}
}
