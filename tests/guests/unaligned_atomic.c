/* With a second thread about, add() runs 1,000 x 4 instructions. build: -O1 -static -pthread
 * -march=armv8.1-a */
#include <pthread.h>

void add(void *counter);
__asm__(".globl add\n.type add, %function\nadd: mov x1, #1\n ldadd x1, x2, [x0]\n nop\n ret\n"
	".size add, . - add");

static void *nothing(void *unused)
{
	return unused;
}

int main(void)
{
	static _Alignas(16) char counters[16];
	pthread_t thread;

	if (pthread_create(&thread, NULL, nothing, NULL) || pthread_join(thread, NULL))
		return 1;
	for (int i = 0; i < 1000; i++)
		add(counters + 1);
	return 0;
}
