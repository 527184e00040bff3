#include "image/spelling.h"

#include <ctype.h>
#include <string.h>

#define CLONE " [clone "

/* The '<' that begins "<T as Trait>::f" follows no word. */
static bool opens_list(char letter, char last)
{
	return (letter == '<' || letter == '[') &&
	       (isalnum((unsigned char)last) || (last && strchr("_)]>", last)));
}

static void pass_over(struct sl_spelling *spelling, char letter)
{
	if (letter == spelling->open)
		spelling->depth++;
	else if (spelling->open == '[' ? letter == ']' : letter == '>' && spelling->last != '-')
		spelling->depth--;
}

static void read_letter(struct sl_spelling *spelling, char letter)
{
	const char wanted = spelling->typed[spelling->matched];

	if (spelling->depth) {
		pass_over(spelling, letter);
	} else if (spelling->in_module) {
		spelling->in_module = letter != ':' || spelling->last != ':';
		spelling->differs = strchr(" <>", letter);
	} else if (letter == wanted) {
		spelling->matched++;
	} else if (letter == '<' && !spelling->last) {
		spelling->in_type = true;
	} else if (spelling->in_type && wanted == ':' && (letter == ' ' || letter == '>')) {
		spelling->in_type = false;
		spelling->open = '<';
		spelling->depth = letter == ' ';
	} else if (!wanted && letter == CLONE[spelling->beyond]) {
		spelling->beyond++;
	} else if (!spelling->beyond && opens_list(letter, spelling->last)) {
		spelling->open = letter;
		spelling->depth = 1;
	} else if (spelling->in_type && !spelling->beyond && !strchr(" <>", letter)) {
		spelling->in_module = true;
		spelling->matched = 0;
	} else {
		spelling->differs = true;
	}
	spelling->last = letter;
}

void sl_spelling_read(struct sl_spelling *spelling, const char *piece, size_t size)
{
	for (size_t i = 0; i < size && piece[i] && !spelling->differs && CLONE[spelling->beyond];
	     i++)
		read_letter(spelling, piece[i]);
}

bool sl_spelling_agrees(const struct sl_spelling *spelling)
{
	return !spelling->differs && !spelling->depth && !spelling->typed[spelling->matched] &&
	       (!spelling->beyond || !CLONE[spelling->beyond]);
}

bool sl_spells(const char *typed, const char *name)
{
	struct sl_spelling spelling = { .typed = typed };

	sl_spelling_read(&spelling, name, strlen(name));
	return sl_spelling_agrees(&spelling);
}
