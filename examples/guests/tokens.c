/*
 * Sums the numbers in a long text, and counts its words. A compiler cannot guess that nearly every
 * character is a digit, nor which function the table leads to; a profile tells it. build: -O2
 */
#include <stdio.h>

#define TEXT_SIZE 200000

struct totals {
	unsigned long number, sum, words, strays;
};

typedef void handler(struct totals *totals, char character);

static void on_digit(struct totals *totals, char character)
{
	totals->number = totals->number * 10 + (unsigned long)(character - '0');
}

static void on_blank(struct totals *totals, char character)
{
	(void)character;
	totals->sum += totals->number;
	totals->number = 0;
	totals->words++;
}

static void on_other(struct totals *totals, char character)
{
	totals->strays += (unsigned char)character;
}

handler *handlers[256];
char text[TEXT_SIZE];

static void write_text(void)
{
	for (int i = 0; i < TEXT_SIZE; i++) {
		if (i % 16 == 15)
			text[i] = ' ';
		else
			text[i] = (char)('0' + i % 10);
	}
}

__attribute__((noinline)) static struct totals scan(void)
{
	struct totals totals = { 0 };

	for (int i = 0; i < TEXT_SIZE; i++) {
		char character = text[i];

		handlers[(unsigned char)character](&totals, character);
	}
	return totals;
}

int main(void)
{
	struct totals totals = { 0 };

	for (int i = 0; i < 256; i++)
		handlers[i] = i >= '0' && i <= '9' ? on_digit : on_other;
	handlers[' '] = on_blank;
	write_text();
	for (int pass = 0; pass < 10; pass++)
		totals.sum += scan().sum;
	printf("%lu\n", totals.sum);
	return 0;
}
