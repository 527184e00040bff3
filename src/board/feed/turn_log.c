#include "board/feed/turn_log.h"

#include <signal.h>

#include "arch/syscalls.h"
#include "board/feed/segment.h"

/* Whether no feed has more than this waiting. The host needs the rest of each ring to run ahead. */
static bool is_within(const struct sl_feed_server *server, struct sl_feed_heads most)
{
	SL_VEC_EACH(entry, &server->readers) {
		const struct sl_feed_reader *reader = *entry;

		if (!reader->writer_gone &&
		    (reader->block_head - reader->blocks > most.blocks ||
		     reader->access_head - reader->accesses > most.accesses ||
		     reader->event_head - reader->events > most.events ||
		     reader->code_head - reader->code > most.code ||
		     reader->note_head - reader->notes > most.notes))
			return false;
	}
	return true;
}

bool sl_turn_log_is_wanted(const struct sl_feed_server *server)
{
	return server->log.is_used && !server->log.is_idle && !server->log.has_ended &&
	       is_within(server, (struct sl_feed_heads){ 2 * SL_FEED_BATCH, 2 * SL_FEED_BATCH,
							 SL_FEED_EVENTS / 8, SL_FEED_CODE / 8,
							 SL_FEED_NOTES / 8 });
}

bool sl_turn_log_has_room(const struct sl_feed_server *server)
{
	return !server->log.has_ended &&
	       is_within(server, (struct sl_feed_heads){ SL_FEED_PATH - SL_FEED_BATCH,
							 SL_FEED_ACCESSES - SL_FEED_BATCH,
							 SL_FEED_EVENTS / 2, SL_FEED_CODE / 2,
							 SL_FEED_NOTES / 2 });
}

static void apply(struct sl_feed_server *server, const struct sl_turn_entry *entry)
{
	struct sl_feed_reader *reader = sl_feed_server_find(server, entry->feed);

	server->log.now = SL_MAX(server->log.now, entry->now);
	server->log.is_idle = entry->kind == SL_TURN_IDLE || entry->kind == SL_TURN_SIGNAL;
	if (entry->kind == SL_TURN_SIGNAL)
		kill(getpid(), entry->signal);
	else if (entry->kind == SL_TURN_PUBLISHED && reader)
		sl_feed_reader_show(reader, entry->heads);
	else if (entry->kind == SL_TURN_GONE && reader)
		sl_feed_reader_end(reader);
}

bool sl_turn_log_read(struct sl_feed_server *server)
{
	struct sl_turns *turns = &server->control->turns;
	const uint64_t head = atomic_load(&turns->ring.head);
	struct sl_turn_entry entry;

	if (head == server->log.read)
		return false;
	server->log.damaged |= head - server->log.read > SL_TURN_LOG;
	entry = turns->log[server->log.read++ % SL_TURN_LOG];
	atomic_store(&turns->ring.tail, server->log.read);
	if (head - server->log.read < SL_TURN_LOG / 2 && atomic_load(&turns->writer_waiting))
		sl_futex_set(&turns->writer_waiting, 0);
	apply(server, &entry);
	return true;
}

/* An exec may begin or end while this looks. */
static bool has_plugin(const struct sl_feed_server *server)
{
	const uint32_t execs = atomic_load(&server->control->turns.exec_count);

	return execs % 2 || sl_segment_is_shared(server->id) ||
	       execs != atomic_load(&server->control->turns.exec_count);
}

bool sl_turn_log_check_end(struct sl_feed_server *server, bool all_ended)
{
	if ((!all_ended && has_plugin(server)) ||
	    atomic_load(&server->control->turns.ring.head) != server->log.read)
		return false;
	SL_VEC_EACH(reader, &server->readers)
		sl_feed_reader_end(*reader);
	server->log.now = SL_MAX(server->log.now, server->control->turns.now);
	server->log.has_ended = true;
	return true;
}

void sl_turn_log_describe_outside(const struct sl_feed_server *server, struct sl_buffer *text)
{
	static const char *const names[SL_OUTSIDE_KINDS] = {
		[SL_OUTSIDE_TERMINAL] = "input from a terminal",
		[SL_OUTSIDE_PIPE] = "input from a pipe",
		[SL_OUTSIDE_SOCKET] = "a socket",
		[SL_OUTSIDE_DEVICE] = "input from a device",
		[SL_OUTSIDE_PROGRAM] = "a program that ran unobserved",
		[SL_OUTSIDE_CALL] = "a wait in the host's ",
		[SL_OUTSIDE_WAKEUP] = "a wait for something outside it",
		[SL_OUTSIDE_SIGNAL] = "a signal from outside",
		[SL_OUTSIDE_FILE] = "the host's ",
		[SL_OUTSIDE_PID] = "a process ID, as this system allows no PID namespace",
	};
	const struct sl_turns *turns = &server->control->turns;
	const uint32_t outside = atomic_load(&turns->outside);
	const char *call = sl_syscall_name(turns->outside_call);

	for (unsigned int kind = 0; kind < SL_OUTSIDE_KINDS; kind++) {
		if (!(outside & SL_BIT(kind)))
			continue;
		sl_buffer_printf(text, "%s%s", text->size ? ", " : "", names[kind]);
		if (kind == SL_OUTSIDE_CALL)
			sl_buffer_printf(text, "%s()", call ? call : "syscall");
		else if (kind == SL_OUTSIDE_FILE)
			sl_buffer_printf(text, "%.*s", (int)sizeof(turns->outside_file),
					 turns->outside_file);
	}
}
