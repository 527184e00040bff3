/*
 * All of libsightline. Each header can also be included alone, and these rules hold for them all.
 *
 * Errors. See error.h. The library never prints, exits or aborts.
 *
 * Ownership. A handle comes from _new(), _open() or _start(), which leave *handle untouched if they
 * fail, and goes back to _free() or _close(). Arguments are borrowed for the call, and must not be
 * NULL, unless their comment says otherwise.
 *
 * Threads. Use a handle from one thread at a time, and as many handles at once as you like. A
 * callback must return, not throw or longjmp(), and must not use the handle that called it.
 *
 * Growth. A program works with the library that it was built against, and with any later one.
 *  - A struct that you allocate comes with its size: as its first field, or for an array, beside
 *    it. Fields that it lacks read as 0, which is always the default. Fields that the library lacks
 *    must be 0, or the call fails with SL_E_UNSUPPORTED.
 *  - A struct that the library points you to may gain fields at its end, unless it is an element of
 *    an array or marked as fixed.
 *  - An enumeration may gain values, unless it is marked as fixed. Ignore those you do not know.
 */
#ifndef SIGHTLINE_SIGHTLINE_H
#define SIGHTLINE_SIGHTLINE_H

#include <sightline/count.h>
#include <sightline/decode.h>
#include <sightline/error.h>
#include <sightline/packet.h>
#include <sightline/read.h>
#include <sightline/trace.h>
#include <sightline/version.h>

#endif
