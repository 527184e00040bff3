/* The trace assembler: code, packets and the expected path in one file. See tests/traces/README.md.
 */
#include <stdio.h>

#include "arch/coresight.h"
#include "base/file.h"
#include "scene.h"

#define MAX_WORDS 40

enum section {
	IN_NOTHING,
	IN_IMAGE,
	IN_TRACE,
	IN_PATH,
	IN_PACKETS
};

struct assembler {
	struct scene scene;
	struct encoder encoders[MAX_STREAMS], *out;
	struct sl_buffer path, packets;
	enum section section;
	bool labels_known; /* The file is read twice, first for the labels. */

	const char *file;
	unsigned int line;
	char *words[MAX_WORDS + 1];
	size_t word_count;
};

static _Noreturn void refuse(const struct assembler *in, const char *what, const char *word)
{
	die("%s:%u: %s '%s'", in->file, in->line, what, word);
}

static bool is(const char *word, const char *name)
{
	return word && strcmp(word, name) == 0;
}

/* A number, a label or a label+number. */
static uint64_t value_of(const struct assembler *in, const char *word)
{
	size_t length;

	if (!word)
		refuse(in, "a value must follow", in->words[0]);
	if (*word >= '0' && *word <= '9')
		return strtoull(word, NULL, 0);
	length = strcspn(word, "+");
	SL_VEC_EACH(label, &in->scene.labels)
		if (strlen(label->name) == length && strncmp(label->name, word, length) == 0)
			return label->address + strtoull(word + length, NULL, 0);
	if (in->labels_known)
		refuse(in, "no label", word);
	return 0;
}

/* The word that is @name or begins with @name=. */
static const char *option(const struct assembler *in, const char *name)
{
	for (size_t i = 1; i < in->word_count; i++)
		if (strcspn(in->words[i], "=") == strlen(name) &&
		    strncmp(in->words[i], name, strlen(name)) == 0)
			return in->words[i];
	return NULL;
}

static uint32_t setting(const struct assembler *in, const char *name)
{
	const char *word = option(in, name);

	return word ? (uint32_t)value_of(in, word + strlen(name) + 1) : 0;
}

static void add_tracer(struct assembler *in)
{
	enum sl_protocol protocol = is(in->words[1], "ete")   ? SL_PROTOCOL_ETE
				    : is(in->words[1], "stm") ? SL_PROTOCOL_NO_FLOW
							      : SL_PROTOCOL_ETM4;
	struct sl_trace_source *source = scene_add_source(&in->scene, protocol);

	source->idr8 = setting(in, "speculation");
	if (option(in, "return-stack"))
		source->config |= SL_TRCCONFIGR_RS;
	if (option(in, "waits"))
		source->idr2 |= SL_TRCIDR2_WFXMODE;
	if (option(in, "commits-in-cycles"))
		source->idr0 &= ~SL_TRCIDR0_COMMOPT;
}

static void add_image(struct assembler *in)
{
	struct image *image = &in->scene.images[in->scene.image_count];

	if (in->scene.image_count++ == MAX_IMAGES || in->word_count < 3)
		refuse(in, "cannot add this", "image");
	snprintf(image->name, sizeof(image->name), "%s", in->words[1]);
	image->address = value_of(in, in->words[2]);
	image->process = setting(in, "process");
	image->since = setting(in, "since");
	image->missing = option(in, "missing");
	in->section = IN_IMAGE;
}

/* An instruction's registers are all X0; a direct branch has an offset field. */
static const struct mnemonic {
	const char *name;
	uint32_t opcode;
	uint8_t low, width;
} mnemonics[] = {
	{ "nop", 0xd503201f, 0, 0 },	 { "b", 0x14000000, 0, 26 },
	{ "bl", 0x94000000, 0, 26 },	 { "b.ne", 0x54000001, 5, 19 },
	{ "bc.ne", 0x54000011, 5, 19 },	 { "cbz", 0xb4000000, 5, 19 },
	{ "tbnz", 0x37000000, 5, 14 },	 { "cbgt", 0xf4000000, 5, 9 },
	{ "cbbeq", 0x74c08000, 5, 9 },	 { "br", 0xd61f0000, 0, 0 },
	{ "blr", 0xd63f0000, 0, 0 },	 { "ret", 0xd65f03c0, 0, 0 },
	{ "braa", 0xd71f0800, 0, 0 },	 { "blraa", 0xd73f0800, 0, 0 },
	{ "retaa", 0xd65f0bff, 0, 0 },	 { "retaasppc", 0x5500001f, 0, 0 },
	{ "eret", 0xd69f03e0, 0, 0 },	 { "eretaa", 0xd69f0bff, 0, 0 },
	{ "isb", 0xd5033fdf, 0, 0 },	 { "dsb", 0xd5033f9f, 0, 0 },
	{ "svc", 0xd4000001, 0, 0 },	 { "wfi", 0xd503207f, 0, 0 },
	{ "wfet", 0xd5031000, 0, 0 },	 { "tstart", 0xd5233060, 0, 0 },
	{ "paciasp", 0xd503233f, 0, 0 },
};

static void add_instruction(struct assembler *in, struct image *image, char **words)
{
	const struct mnemonic *form = mnemonics;
	uint64_t here = image->address + image->code.size, field = 0, repeat = 1;

	if (is(words[0], ".word")) {
		sl_buffer_add32(&image->code, (uint32_t)value_of(in, words[1]));
		return;
	}
	while (!is(words[0], form->name))
		if (++form == mnemonics + SL_COUNT(mnemonics))
			refuse(in, "no instruction", words[0]);
	if (form->width)
		field = (value_of(in, words[1]) - here) / 4 & (SL_BIT(form->width) - 1);
	else if (is(words[1], "times"))
		repeat = value_of(in, words[2]);
	while (repeat--)
		sl_buffer_add32(&image->code, form->opcode | (uint32_t)field << form->low);
}

static void add_code(struct assembler *in)
{
	struct image *image = &in->scene.images[in->scene.image_count - 1];
	struct label label = { .image = image, .address = image->address + image->code.size };
	char **words = in->words;

	if (*words && strchr(*words, ':')) {
		snprintf(label.name, sizeof(label.name), "%.*s", (int)strlen(*words) - 1, *words);
		if (!in->labels_known && !sl_vec_push(&in->scene.labels, label))
			die("out of memory");
		words++;
	}
	if (*words)
		add_instruction(in, image, words);
}

static struct context context_of(struct assembler *in)
{
	in->scene.has_32_bit_code |= option(in, "aarch32") != NULL;
	return (struct context){ .level = (uint8_t)setting(in, "el"),
				 .narrow = option(in, "aarch32"),
				 .has_id = option(in, "id"),
				 .has_vmid = option(in, "vmid"),
				 .id = setting(in, "id"),
				 .vmid = setting(in, "vmid") };
}

static void add_address(struct assembler *in)
{
	struct context context = context_of(in);

	if (option(in, "el"))
		put_address_with_context(in->out, value_of(in, in->words[1]), &context);
	else
		put_address(in->out, AS_TARGET, value_of(in, in->words[1]));
}

static void add_context(struct assembler *in)
{
	struct context context = context_of(in);

	put_context(in->out, &context);
}

static void add_sync(struct assembler *in)
{
	put_sync(in->out, setting(in, "depth"), setting(in, "threshold"));
}

static void add_atoms(struct assembler *in)
{
	for (size_t i = 1; i < in->word_count; i++)
		put_atoms(in->out, in->words[i]);
}

static void add_exception(struct assembler *in)
{
	put_exception(in->out, (uint32_t)value_of(in, in->words[1]), option(in, "at-target"));
	put_address(in->out, AS_TARGET, value_of(in, in->words[2]));
}

static void add_timestamp(struct assembler *in)
{
	put_timestamp(in->out, value_of(in, in->words[1]));
}

static void add_q(struct assembler *in)
{
	put_address(in->out, AS_Q, value_of(in, in->words[2]));
	put_var(in->out, value_of(in, in->words[1]));
}

static void add_source(struct assembler *in)
{
	put_address(in->out, AS_SOURCE, value_of(in, in->words[1]));
}

static void add_bytes(struct assembler *in)
{
	for (size_t i = 1; i < in->word_count; i++)
		put_byte(in->out, strtoul(in->words[i], NULL, 16));
}

static void add_frame_bytes(struct assembler *in)
{
	in->scene.needs_frames = true;
	for (size_t i = 1; i < in->word_count; i++)
		sl_buffer_add(scene_flush(&in->scene),
			      &(uint8_t){ (uint8_t)strtoul(in->words[i], NULL, 16) }, 1);
}

static void add_barrier(struct assembler *in)
{
	in->scene.needs_frames = true;
	for (size_t i = 0; i < SL_FRAME_SIZE / sizeof(uint32_t); i++)
		sl_buffer_add32(scene_flush(&in->scene), SL_FRAME_SYNC);
}

static void add_fragment(struct assembler *in)
{
	scene_start_fragment(&in->scene, option(in, "after-loss"));
}

static void choose_stream(struct assembler *in)
{
	in->out = &in->encoders[value_of(in, in->words[1]) % MAX_STREAMS];
}

/* Either a function, or fixed bytes and then perhaps the line's value as a var. */
static const struct directive {
	const char *name;
	void (*add)(struct assembler *in);
	uint8_t size, bytes[2];
} directives[] = {
	{ "sync", .add = add_sync },
	{ "address", .add = add_address },
	{ "context", .add = add_context },
	{ "atoms", .add = add_atoms },
	{ "exception", .add = add_exception },
	{ "timestamp", .add = add_timestamp },
	{ "q", .add = add_q },
	{ "source", .add = add_source },
	{ "bytes", .add = add_bytes },
	{ "frame-bytes", .add = add_frame_bytes },
	{ "barrier", .add = add_barrier },
	{ "fragment", .add = add_fragment },
	{ "stream", .add = choose_stream },
	{ "trace-on", NULL, 1, { 0x04 } },
	{ "exception-return", NULL, 1, { 0x07 } },
	{ "transaction-start", NULL, 1, { 0x0a } },
	{ "transaction-commit", NULL, 1, { 0x0b } },
	{ "commit", NULL, 1, { 0x2d } },
	{ "cancel", NULL, 1, { 0x2e } },
	{ "mispredict", NULL, 1, { 0x30 } },
	{ "discard", NULL, 2, { 0x00, 0x03 } },
	{ "overflow", NULL, 2, { 0x00, 0x05 } },
};

static void add_packet(struct assembler *in)
{
	const struct directive *directive = directives;

	while (!is(in->words[0], directive->name))
		if (++directive == directives + SL_COUNT(directives))
			refuse(in, "no packet", in->words[0]);
	if (directive->add) {
		directive->add(in);
		return;
	}
	for (size_t i = 0; i < directive->size; i++)
		put_byte(in->out, directive->bytes[i]);
	if (in->words[1])
		put_var(in->out, value_of(in, in->words[1]));
}

static void add_expected(const struct assembler *in, struct sl_buffer *text)
{
	for (size_t i = 0; i < in->word_count; i++)
		sl_buffer_printf(text, "%s%c", in->words[i], in->words[i + 1] ? ' ' : '\n');
}

static void assemble_line(struct assembler *in)
{
	const char *first = in->words[0];

	if (is(first, "tracer"))
		add_tracer(in);
	else if (is(first, "image"))
		add_image(in);
	else if (is(first, "trace"))
		in->section = IN_TRACE;
	else if (is(first, "expect"))
		in->section = option(in, "packets") ? IN_PACKETS : IN_PATH;
	else if (in->section == IN_IMAGE)
		add_code(in);
	else if (in->section == IN_TRACE)
		add_packet(in);
	else if (in->section == IN_NOTHING)
		refuse(in, "no section", first);
	else
		add_expected(in, in->section == IN_PATH ? &in->path : &in->packets);
}

static void split(struct assembler *in, char *line)
{
	char *rest = NULL;

	line[strcspn(line, "#")] = '\0';
	memset(in->words, 0, sizeof(in->words));
	for (in->word_count = 0; (in->words[in->word_count] = strtok_r(line, " \t", &rest));
	     line = NULL)
		if (++in->word_count == MAX_WORDS)
			refuse(in, "too many words after", in->words[0]);
}

static void assemble(struct assembler *in)
{
	struct sl_buffer text = { 0 };
	struct sl_error err;

	if (sl_file_read(in->file, &text, &err) != SL_OK)
		die("%s", err.message);
	for (size_t i = 0; i < MAX_STREAMS; i++)
		in->encoders[i] = (struct encoder){ .scene = &in->scene, .stream = i };
	in->out = in->encoders;
	scene_start_fragment(&in->scene, false);
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
		in->line++;
		split(in, line);
		if (in->word_count)
			assemble_line(in);
	}
	scene_flush(&in->scene);
	sl_buffer_free(&text);
}

static void release(struct assembler *in)
{
	scene_free(&in->scene);
	sl_buffer_free(&in->path);
	sl_buffer_free(&in->packets);
}

static void expect(const char *file, const struct sl_buffer *wanted, struct outcome got)
{
	for (size_t i = 1; i < MAX_STREAMS; i++)
		if (got.text[i].size)
			sl_buffer_printf(got.text, "stream %zu\n%s", i, got.text[i].data);
	if (strcmp(sl_buffer_text(wanted), sl_buffer_text(got.text)) != 0)
		die("%s expects:\n%s\nbut the decoder gives:\n%s", file, sl_buffer_text(wanted),
		    sl_buffer_text(got.text));
	outcome_free(&got);
}

void check_trace_file(const char *path)
{
	struct assembler in = { .file = path };
	__typeof__(in.scene.labels) labels;

	assemble(&in);
	labels = in.scene.labels;
	in.scene.labels.items = NULL;
	release(&in);
	in = (struct assembler){ .file = path, .labels_known = true, .scene.labels = labels };
	assemble(&in);
	if (!in.path.size && !in.packets.size)
		die("%s expects nothing", path);
	if (in.path.size)
		expect(path, &in.path, decode_every_way(&in.scene, 0));
	if (in.packets.size)
		expect(path, &in.packets, list_packets(&in.scene));
	release(&in);
}
