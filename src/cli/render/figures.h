/* Counts, sizes and times in the form that people read. */
#ifndef SL_CLI_RENDER_FIGURES_H
#define SL_CLI_RENDER_FIGURES_H

#include <stddef.h>
#include <stdint.h>

/* Meant to be used in place: printf("%s", cli_count(n).text). */
struct cli_figure {
	char text[32];
};

struct cli_figure cli_count(uint64_t count);	      /* 1,234,567 */
struct cli_figure cli_bytes(uint64_t bytes);	      /* 1.2 MB */
struct cli_figure cli_duration(uint64_t nanoseconds); /* 1.23 ms */
struct cli_figure cli_instant(uint64_t nanoseconds);  /* 1.000234567s, as --time takes it */
struct cli_figure cli_change(uint64_t before, uint64_t after); /* +1,234 */

static inline const char *cli_plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static inline double cli_percent(uint64_t part, uint64_t whole)
{
	return whole ? 100 * (double)part / (double)whole : 0;
}

/* How many of @count rows --top lets through. */
static inline size_t cli_top_rows(uint64_t top, size_t count)
{
	return top && top < count ? top : count;
}

#endif
