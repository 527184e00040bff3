/* Runs its arguments in three children at once. build: -O1 -static */
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int status, worst = 0;

	for (int i = 0; i < 3 && argc > 1; i++)
		if (fork() == 0) {
			execv(argv[1], argv + 1);
			_exit(127);
		}
	while (wait(&status) > 0)
		worst |= status;
	return worst != 0;
}
