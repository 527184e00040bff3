/*
 * Whether a typed name spells a function's. It may leave out any list in brackets that follows a
 * word: template arguments, Go's type arguments, or a tag such as "[abi:cxx11]". It may also leave
 * out a final " [clone .part.0]". Rust's "<shapes::Sq as shapes::Sh>::area" may be typed as
 * "shapes::Sq::area" or "Sq::area". The function's name is read in pieces, as a demangler gives it,
 * so nothing is allocated and nothing can fail.
 */
#ifndef SL_IMAGE_SPELLING_H
#define SL_IMAGE_SPELLING_H

#include <stdbool.h>
#include <stddef.h>

/* Set the first field and leave the rest zero. */
struct sl_spelling {
	const char *typed;
	size_t matched;	 /* Bytes of that. */
	size_t beyond;	 /* Bytes of " [clone " that have followed all of it. */
	size_t depth;	 /* In the list that is being left out. */
	char open, last; /* The bracket of that list, and the last byte that was read. */
	bool in_type;	 /* The "<" before a Rust type has been left out. */
	bool in_module;	 /* So is this part of that type's path. */
	bool differs;
};

void sl_spelling_read(struct sl_spelling *spelling, const char *piece, size_t size);
bool sl_spelling_agrees(const struct sl_spelling *spelling);
/* For a @name that is at hand whole. */
bool sl_spells(const char *typed, const char *name);

#endif
