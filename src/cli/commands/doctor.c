/* sightline doctor */
#include "session/doctor/doctor.h"
#include "base/json.h"
#include "board/process/qemu.h"
#include "cli/commands.h"
#include "cli/options.h"

struct settings {
	const char *board;
	bool fix, json;
};

static const struct cli_option options[] = {
	{ 0, "board", "BOARD", cli_set_text, offsetof(struct settings, board),
	  "host (the default), a built-in board or a .dtb file" },
	{ 0, "fix", NULL, cli_set_flag, offsetof(struct settings, fix),
	  "build a QEMU that loads plugins, if there is none; then check quad" },
	{ 0, "json", NULL, cli_set_flag, offsetof(struct settings, json), "print JSON" },
	{ 0 },
};

static const char *const abilities[SL_ABILITIES] = { "count", "sample", "trace", "spe",
						     "branches" };

/* The path of the QEMU that a virtual board would run, or NULL. */
static const char *find_qemu(const struct sl_kernel_info *info, struct sl_qemu *qemu)
{
	return info->modelled && sl_qemu_find(qemu, NULL) == SL_OK ? qemu->path : NULL;
}

static json_t *checkup_json(const struct sl_checkup *checkup, const struct sl_kernel_info *info)
{
	struct sl_qemu qemu;
	json_t *json = json_pack("{so so}", "source", sl_json_text(info->name), "qemu",
				 sl_json_text_or_null(find_qemu(info, &qemu)));

	for (size_t i = 0; i < SL_ABILITIES; i++) {
		const struct sl_verdict *verdict = &checkup->verdicts[i];
		json_t *findings = json_array();

		SL_VEC_EACH(finding, &verdict->findings)
			sl_json_append(&findings, sl_json_text(*finding));
		sl_json_set(&json, abilities[i],
			    json_pack("{sb so}", "available", verdict->available, "findings",
				      findings));
	}
	return json;
}

static void print_checkup(const struct sl_checkup *checkup, const struct sl_kernel_info *info)
{
	struct sl_qemu qemu;

	fputs(info->modelled ? "On the virtual board " : "On this ", stdout);
	cli_put_text(stdout, info->name);
	puts(":");
	for (size_t i = 0; i < SL_ABILITIES; i++) {
		const struct sl_verdict *verdict = &checkup->verdicts[i];

		printf("  %-8s %s\n", abilities[i],
		       !verdict->available	 ? "no"
		       : verdict->findings.count ? "yes, but"
						 : "yes");
		SL_VEC_EACH(finding, &verdict->findings) {
			fputs("           ", stdout);
			cli_put_text(stdout, *finding);
			putchar('\n');
		}
	}
	if (find_qemu(info, &qemu)) {
		printf("\nPrograms run under QEMU %lu.%lu, ", qemu.major, qemu.minor);
		cli_put_text(stdout, qemu.path);
		putchar('\n');
	}
	if (!info->modelled && !checkup->verdicts[SL_TRACING].available)
		puts("\n'sightline doctor --board quad' checks the virtual board.");
}

static enum sl_status examine(struct sl_kernel *kernel, bool json, bool *healthy,
			      struct sl_error *err)
{
	const struct sl_kernel_info *info = sl_kernel_info(kernel);
	struct sl_checkup checkup = { 0 };
	struct sl_pmus pmus;
	enum sl_status status = sl_pmus_load(&pmus, kernel, err);

	if (status == SL_OK)
		status = sl_checkup_run(&checkup, &pmus, err);
	if (status == SL_OK && json)
		status = sl_json_print(stdout, checkup_json(&checkup, info), err);
	else if (status == SL_OK)
		print_checkup(&checkup, info);
	*healthy = true;
	for (size_t i = 0; i <= SL_TRACING; i++)
		*healthy &= checkup.verdicts[i].available;
	sl_checkup_free(&checkup);
	sl_pmus_free(&pmus);
	return status;
}

static int run(int argc, char **argv)
{
	struct settings settings = { 0 };
	const struct cli_syntax syntax = {
		.usage = "[OPTIONS]",
		.description =
			"Says whether this machine can count, sample and trace, and if not, why.\n"
			"It says the same of SPE and branch records, which do not change the exit status.",
		.groups = (const struct cli_group[]){ { "Options", options, &settings }, { 0 } },
	};
	struct sl_kernel *kernel = NULL;
	struct sl_error err;
	bool healthy = false;
	int status;
	char **operands = cli_parse(&syntax, argc, argv, &status);

	if (!operands)
		return status;
	if (operands[0]) {
		cli_say("doctor takes no operands; did you mean --board %s?", operands[0]);
		return CLI_USAGE;
	}
	if (settings.fix && sl_qemu_provide(&cli_log, &err) != SL_OK)
		return cli_fail(&err, CLI_FAILED);
	if (settings.fix && !settings.board)
		settings.board = "quad";
	if (sl_kernel_new(&(struct sl_kernel_choice){ .board = settings.board, .log = &cli_log },
			  &kernel, &err) != SL_OK ||
	    examine(kernel, settings.json, &healthy, &err) != SL_OK)
		status = cli_fail(&err, CLI_FAILED);
	else
		status = healthy ? CLI_OK : CLI_FAILED;
	sl_kernel_free(kernel);
	return status;
}

const struct cli_command cli_doctor = { "doctor", "check what this machine can do, and why not",
					run };
