/* Writes AML, the byte code in which ACPI describes devices. Only names and constants are needed.
 */
#ifndef SL_VM_AML_H
#define SL_VM_AML_H

#include "base/buffer.h"

#define SL_AML_UUID_SIZE 16

/* Each of these returns what sl_aml_end() takes, once the contents have been written. */
size_t sl_aml_scope(struct sl_buffer *aml, const char *name);
size_t sl_aml_package(struct sl_buffer *aml, size_t count);
/* Its name is @letter and @number, which with @id is also what tells it from others. */
size_t sl_aml_device(struct sl_buffer *aml, char letter, size_t number, const char *id);
void sl_aml_end(struct sl_buffer *aml, size_t start);

/* Gives the next value a name, of four characters. */
void sl_aml_name(struct sl_buffer *aml, const char *name);

/* Values. */
void sl_aml_number(struct sl_buffer *aml, uint32_t value);
void sl_aml_text(struct sl_buffer *aml, const char *text);
void sl_aml_uuid(struct sl_buffer *aml, const char uuid[SL_AML_UUID_SIZE]);
/* Refers to a device that is directly on the system bus. */
void sl_aml_reference(struct sl_buffer *aml, char letter, size_t number);

struct sl_aml_resource {
	enum {
		SL_AML_REGISTERS,
		SL_AML_INTERRUPT,
		/* What a bridge passes on to the devices behind it. */
		SL_AML_MEMORY_RANGE,
		SL_AML_PORT_RANGE,
		SL_AML_BUS_RANGE,
	} kind;
	uint64_t start, size;
	uint64_t offset; /* From a range's own addresses to the CPUs'. */
};

/* A device's _CRS. */
void sl_aml_resources(struct sl_buffer *aml, const struct sl_aml_resource *resources, size_t count);

#endif
