/*
 * by_column() misses the cache far more often than by_row(), in less time. Samples of misses that
 * are taken at a frequency mostly land in by_row(), while most of their weight is by_column()'s.
 * build: -O1 -g -static
 */
#define SIDE 512

static volatile int cells[SIDE][SIDE * 2];

__attribute__((noinline)) static void by_row(void)
{
	for (int i = 0; i < SIDE; i++)
		for (int j = 0; j < SIDE * 2; j++)
			(void)cells[i][j];
}

__attribute__((noinline)) static void by_column(void)
{
	for (int j = 0; j < SIDE * 2; j++)
		for (int i = 0; i < SIDE; i++)
			(void)cells[i][j];
}

int main(void)
{
	for (int i = 0; i < 16; i++)
		by_row();
	for (int i = 0; i < 4; i++)
		by_column();
	return 0;
}
