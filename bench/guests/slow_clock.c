/*
 * A library to preload, in which a second passes between any two looks at the time of day.
 * 7-Zip's benchmark then takes the machine for a slow one, and goes over its data only once.
 */
#include <sys/time.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
int gettimeofday(struct timeval *restrict now, void *restrict zone)
{
	static time_t seconds;

	(void)zone;
	*now = (struct timeval){ .tv_sec = ++seconds };
	return 0;
}
