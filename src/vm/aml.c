#include "vm/aml.h"

#include <string.h>

#define OP_NAME	     "\x08"
#define OP_NUMBER    "\x0c"
#define OP_TEXT	     "\x0d"
#define OP_SCOPE     "\x10"
#define OP_BUFFER    "\x11"
#define OP_PACKAGE   "\x12"
#define OP_DEVICE    "\x5b\x82"
#define OP_TWO_NAMES "\x2e"

#define LENGTH_SIZE 3U /* Every length takes this form, which holds up to 1 MiB. */

static size_t begin(struct sl_buffer *aml, const char *op)
{
	sl_buffer_printf(aml, "%s", op);
	sl_buffer_add(aml, NULL, LENGTH_SIZE);
	return aml->size - LENGTH_SIZE;
}

void sl_aml_end(struct sl_buffer *aml, size_t start)
{
	const size_t length = aml->size - start;
	const uint8_t bytes[LENGTH_SIZE] = { (uint8_t)((LENGTH_SIZE - 1) << 6 | (length & 15)),
					     (uint8_t)(length >> 4), (uint8_t)(length >> 12) };

	if (!aml->failed)
		memcpy(aml->data + start, bytes, sizeof(bytes));
}

size_t sl_aml_scope(struct sl_buffer *aml, const char *name)
{
	const size_t start = begin(aml, OP_SCOPE);

	sl_buffer_printf(aml, "%s", name);
	return start;
}

size_t sl_aml_package(struct sl_buffer *aml, size_t count)
{
	const size_t start = begin(aml, OP_PACKAGE);

	sl_buffer_add(aml, &(uint8_t){ (uint8_t)count }, 1);
	return start;
}

size_t sl_aml_device(struct sl_buffer *aml, char letter, size_t number, const char *id)
{
	const size_t start = begin(aml, OP_DEVICE);

	sl_buffer_printf(aml, "%c%03zX", letter, number);
	sl_aml_name(aml, "_HID");
	sl_aml_text(aml, id);
	sl_aml_name(aml, "_UID");
	sl_aml_number(aml, (uint32_t)number);
	return start;
}

void sl_aml_name(struct sl_buffer *aml, const char *name)
{
	sl_buffer_printf(aml, OP_NAME "%s", name);
}

void sl_aml_number(struct sl_buffer *aml, uint32_t value)
{
	sl_buffer_printf(aml, OP_NUMBER);
	sl_buffer_add32(aml, value);
}

void sl_aml_text(struct sl_buffer *aml, const char *text)
{
	sl_buffer_printf(aml, OP_TEXT);
	sl_buffer_add(aml, text, strlen(text) + 1);
}

void sl_aml_reference(struct sl_buffer *aml, char letter, size_t number)
{
	sl_buffer_printf(aml, "\\" OP_TWO_NAMES "_SB_%c%03zX", letter, number);
}

static void add_bytes(struct sl_buffer *aml, const void *bytes, size_t size)
{
	const size_t start = begin(aml, OP_BUFFER);

	sl_aml_number(aml, (uint32_t)size);
	sl_buffer_add(aml, bytes, size);
	sl_aml_end(aml, start);
}

void sl_aml_uuid(struct sl_buffer *aml, const char uuid[SL_AML_UUID_SIZE])
{
	add_bytes(aml, uuid, SL_AML_UUID_SIZE);
}

/* Each begins with its type and its length. */
static void add_resource(struct sl_buffer *list, const struct sl_aml_resource *resource)
{
	/* Then: which space, that the range is fixed, and that it is writable or whole. */
	static const uint8_t ranges[][6] = {
		[SL_AML_REGISTERS] = { 0x8a, 43, 0, 0, 0x0d, 1 },
		[SL_AML_MEMORY_RANGE] = { 0x8a, 43, 0, 0, 0x0c, 1 },
		[SL_AML_PORT_RANGE] = { 0x8a, 43, 0, 1, 0x0c, 3 },
		[SL_AML_BUS_RANGE] = { 0x8a, 43, 0, 2, 0x0c, 0 },
	};
	/* Then: that it is level-triggered and active high, and that there is one. */
	static const uint8_t interrupt[] = { 0x89, 6, 0, 1, 1 };

	if (resource->kind == SL_AML_INTERRUPT) {
		sl_buffer_add(list, interrupt, sizeof(interrupt));
		sl_buffer_add32(list, (uint32_t)resource->start);
		return;
	}
	sl_buffer_add(list, ranges[resource->kind], sizeof(*ranges));
	sl_buffer_add64(list, 0);
	sl_buffer_add64(list, resource->start);
	sl_buffer_add64(list, resource->start + resource->size - 1);
	sl_buffer_add64(list, resource->offset);
	sl_buffer_add64(list, resource->size);
}

void sl_aml_resources(struct sl_buffer *aml, const struct sl_aml_resource *resources, size_t count)
{
	static const uint8_t end[] = { 0x79, 0 };
	struct sl_buffer list = { 0 };

	for (size_t i = 0; i < count; i++)
		add_resource(&list, &resources[i]);
	sl_buffer_add(&list, end, sizeof(end));
	sl_aml_name(aml, "_CRS");
	add_bytes(aml, list.data, list.size);
	aml->failed |= list.failed;
	sl_buffer_free(&list);
}
