/* Two threads add up orders, with two mistakes that "sightline mem" and "sightline c2c" find. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define ORDERS 32768
#define STRIDE 12289 /* Odd, so that it reaches every order. */

struct order {
	struct order *next;
	long price;
	char customer[48];
};

/* Each thread has a counter of its own, but they lie in one cache line. */
static _Alignas(64) struct {
	volatile long sales, refunds;
} totals;

static struct order *orders;

/* Orders that follow each other in the list lie far apart in memory. */
static void load_orders(void)
{
	orders = calloc(ORDERS, sizeof(*orders));
	if (!orders)
		exit(1);
	for (int i = 0; i < ORDERS; i++)
		orders[i] = (struct order){ &orders[(i * 5L + STRIDE) % ORDERS], i % 7, "" };
}

static void *add_sales(void *unused)
{
	const struct order *order = orders;

	for (int i = 0; i < 4 * ORDERS; i++, order = order->next)
		totals.sales += order->price;
	return unused;
}

static void *add_refunds(void *unused)
{
	for (int i = 0; i < 16 * ORDERS; i++)
		totals.refunds += i % 3;
	return unused;
}

int main(void)
{
	pthread_t sales, refunds;

	load_orders();
	if (pthread_create(&sales, NULL, add_sales, NULL) ||
	    pthread_create(&refunds, NULL, add_refunds, NULL))
		return 1;
	pthread_join(sales, NULL);
	pthread_join(refunds, NULL);
	printf("%ld sold, %ld refunded\n", totals.sales, totals.refunds);
	return 0;
}
