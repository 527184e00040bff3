/*
 * odd_accesses GROUP WHAT: runs instructions whose accesses QEMU reports in its own way or not at
 * all, each on fresh memory. WHAT is "odd" for those, "plain" for plain loads of the lines that
 * they should touch, or "both". All three must miss equally often: it prints how often.
 * build: -O2 -static -pthread
 */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#define ROUNDS 1000
#define SPAN   2048
#define VECTOR 128

/*
 * X0 is in the middle of a span, X1 is 64 and X2 is -64. P0 is all true, P1 has two words and P2
 * two doublewords, and P3 nothing. Z1 and Z2 have the offsets 64, 192... as words and doublewords,
 * Z3 and Z4 the same from X0, and Z5 has -64, -192...
 */
#define FORMS(X)                                                                       \
	X(scalar, "prfm pldl1keep, [x0, 192]", 192, 1, 0)                              \
	X(scalar, "prfum pstl1keep, [x0, -130]", -130, 1, 0)                           \
	X(scalar, "prfm pldl2strm, [x0, x1, lsl 3]", 512, 1, 0)                        \
	X(scalar, "prfm pldl1keep, [x0, w2, sxtw]", -64, 1, 0)                         \
	X(scalar, "add x3, x0, x1; prfm pldl1keep, [x3]", 64, 1, 0)                    \
	X(scalar, "add x0, x0, 70; dc zva, x0; mov x0, 0", 64, 1, 0)                   \
	X(scalar, "1: ldxr x3, [x0]; stxr w4, x3, [x0]; cbnz w4, 1b", 0, 1, 0)         \
	X(scalar, "ldaxp x3, x4, [x0]; clrex", 0, 1, 0)                                \
	X(scalar, "ldadd x1, x3, [x0]", 0, 1, 0)                                       \
	X(scalar, "casp x2, x3, x4, x5, [x0]", 0, 1, 0)                                \
	X(scalar, "add x0, x0, 32; ld4 {v8.16b-v11.16b}, [x0]", 0, 2, 64)              \
	X(sve, "ld1b z8.b, p0/z, [x0, -2, mul vl]", -256, 2, 64)                       \
	X(sve, "ld1sh z8.s, p0/z, [x0, 3, mul vl]", 192, 1, 0)                         \
	X(sve, "ld1w z8.s, p1/z, [x0, x1, lsl 2]", 256, 1, 0)                          \
	X(sve, "ld1d z8.d, p3/z, [x0]", 0, 0, 0)                                       \
	X(sve, "setffr; ldff1b z8.b, p0/z, [x0, x1]", 64, 2, 64)                       \
	X(sve, "ld3h {z8.h-z10.h}, p0/z, [x0, -3, mul vl]", -384, 6, 64)               \
	X(sve, "ldnt1d z8.d, p0/z, [x0, x1, lsl 3]", 512, 2, 64)                       \
	X(sve, "ld1rqw z8.s, p0/z, [x0, 112]", 112, 1, 0)                              \
	X(sve, "ld1rw z8.s, p0/z, [x0, 128]", 128, 1, 0)                               \
	X(sve, "ldr z8, [x0, 1, mul vl]", 128, 2, 64)                                  \
	X(sve, "str z8, [x0, -1, mul vl]", -128, 2, 64)                                \
	X(sve, "st1b z8.h, p0, [x0, 5, mul vl]", 320, 1, 0)                            \
	X(sve, "st1d z8.d, p0, [x0, x1, lsl 3]", 512, 2, 64)                           \
	X(sve, "st2w {z8.s-z9.s}, p0, [x0, 2, mul vl]", 256, 4, 64)                    \
	X(sve, "ld1w z8.s, p1/z, [x0, z1.s, uxtw 2]", 256, 2, 512)                     \
	X(sve, "ld1b z8.s, p1/z, [x0, z5.s, sxtw]", -192, 2, 128)                      \
	X(sve, "ld1d z8.d, p2/z, [x0, z2.d]", 64, 2, 128)                              \
	X(sve, "ld1h z8.d, p2/z, [x0, z2.d, uxtw 1]", 128, 2, 256)                     \
	X(sve, "ld1w z8.s, p1/z, [z3.s, 64]", 128, 2, 128)                             \
	X(sve, "ldnt1d z8.d, p2/z, [z4.d, x1]", 128, 2, 128)                           \
	X(sve, "st1h z8.s, p1, [x0, z5.s, sxtw 1]", -384, 2, 256)                      \
	X(sve, "st1w z8.d, p2, [x0, z2.d, lsl 2]", 256, 2, 512)                        \
	X(sve, "st1d z8.d, p2, [z4.d, 128]", 192, 2, 128)                              \
	X(sve, "prfw pldl1keep, p0, [x0, 2, mul vl]", 256, 2, 64)                      \
	X(sve, "prfh pldl1keep, p0, [x0, x1, lsl 1]", 128, 2, 64)                      \
	/* SETP, SETM and SETE of X1 bytes at X0; then CPYFP and the rest, from X3. */ \
	X(mops, "mov x1, 320; .inst 0x19c20420, 0x19c24420, 0x19c28420", 0, 5, 64)     \
	X(mops, "mov x1, 128; add x3, x0, 128; .inst 0x19030420, 0x19430420, 0x19830420", 0, 4, 64)

#define SETUP                                                                             \
	".arch armv9-a; mov x0, %0; mov x1, 64; mov x2, -64; mov x3, 128; mov x4, -128;"  \
	"ptrue p0.b; ptrue p1.s, vl2; ptrue p2.d, vl2; pfalse p3.b; add x5, x0, x1;"      \
	"index z1.s, w1, w3; index z2.d, x1, x3; index z3.s, w5, w3; index z4.d, x5, x3;" \
	"index z5.s, w2, w4;"

#define RUN(its_group, text, first, count, stride)                                                \
	for (int i = 0; i < ROUNDS && !strcmp(group, #its_group); i++, at += SPAN) {              \
		if (odd)                                                                          \
			__asm__ volatile(SETUP text ::"r"(at)                                     \
					 : "x0", "x1", "x2", "x3", "x4", "x5", "v1", "v2", "v3",  \
					   "v4", "v5", "v8", "v9", "v10", "v11", "cc", "memory"); \
		if (plain)                                                                        \
			load(at + (first), count, stride);                                        \
		lines += (count);                                                                 \
	}

static void load(const volatile char *at, int count, long stride)
{
	for (int i = 0; i < count; i++)
		(void)at[i * stride];
}

static void *nothing(void *unused)
{
	return unused;
}

int main(int argc, char **argv)
{
	char *at = mmap((void *)(1 << 30), 64 << 20, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	const char *group = argc > 2 ? argv[1] : "";
	const int odd = argc > 2 && argv[2][0] != 'p', plain = argc > 2 && argv[2][0] != 'o';
	pthread_t thread;
	int lines = 0;

	/* QEMU has other code for atomics once there is a second thread. */
	if (at == MAP_FAILED || prctl(PR_SVE_SET_VL, VECTOR) < 0 ||
	    pthread_create(&thread, NULL, nothing, NULL) || pthread_join(thread, NULL))
		return 2;
	at += SPAN / 2;
	FORMS(RUN)
	printf("%d\n", lines);
	return 0;
}
