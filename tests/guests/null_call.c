/* Calls through a null pointer. build: -O2 */
static int (*volatile hook)(void);

int main(void)
{
	return hook() + 1; /* the fatal call */
}
