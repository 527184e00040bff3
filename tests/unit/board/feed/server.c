#include "board/feed/server.h"

#include "support/test.h"

static void request_feed(struct sl_feed_control *control, size_t request, pid_t pid)
{
	control->requests[request].pid = pid;
	control->requests[request].state = SL_REQUEST_PENDING;
	control->request_count++;
}

TEST(a_thread_that_dies_during_its_request_leaves_neither_the_slot_nor_its_feed_taken)
{
	const pid_t gone = INT32_MAX;
	struct sl_feed_server server;

	assert_int_equal(sl_feed_server_open(&server, NULL), SL_OK);
	request_feed(server.control, 0, gone);
	request_feed(server.control, 1, getpid());
	assert_int_equal(sl_feed_server_answer(&server, NULL), SL_OK);
	sl_feed_server_check_writers(&server);
	assert_int_equal(server.control->requests[0].state, SL_REQUEST_FREE);
	assert_int_equal(server.control->requests[1].state, SL_REQUEST_ANSWERED);
	assert_int_equal(server.readers.count, 1);
	assert_int_equal(server.readers.items[0]->id, server.control->requests[1].feed);
	sl_feed_server_close(&server);
}
