#include "vm/firmware.h"

#include <libfdt.h>

#include "arch/spe_unit.h"
#include "vm/dsdt.h"

/* QEMU's "virt" machine. */
#define GIC_DISTRIBUTOR		0x8000000U
#define GIC_REDISTRIBUTORS	0x80a0000U
#define GIC_REDISTRIBUTORS_SIZE 0xf60000U
#define CPUS_IN_CLUSTER		16

#define MAKER "SIGHTL"

/* ACPI's tables are bytes at odd offsets, and most are 0. So each is a list of those that are not.
 */
struct field {
	uint16_t offset, size;
	uint64_t value;
};

#define ADD_FIELDS(image, size, ...)                                   \
	add_fields(image, size, (const struct field[]){ __VA_ARGS__ }, \
		   SL_COUNT(((const struct field[]){ __VA_ARGS__ })))

static void add_fields(struct sl_buffer *image, size_t size, const struct field *fields,
		       size_t count)
{
	const size_t start = image->size;

	sl_buffer_add(image, NULL, size);
	for (size_t i = 0; i < count && !image->failed; i++)
		memcpy(image->data + start + fields[i].offset, &fields[i].value, fields[i].size);
}

/* ACPI. Offsets in a table's body are given as in the standard, from the start of its header. */

struct header {
	char signature[4];
	uint32_t length;
	uint8_t revision, checksum;
	char maker[6], model[8];
	uint32_t unused[3];
};

#define BODY(offset) ((offset) - sizeof(struct header))

static uint8_t checksum(const void *bytes, size_t size)
{
	uint8_t sum = 0;

	for (size_t i = 0; i < size; i++)
		sum -= ((const uint8_t *)bytes)[i];
	return sum;
}

/* Takes @body over, and returns the table's address. */
static uint64_t add_table(struct sl_buffer *image, const char *signature, uint8_t revision,
			  struct sl_buffer *body)
{
	struct header header = { .length = (uint32_t)(sizeof(header) + body->size),
				 .revision = revision };

	memcpy(header.signature, signature, sizeof(header.signature));
	memcpy(header.maker, MAKER, sizeof(header.maker));
	header.checksum = checksum(&header, sizeof(header)) + checksum(body->data, body->size);
	sl_buffer_align(image, sizeof(uint64_t));
	sl_buffer_add(image, &header, sizeof(header));
	sl_buffer_add(image, body->data, body->size);
	image->failed |= body->failed;
	sl_buffer_free(body);
	return SL_VM_FIRMWARE + image->size - header.length;
}

static uint64_t add_fixed_table(struct sl_buffer *image, const struct sl_platform *platform)
{
	struct sl_buffer body = { 0 }, aml = { 0 };

	sl_vm_add_dsdt(&aml, platform);
	ADD_FIELDS(&body, BODY(276), { BODY(112), 4, SL_BIT(20) }, /* No fixed hardware. */
		   { BODY(129), 2, 3 },				   /* PSCI, by HVC. */
		   { BODY(140), 8, add_table(image, "DSDT", 2, &aml) });
	return add_table(image, "FACP", 6, &body);
}

static void add_cpu(struct sl_buffer *body, const struct sl_platform *platform, uint32_t cpu)
{
	const int trbe = sl_topology_own_sink(&platform->trace, (int)cpu);

	ADD_FIELDS(body, 82, { 0, 1, 0x0b }, { 1, 1, 82 }, /* A CPU's interface to the GIC. */
		   { 8, 4, cpu }, { 12, 4, 1 },		   /* Its UID. It is enabled. */
		   { 20, 4, SL_VM_PMU_LINE },
		   { 68, 8, cpu / CPUS_IN_CLUSTER << 8 | cpu % CPUS_IN_CLUSTER },
		   { 78, 2, sl_spe_interrupt(platform) },
		   { 80, 2, trbe == SL_NO_DEVICE ? 0 : platform->trace.devices.items[trbe].irq });
}

static uint64_t add_interrupt_table(struct sl_buffer *image, const struct sl_platform *platform)
{
	struct sl_buffer body = { 0 };

	sl_buffer_add(&body, NULL, BODY(44));
	ADD_FIELDS(&body, 24, { 0, 1, 0x0c }, { 1, 1, 24 }, { 8, 8, GIC_DISTRIBUTOR },
		   { 20, 1, 3 }); /* Its version. */
	ADD_FIELDS(&body, 16, { 0, 1, 0x0e }, { 1, 1, 16 }, { 4, 8, GIC_REDISTRIBUTORS },
		   { 12, 4, GIC_REDISTRIBUTORS_SIZE });
	for (uint32_t cpu = 0; cpu < platform->cpus.count; cpu++)
		add_cpu(&body, platform, cpu);
	return add_table(image, "APIC", 6, &body);
}

/* The interrupts of the physical, virtual and hypervisor's timers. The first is always on. */
static uint64_t add_timer_table(struct sl_buffer *image)
{
	struct sl_buffer body = { 0 };

	ADD_FIELDS(&body, BODY(96), { BODY(56), 4, 30 }, { BODY(60), 4, SL_BIT(2) },
		   { BODY(64), 4, 27 }, { BODY(72), 4, 26 });
	return add_table(image, "GTDT", 2, &body);
}

static uint64_t add_pci_table(struct sl_buffer *image)
{
	struct sl_buffer body = { 0 };

	ADD_FIELDS(&body, BODY(60), { BODY(44), 8, SL_VM_PCI_CONFIG });
	return add_table(image, "MCFG", 1, &body);
}

/* Returns the address of the root pointer. */
static uint64_t add_tables(struct sl_buffer *image, const struct sl_platform *platform)
{
	struct sl_buffer list = { 0 };
	struct __attribute__((packed)) {
		char signature[8];
		uint8_t short_checksum;
		char maker[6];
		uint8_t revision;
		uint32_t unused, length;
		uint64_t list;
		uint8_t checksum, reserved[3];
	} root = { .revision = 2, .length = sizeof(root) };

	sl_buffer_add64(&list, add_fixed_table(image, platform));
	sl_buffer_add64(&list, add_interrupt_table(image, platform));
	sl_buffer_add64(&list, add_timer_table(image));
	sl_buffer_add64(&list, add_pci_table(image));
	root.list = add_table(image, "XSDT", 1, &list);
	memcpy(root.signature, "RSD PTR ", sizeof(root.signature));
	memcpy(root.maker, MAKER, sizeof(root.maker));
	root.short_checksum = checksum(&root, offsetof(typeof(root), length));
	root.checksum = checksum(&root, sizeof(root));
	sl_buffer_align(image, sizeof(uint64_t));
	sl_buffer_add(image, &root, sizeof(root));
	return SL_VM_FIRMWARE + image->size - sizeof(root);
}

/* UEFI */

#define EFI_SIGNATURE	UINT64_C(0x5453595320494249)
#define EFI_REVISION	(2U << 16 | 70U)
#define EFI_PAGE	4096U
#define EFI_FREE_MEMORY 7U
#define EFI_ACPI_MEMORY 9U
#define EFI_WRITE_BACK	8U
#define EFI_NOT_SECURE	2U

struct efi {
	struct {
		uint64_t signature;
		uint32_t revision, size;
		uint64_t checksum, vendor, unused[9], table_count, tables;
	} system;
	struct {
		uint64_t kind[2], address;
	} acpi;
	struct efi_range {
		uint64_t type, start, virtual, pages, attributes;
	} memory[3];
	uint16_t vendor[sizeof("Sightline")];
};

#define EFI_ADDRESS(member) (SL_VM_FIRMWARE + offsetof(struct efi, member))

static struct efi_range efi_range(uint64_t type, uint64_t start, uint64_t end)
{
	return (struct efi_range){ type, start, 0, (end - start) / EFI_PAGE, EFI_WRITE_BACK };
}

enum sl_status sl_vm_make_firmware(const struct sl_platform *platform, uint64_t ram_end,
				   struct sl_buffer *image, struct sl_error *err)
{
	const uint64_t end = SL_VM_FIRMWARE + SL_VM_FIRMWARE_SIZE;
	struct efi efi = {
		.system = { EFI_SIGNATURE, EFI_REVISION, sizeof(efi.system),
			    .vendor = EFI_ADDRESS(vendor), .table_count = 1,
			    .tables = EFI_ADDRESS(acpi) },
		.acpi.kind = { 0x11d3e4f18868e871, 0x81883cc7800022bc },
		.memory = { efi_range(EFI_FREE_MEMORY, SL_VM_RAM_BASE, SL_VM_FIRMWARE),
			    efi_range(EFI_ACPI_MEMORY, SL_VM_FIRMWARE, end),
			    efi_range(EFI_FREE_MEMORY, end, ram_end) },
		.vendor = u"Sightline",
	};

	sl_buffer_add(image, NULL, sizeof(efi));
	efi.acpi.address = add_tables(image, platform);
	SL_TRY(sl_buffer_check(image, err));
	memcpy(image->data, &efi, sizeof(efi));
	return SL_OK;
}

int sl_vm_announce_firmware(void *tree)
{
	static const struct {
		const char *name;
		uint32_t value;
	} properties[] = {
		{ "linux,uefi-system-table", EFI_ADDRESS(system) },
		{ "linux,uefi-mmap-start", EFI_ADDRESS(memory) },
		{ "linux,uefi-mmap-size", sizeof(((struct efi *)0)->memory) },
		{ "linux,uefi-mmap-desc-size", sizeof(struct efi_range) },
		{ "linux,uefi-mmap-desc-ver", 1 },
		{ "linux,uefi-secure-boot", EFI_NOT_SECURE }, /* Debian's kernels insist. */
	};
	int result = 0;

	for (size_t i = 0; i < SL_COUNT(properties) && !result; i++)
		result = fdt_setprop_u32(tree, fdt_path_offset(tree, "/chosen"), properties[i].name,
					 properties[i].value);
	return result;
}
