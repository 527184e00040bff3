/* Lines and branches of which some run, and some never do. build: -O0 */
static int never_called(int value)
{
	if (value)
		return 1;
	return 2;
}

static int classify(int value)
{
	int kind = 0;

	if (value % 3 == 0)
		kind = 1;
	else if (value > 100)
		kind = never_called(value);
	if (value > 4 && value < 7)
		kind += 2;
	while (value > 7)
		value--;
	return kind;
}

int main(void)
{
	int sum = 0;

	for (int i = 0; i < 10; i++)
		sum += classify(i);
	return sum != 8;
}
