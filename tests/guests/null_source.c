/* build: -O2 */
/* Stores through NULL, two calls deep and in inlined code. */
static int *volatile nowhere;

static inline void store(int *place, int value)
{
	*place = value; /* the fatal store */
}

__attribute__((noinline)) void crash(int *place, int value)
{
	store(place, value); /* the call of store */
}

int main(int argc, char **argv)
{
	(void)argv;
	crash(nowhere, argc); /* the call of crash */
	return 0;
}
