/* captured.xml: an APC capture's protocol, its target and the names of its counters. */
#include "capture/apc/reader.h"

#include <libxml/parser.h>

#include "base/dynlib.h"
#include "base/parse.h"
#include "capture/apc/apc.h"
#include "capture/limits.h"

#define MAX_DESCRIPTION (16 * SL_MIB)
#define GENERIC_PREFIX	"PERF_COUNT_"

#define LIBXML_CALLS(X) X(xmlReadMemory) X(xmlFreeDoc) X(xmlDocGetRootElement)
SL_DYNLIB(libxml, LIBXML_CALLS)

static bool is_called(const xmlNode *node, const char *name)
{
	return node && node->type == XML_ELEMENT_NODE &&
	       strcmp((const char *)node->name, name) == 0;
}

/* Borrowed. A value that refers to an entity of the file's own is cut short there. */
static const char *attribute(const xmlNode *node, const char *name)
{
	for (const xmlAttr *each = node->properties; each; each = each->next)
		if (strcmp((const char *)each->name, name) == 0 && each->children &&
		    each->children->type == XML_TEXT_NODE)
			return (const char *)each->children->content;
	return NULL;
}

static uint64_t number(const xmlNode *node, const char *name)
{
	const char *text = attribute(node, name);
	uint64_t value;

	return text && sl_parse_number(text, &value, NULL) == SL_OK ? value : 0;
}

static enum sl_status copy_attribute(char **field, const xmlNode *node, const char *name,
				     struct sl_error *err)
{
	const char *text = attribute(node, name);

	return text ? sl_capture_set_text(field, text, SIZE_MAX, err) : SL_OK;
}

static enum sl_status read_counter(struct sl_apc_reader *reader, const xmlNode *node,
				   struct sl_error *err)
{
	const struct sl_apc_counter counter = { (uint32_t)number(node, "key"),
						number(node, "count"), NULL };
	const char *type = attribute(node, "type");
	struct sl_map_entry *entry = sl_map_insert(&reader->counter_of_key, counter.key);

	if (!entry || !sl_vec_push(&reader->counters, counter))
		return sl_fail_memory(err);
	entry->value = reader->counters.count - 1;
	if (type && strncmp(type, GENERIC_PREFIX, strlen(GENERIC_PREFIX)) == 0)
		return SL_OK;
	return copy_attribute(&sl_vec_last(&reader->counters)->name, node,
			      attribute(node, "name") ? "name" : "type", err);
}

static enum sl_status read_section(struct sl_apc_reader *reader, const xmlNode *section,
				   struct sl_error *err)
{
	struct sl_origin *origin = &reader->capture->origin;

	if (is_called(section, "target")) {
		const char *finished = attribute(section, SL_APC_FINISHED);
		const char *core = attribute(section, SL_APC_CORE);

		if (core)
			SL_TRY(sl_facts_add(&reader->capture->facts,
					    *core ? SL_FACT_CORE : SL_FACT_UNTIMED, core, err));
		reader->losses.cut = finished && strcmp(finished, "0") == 0;
		SL_TRY(copy_attribute(&origin->command, section, SL_APC_COMMAND, err));
		SL_TRY(copy_attribute(&origin->board, section, SL_APC_BOARD, err));
		SL_TRY(copy_attribute(&origin->architecture, section, SL_APC_MACHINE, err));
	} else if (is_called(section, "counters")) {
		for (const xmlNode *node = section->children; node; node = node->next)
			if (is_called(node, "counter"))
				SL_TRY(read_counter(reader, node, err));
	}
	return SL_OK;
}

static enum sl_status read_root(struct sl_apc_reader *reader, const xmlNode *root,
				struct sl_error *err)
{
	const char *path = reader->capture->path;

	if (!is_called(root, "captured"))
		return sl_fail(err, SL_E_FORMAT,
			       "%s/" SL_APC_DESCRIPTION
			       " is damaged; copy or record the capture again",
			       path);
	if (number(root, "version") > 1)
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "%s is an APC capture of version %s; try a newer Sightline", path,
			       attribute(root, "version"));
	reader->protocol = number(root, "protocol");
	if (reader->protocol != SL_APC_BACKTRACES && reader->protocol < SL_APC_FIRST_PERF_PROTOCOL)
		return sl_fail(
			err, SL_E_UNSUPPORTED,
			"%s is in APC protocol %u, which cannot be read; record with protocol %d, or %d to %d",
			path, (unsigned int)reader->protocol, SL_APC_BACKTRACES,
			SL_APC_THREE_CLOCKS, SL_APC_CURRENT);
	SL_TRY(copy_attribute(&reader->capture->origin.recorder, root, "product_tag", err));
	for (const xmlNode *section = root->children; section; section = section->next)
		SL_TRY(read_section(reader, section, err));
	return SL_OK;
}

enum sl_status sl_apc_read_description(struct sl_apc_reader *reader, struct sl_error *err)
{
	xmlDoc *document = NULL;
	enum sl_status status;
	struct sl_file text;
	struct libxml xml;

	SL_TRY(sl_capture_map(reader->capture, SL_APC_DESCRIPTION, &text, err));
	SL_TRY(sl_check_limit(reader->capture->path, text.size, MAX_DESCRIPTION,
			      "bytes in " SL_APC_DESCRIPTION, err));
	/* Version 2.14 changed the name, and nothing that is used here. */
	SL_TRY(libxml_load(&xml, LIBXML_VERSION < 21400 ? "libxml2.so.2" : "libxml2.so.16", err));
	if (text.size)
		document = xml.xmlReadMemory((const char *)text.data, (int)text.size, NULL, NULL,
					     XML_PARSE_NONET | XML_PARSE_NOERROR |
						     XML_PARSE_NOWARNING);
	status = read_root(reader, document ? xml.xmlDocGetRootElement(document) : NULL, err);
	if (document)
		xml.xmlFreeDoc(document);
	return status;
}
