/*
 * Prints what it is told of its core, and what DC ZVA clears, in its first thread and in another.
 * build: -O1 -static -pthread
 */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

#define READ(name, value) __asm__ volatile("mrs %0, " name : "=r"(value))

static void *print_zeroing(void *unused)
{
	static char area[1024] __attribute__((aligned(1024)));
	unsigned long dczid;

	memset(area, 1, sizeof(area));
	READ("dczid_el0", dczid);
	__asm__ volatile("dc zva, %0" ::"r"(area) : "memory");
	printf("dczid=%lu zeroed=%td\n", dczid, (char *)memchr(area, 1, sizeof(area)) - area);
	return unused;
}

int main(void)
{
	unsigned long midr, ctr, vector_bytes, sum = 1;
	pthread_t thread;

	READ("midr_el1", midr);
	READ("ctr_el0", ctr);
	/* These must run even on a core that has neither. */
	__asm__ volatile(".arch armv8.2-a+sve\n rdvl %0, 1\n stadd %0, %1"
			 : "=&r"(vector_bytes), "+Q"(sum));
	printf("sve=%d sve2=%d atomics=%d vector=%lu midr=%lx line=%lu\n",
	       !!(getauxval(AT_HWCAP) & HWCAP_SVE), !!(getauxval(AT_HWCAP2) & HWCAP2_SVE2),
	       !!(getauxval(AT_HWCAP) & HWCAP_ATOMICS), sum - 1, midr, 4UL << (ctr >> 16 & 15));
	print_zeroing(NULL);
	return pthread_create(&thread, NULL, print_zeroing, NULL) || pthread_join(thread, NULL);
}
