/* What APC's reader and writers share: its numbers, and its packed integers. */
#ifndef SL_CAPTURE_APC_FORMAT_H
#define SL_CAPTURE_APC_FORMAT_H

#include "base/buffer.h"
#include "base/scanner.h"

/* The data file is frames, each after its length in four bytes. */
#define SL_APC_FACTS	   "sightline-facts" /* A NAME=VALUE on each line. */
#define SL_APC_DATA	   "0000000000"
#define SL_APC_DESCRIPTION "captured.xml"
#define SL_APC_CANARY	   "1\n2\r\n3\r4\n\r5" /* Shows a transfer that changed line ends. */

/* Our own attributes of <target>. */
#define SL_APC_MACHINE	"sightline_machine"
#define SL_APC_COMMAND	"sightline_command"
#define SL_APC_CORE	"sightline_core" /* Empty if timing was off. */
#define SL_APC_BOARD	"sightline_board"
#define SL_APC_FINISHED "sightline_finished" /* 0 or 1. The data has no mark of its end. */

#define SL_APC_FIRST_PERF_PROTOCOL 100 /* Later than any that the kernel module spoke. */
#define SL_APC_FIRST_FOURTH_CLOCK  910

enum sl_apc_frame {
	SL_APC_SUMMARY_FRAME = 1,
	SL_APC_ATTRS_FRAME = 11,
	SL_APC_DATA_FRAME = 12,
};

enum sl_apc_summary_message {
	SL_APC_SUMMARY = 1,
	SL_APC_CORE_NAME = 3,
};

enum sl_apc_attrs_message {
	SL_APC_ATTR = 1,
	SL_APC_KEYS = 2,
	SL_APC_TRACEPOINT_FORMAT = 3,
	SL_APC_MAPS = 4,
	SL_APC_THREAD = 5,
	SL_APC_ONLINE = 7,
	SL_APC_OFFLINE = 8,
	SL_APC_KALLSYMS = 9,
	SL_APC_VALUES = 10,
	SL_APC_HEADER_PAGE = 11,
	SL_APC_HEADER_EVENT = 12,
	SL_APC_METRIC = 13,
	SL_APC_KERNEL_BUILD_ID = 14,
	SL_APC_MODULE_BUILD_ID = 15,
};

/* Protocol 8 */

enum sl_apc8_frame {
	SL_APC8_TIMER_FRAME = 1,
	SL_APC8_EVENT_FRAME = 2,
};

/* Codes are odd and offsets even, so a cookie can be introduced inside a backtrace. */
enum sl_apc8_message {
	SL_APC8_COOKIE = 1,
	SL_APC8_COUNTERS = 3,
	SL_APC8_BACKTRACE = 5,
	SL_APC8_END_BACKTRACE = 7,
	SL_APC8_THREAD = 11,
	SL_APC8_LOSS = 127,
};

/* A cookie stands for a file. With these two, an offset is an address. */
#define SL_APC8_KERNEL_COOKIE  0
#define SL_APC8_UNKNOWN_COOKIE UINT32_MAX

/* Both packings have seven bits to a byte, lowest first, and bit 7 means that more follow. */
#define SL_APC_MAX_PACKED 10

/* Signed LEB128. Returns the end. */
static inline uint8_t *sl_apc_pack_at(uint8_t *at, int64_t value)
{
	for (; value < -64 || value > 63; value >>= 7)
		*at++ = (uint8_t)value | 0x80;
	*at++ = value & 0x7f;
	return at;
}

static inline int64_t sl_apc_unpack(struct sl_scanner *scanner)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 64; shift += 7) {
		const uint8_t *byte = sl_take(scanner, 1);

		if (!byte)
			return 0;
		value |= (uint64_t)(*byte & 0x7f) << shift;
		if (!(*byte & 0x80))
			return sl_sign_extend(value, SL_MIN(shift + 7, 64));
	}
	sl_take(scanner, UINT64_MAX);
	return 0;
}

void sl_apc_pack(struct sl_buffer *out, int64_t value);
/* A packed length, then the bytes. */
void sl_apc_pack_text(struct sl_buffer *out, const char *text);
struct sl_scanner sl_apc_unpack_text(struct sl_scanner *scanner);

/* Unsigned, and the ninth byte has eight bits of data. */
void sl_apc8_pack(struct sl_buffer *out, uint64_t value);
uint64_t sl_apc8_unpack(struct sl_scanner *scanner);
void sl_apc8_pack_text(struct sl_buffer *out, const char *text);

#endif
