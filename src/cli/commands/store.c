/* sightline store */
#include "image/store/store.h"
#include "base/json.h"
#include "base/parse.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "image/store/inventory.h"

struct settings {
	const char *prune;
	bool json;
};

static const struct cli_option options[] = {
	{ 0, "prune", "SIZE", cli_set_text, offsetof(struct settings, prune),
	  "remove the longest unused files until SIZE is left; 0 removes all" },
	CLI_JSON_OPTION(offsetof(struct settings, json)),
	{ 0 },
};

static json_t *files_json(const sl_stored_files *files)
{
	json_t *json = json_array();

	SL_VEC_EACH(file, files)
		sl_json_append(&json, json_pack("{ss so so so}", "digest",
						sl_build_id_hex(&file->digest).text, "name",
						sl_json_text(file->name), "bytes",
						sl_json_number(file->size), "used",
						sl_json_number((uint64_t)file->used.tv_sec)));
	return json;
}

static json_t *store_json(const struct sl_store *store, const sl_stored_files *files,
			  const sl_stored_files *removed)
{
	return json_pack("{so so so so so}", "folder", sl_json_text(store->folder), "limit",
			 sl_json_number(store->limit), "bytes",
			 sl_json_number(sl_stored_files_size(files)), "files", files_json(files),
			 "removed", files_json(removed));
}

static void print_files(const sl_stored_files *files)
{
	if (files->count)
		cli_heading("%-16s %10s  %-12s  %s", "Last used", "Size", "Digest", "Copied from");
	SL_VEC_EACH(file, files) {
		char used[32] = "";
		struct tm time;

		if (localtime_r(&file->used.tv_sec, &time))
			strftime(used, sizeof(used), "%Y-%m-%d %H:%M", &time);
		printf("%-16s %10s  %.12s  ", used, cli_bytes(file->size).text,
		       sl_build_id_hex(&file->digest).text);
		cli_put_text(stdout, file->name);
		putchar('\n');
	}
}

static void print_store(const struct sl_store *store, const sl_stored_files *files,
			const sl_stored_files *removed)
{
	print_files(removed ? removed : files);
	if (removed)
		printf("Removed %zu file%s, of %s.\n", removed->count, cli_plural(removed->count),
		       cli_bytes(sl_stored_files_size(removed)).text);
	cli_put_text(stdout, store->folder);
	printf(" holds %zu file%s, of %s. Its limit is %s.\n", files->count,
	       cli_plural(files->count), cli_bytes(sl_stored_files_size(files)).text,
	       cli_bytes(store->limit).text);
}

static enum sl_status show(const struct settings *settings, sl_stored_files *files,
			   sl_stored_files *removed, struct sl_error *err)
{
	struct sl_store store;
	uint64_t size = 0;

	if (settings->prune)
		SL_TRY(sl_parse_size(settings->prune, &size, err));
	SL_TRY(sl_store_open(&store, NULL, err));
	SL_TRY(sl_store_folder(store.folder, err));
	if (settings->prune)
		SL_TRY(sl_store_prune(store.folder, size, NULL, removed, err));
	SL_TRY(sl_store_list(store.folder, files, err));
	if (settings->json)
		return sl_json_print(stdout, store_json(&store, files, removed), err);
	print_store(&store, files, settings->prune ? removed : NULL);
	return SL_OK;
}

static int run(int argc, char **argv)
{
	struct settings settings = { 0 };
	const struct cli_syntax syntax = {
		.usage = "[OPTIONS]",
		.description =
			"Lists the copies of programs and debug files that trace and record have kept.",
		.groups = (const struct cli_group[]){ { "Options", options, &settings }, { 0 } },
	};
	sl_stored_files files = { 0 }, removed = { 0 };
	struct sl_error err;
	int status;
	char **operands = cli_parse(&syntax, argc, argv, &status);

	if (!operands)
		return status;
	if (operands[0]) {
		cli_say("store takes no operands; it lists by itself, and prunes with --prune SIZE");
		return CLI_USAGE;
	}
	status = show(&settings, &files, &removed, &err) == SL_OK
			 ? CLI_OK
			 : cli_fail(&err, err.status == SL_E_INVALID ? CLI_USAGE : CLI_FAILED);
	sl_stored_files_free(&files);
	sl_stored_files_free(&removed);
	return status;
}

const struct cli_command cli_store = { "store", "list or prune the kept copies of what ran", run };
