#include "base/json.h"
#include "base/output.h"
#include "capture/capture.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/render/graph.h"

struct command {
	const char *board, *core, *output;
	bool json, svg;

	const char *source, *cores; /* The latter is NULL on the host. */
	struct sl_wiring wiring;
	struct cli_graph graph;
};

static const struct cli_option options[] = {
	{ 0, "board", "BOARD", cli_set_text, offsetof(struct command, board),
	  "host (the default), a built-in board or a .dtb file" },
	CLI_CORE_OPTION(offsetof(struct command, core)),
	CLI_JSON_OPTION(offsetof(struct command, json)),
	{ 0, "svg", NULL, cli_set_flag, offsetof(struct command, svg), "print a picture, as SVG" },
	{ 'o', "output", "FILE", cli_set_text, offsetof(struct command, output),
	  "write there (default: stdout)" },
	{ 0 },
};

/* A CPU's default path, or why it has none. */
struct choice {
	int sink;
	struct sl_path path;
	struct sl_error why;
};

static struct choice choice_of(const struct sl_topology *topology, int cpu)
{
	struct choice choice = { .sink = SL_NO_DEVICE };

	if (sl_topology_default_path(topology, cpu, &choice.path, &choice.why) == SL_OK)
		choice.sink = sl_path_sink(&choice.path);
	return choice;
}

/* Text */

static void print_choice(const struct sl_topology *topology, int first, int last, FILE *stream)
{
	const struct choice choice = choice_of(topology, first);
	char cpus[32];

	snprintf(cpus, sizeof(cpus), first == last ? "%d" : "%d-%d", first, last);
	if (choice.sink == SL_NO_DEVICE)
		fprintf(stream, "  %-8s none: %s\n", cpus, choice.why.message);
	else
		fprintf(stream, "  %-8s %s (%s)\n", cpus, topology->devices.items[choice.sink].name,
			cli_describe_device(&topology->devices.items[choice.sink]).text);
}

static bool choose_alike(const struct sl_topology *topology, int cpu, int other)
{
	const struct choice one = choice_of(topology, cpu), two = choice_of(topology, other);

	return one.sink == two.sink && !strcmp(one.why.message, two.why.message);
}

static void print_default_sinks(const struct sl_wiring *wiring, FILE *stream)
{
	int first = -1;

	fprintf(stream, "  %-8s Default sink\n", "CPU");
	SL_CPUSET_EACH(cpu, &wiring->cpus) {
		if (first < 0)
			first = cpu;
		if (sl_cpuset_has(&wiring->cpus, cpu + 1) &&
		    choose_alike(wiring->topology, cpu, cpu + 1))
			continue;
		print_choice(wiring->topology, first, cpu, stream);
		first = -1;
	}
}

static enum sl_status write_text(const struct command *command, FILE *stream, struct sl_error *err)
{
	cli_put_text(stream, command->source);
	fputs(command->wiring.model[0] ? ": " : "", stream);
	cli_put_text(stream, command->wiring.model);
	if (command->cores) {
		fputs("; cores: ", stream);
		cli_put_text(stream, command->cores);
	}
	fputs("\n\n", stream);
	SL_TRY(cli_graph_draw(&command->graph, stream, err));
	fputs(command->graph.rows ? "\n" : "", stream);
	print_default_sinks(&command->wiring, stream);
	SL_VEC_EACH(device, &command->wiring.topology->devices)
		if (device->cannot_pause)
			fprintf(stream, "\n  %s cannot pause.\n", device->name);
	return SL_OK;
}

/* JSON */

static json_t *name_json(const struct sl_topology *topology, int device)
{
	if (device == SL_NO_DEVICE)
		return json_null();
	return sl_json_text(topology->devices.items[device].name);
}

static json_t *cpu_json(const struct sl_topology *topology, int cpu)
{
	const struct choice choice = choice_of(topology, cpu);
	json_t *path = json_array(), *json;

	for (unsigned int i = 0; choice.sink != SL_NO_DEVICE && i < choice.path.length; i++)
		sl_json_append(&path, name_json(topology, choice.path.steps[i].device));
	json = json_pack("{si so so so}", "cpu", cpu, "tracer",
			 name_json(topology, sl_topology_tracer(topology, cpu)), "default_sink",
			 name_json(topology, choice.sink), "path", path);
	if (choice.sink == SL_NO_DEVICE)
		sl_json_set(&json, "reason", sl_json_text(choice.why.message));
	return json;
}

static json_t *device_json(const struct sl_topology *topology, const struct sl_device *device)
{
	json_t *outputs = json_array(), *json;

	SL_VEC_EACH(output, &device->outputs)
		sl_json_append(&outputs, json_pack("{sI so sI}", "port", (json_int_t)output->port,
						   "to", name_json(topology, output->to), "to_port",
						   (json_int_t)output->to_port));
	json = json_pack("{so ss so}", "name", sl_json_text(device->name), "kind",
			 device->kind->prefix, "outputs", outputs);
	if (device->cpu >= 0)
		sl_json_set(&json, "cpu", json_integer(device->cpu));
	if (device->base)
		sl_json_set(&json, "address", sl_json_address(device->base));
	if (device->buffer_size)
		sl_json_set(&json, "ram_size", json_integer(device->buffer_size));
	return json;
}

static enum sl_status write_json(const struct command *command, FILE *stream, struct sl_error *err)
{
	const struct sl_topology *topology = command->wiring.topology;
	json_t *cpus = json_array(), *devices = json_array(), *problems = json_array();

	SL_CPUSET_EACH(cpu, &command->wiring.cpus)
		sl_json_append(&cpus, cpu_json(topology, cpu));
	SL_VEC_EACH(device, &topology->devices)
		sl_json_append(&devices, device_json(topology, device));
	SL_VEC_EACH(problem, &topology->problems)
		sl_json_append(&problems, sl_json_text(*problem));
	return sl_json_print(stream,
			     json_pack("{so so so so so so}", "source",
				       sl_json_text(command->source), "core",
				       sl_json_text_or_null(command->cores), "model",
				       sl_json_text(command->wiring.model), "cpus", cpus, "devices",
				       devices, "problems", problems),
			     err);
}

/* The command */

static enum sl_status write_as_asked(const struct command *command, struct sl_error *err)
{
	enum sl_status status = SL_OK;
	struct sl_output out;

	SL_TRY(sl_capture_spare(command->output, "-o", NULL, err));
	SL_TRY(sl_output_open(&out, command->output, 0666, err));
	if (command->svg)
		cli_graph_write_svg(&command->graph, &command->wiring, out.stream);
	else
		status = (command->json ? write_json : write_text)(command, out.stream, err);
	if (status == SL_OK)
		status = sl_output_commit(&out, err);
	sl_output_discard(&out);
	return status;
}

static enum sl_status show(struct command *command, struct sl_kernel *kernel, struct sl_error *err)
{
	command->source = sl_kernel_info(kernel)->name;
	command->cores = sl_kernel_info(kernel)->core;
	SL_TRY(sl_kernel_wiring(kernel, &command->wiring, err));
	if (!command->wiring.topology->devices.count && !sl_kernel_info(kernel)->modelled)
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"this host shows no CoreSight devices; ask 'sightline doctor' why, or try --board quad");
	SL_TRY(cli_graph_lay_out(&command->graph, &command->wiring, err));
	SL_TRY(write_as_asked(command, err));
	SL_VEC_EACH(problem, &command->wiring.topology->problems)
		cli_say("%s", *problem);
	return SL_OK;
}

static int run(int argc, char **argv)
{
	struct command command = { .output = "-" };
	const struct cli_syntax syntax = {
		.usage = "[OPTIONS]",
		.description = "Draws a board's trace devices, and gives each CPU's default sink.",
		.groups = (const struct cli_group[]){ { "Options", options, &command }, { 0 } },
	};
	struct sl_kernel *kernel = NULL;
	struct sl_error err;
	int status;
	char **operands = cli_parse(&syntax, argc, argv, &status);

	if (!operands)
		return status;
	if (operands[0] || (command.json && command.svg)) {
		cli_say(operands[0]
				? "topology takes no operands; give a board with --board, a file with -o"
				: "--json and --svg exclude each other; choose one");
		return CLI_USAGE;
	}
	status = CLI_OK;
	if (sl_kernel_new(&(struct sl_kernel_choice){ .board = command.board,
						      .core = command.core,
						      .log = &cli_log },
			  &kernel, &err) != SL_OK ||
	    show(&command, kernel, &err) != SL_OK)
		status = cli_fail(&err, CLI_FAILED);
	cli_graph_free(&command.graph);
	sl_wiring_free(&command.wiring);
	sl_kernel_free(kernel);
	return status;
}

const struct cli_command cli_topology = { "topology", "draw a board's trace devices", run };
