/* build: -O1 -static -pthread */
/* For the ABI tests, which build it for the host too: a thread, a child and a nap, each after work.
 */
#include <pthread.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void *work(void *name)
{
	prctl(PR_SET_NAME, name);
	for (volatile int i = 0; i < 2000000; i++)
		;
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	(void)argv;
	if (argc > 1)
		pause();
	if (fork() == 0) {
		work("child");
		return 0;
	}
	pthread_create(&thread, NULL, work, "thread");
	pthread_join(thread, NULL);
	wait(NULL);
	usleep(1000);
	work("parent");
	for (int i = 0; i < 3000; i++) /* More records than the largest page holds. */
		prctl(PR_SET_NAME, "parent");
	return 7;
}
