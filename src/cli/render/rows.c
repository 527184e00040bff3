#include "cli/render/rows.h"

void cli_mark_inlined(void)
{
	printf(" %s" SL_INLINED "%s", cli_paint(CLI_DIM), cli_paint(CLI_PLAIN));
}

void cli_put_name(const struct sl_function *function)
{
	cli_put_text(stdout, function->title);
	if (function->inlined)
		cli_mark_inlined();
}

void cli_put_function(const struct sl_function *function)
{
	cli_put_name(function);
	if (!function->image)
		return;
	printf("  %s(", cli_paint(CLI_DIM));
	cli_put_text(stdout, function->image->name);
	printf(")%s", cli_paint(CLI_PLAIN));
}

void cli_put_frame(const struct sl_function *function)
{
	if (sl_function_linkage_name(function))
		cli_put_name(function);
	else
		cli_put_function(function);
}

void cli_put_rest(uint64_t top, size_t count)
{
	if (cli_top_rows(top, count) < count)
		printf("%s more; --top 0 shows all\n", cli_count(count - top).text);
}

void cli_start_table(const char *event)
{
	putchar('\n');
	if (!event)
		return;
	fputs("Shares of ", stdout);
	cli_put_text(stdout, event);
	puts(":");
}
