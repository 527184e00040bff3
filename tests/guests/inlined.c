/* build: -O2 */
/* Two levels of inlining in a loop that runs 1,000 times; a branch in it is taken one time in four.
 */
static volatile int sink;

static inline void innermost(int value)
{
	sink = value; /* innermost's store */
}

static inline void middle(int value)
{
	if (value % 4 == 0)
		innermost(value); /* the call of innermost */
}

__attribute__((noinline)) void outer(int rounds)
{
	for (int i = 0; i < rounds; i++)
		middle(i); /* the call of middle */
}

int main(void)
{
	outer(1000);
	return 0;
}
