/* Calls one function of a shared library a hundred times. build: -O1 -fno-builtin */
#include <stdlib.h>

int main(void)
{
	long sum = 0;

	for (long i = 0; i < 100; i++)
		sum += labs(-i);
	return sum != 4950;
}
