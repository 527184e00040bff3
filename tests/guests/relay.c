/* Two threads take turns 50 times, each waking the other through a pipe. build: -O1 -static
 * -pthread */
#include <pthread.h>
#include <unistd.h>

#include "counted.h"

COUNTED(ping);
COUNTED(pong);

static int there[2], back[2];

static void *answer(void *unused)
{
	char token;

	while (read(there[0], &token, 1) == 1) {
		pong(100);
		if (write(back[1], &token, 1) != 1)
			break;
	}
	return unused;
}

int main(void)
{
	pthread_t thread;
	char token = 0;

	if (pipe(there) || pipe(back) || pthread_create(&thread, NULL, answer, NULL))
		return 1;
	for (int i = 0; i < 50; i++) {
		ping(100000);
		if (write(there[1], &token, 1) != 1 || read(back[0], &token, 1) != 1)
			return 1;
	}
	close(there[1]);
	return pthread_join(thread, NULL);
}
