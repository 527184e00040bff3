/*
 * Fills a hash table, and prints the number of the name that it is given. It has two faults to
 * find: a few calls of insert() are very slow, and an unknown name crashes it. build: -O2
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))
#define ENTRIES	 1000

struct entry {
	struct entry *next;
	char name[8];
	int number;
};

static struct entry entries[ENTRIES], **buckets;
static size_t bucket_count, used;

static struct entry **bucket_of(const char *name)
{
	size_t hash = 5381;

	while (*name)
		hash = hash * 33 + (unsigned char)*name++;
	return &buckets[hash % bucket_count];
}

static void link_entry(struct entry *entry)
{
	struct entry **bucket = bucket_of(entry->name);

	entry->next = *bucket;
	*bucket = entry;
}

static NOINLINE void grow(void)
{
	free(buckets);
	bucket_count = 2 * used + 8;
	buckets = calloc(bucket_count, sizeof(struct entry *));
	if (!buckets)
		exit(1);
	for (size_t i = 0; i < used; i++)
		link_entry(&entries[i]);
}

static NOINLINE void insert(int number)
{
	struct entry *entry = &entries[used];

	if (used == bucket_count)
		grow();
	entry->number = number;
	for (char *letter = entry->name; letter < entry->name + 3; number /= 26)
		*letter++ = (char)('a' + number % 26);
	link_entry(entry);
	used++;
}

static NOINLINE struct entry *find(const char *name)
{
	struct entry *entry = *bucket_of(name);

	while (entry && strcmp(entry->name, name) != 0)
		entry = entry->next;
	return entry;
}

int main(int argc, char **argv)
{
	for (int number = 0; number < ENTRIES; number++)
		insert(number);
	printf("%d\n", find(argc > 1 ? argv[1] : "eva")->number);
	return 0;
}
