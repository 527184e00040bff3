/* One line with a hot call and a cold one, and a call through a pointer. build: -O2 */
static volatile int sink;

__attribute__((noinline)) void often(void)
{
	sink++;
}

__attribute__((noinline)) void seldom(void)
{
	sink--;
}

/* Its name comes first in a profile. */
int add(int x)
{
	return x + 3;
}

int (*volatile pointer)(int) = add;

int main(void)
{
	for (int i = 0; i < 100000; i++) {
		/* clang-format off */
		if (i % 1000) often(); else seldom();
		/* clang-format on */
		sink = pointer(i);
	}
	return 0;
}
