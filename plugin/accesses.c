/* Reports loads and stores. */
#include "plugin.h"

/* Asking QEMU what kind an access is takes two calls, so the answers are kept. */
struct access_kind {
	qemu_plugin_meminfo_t info;
	uint32_t fields; /* The last word of a struct sl_access, but for its index. */
};

union access_words {
	struct sl_access access;
	struct {
		uint64_t address;
		uint32_t position, fields;
	};
};

static _Alignas(8) _Atomic struct access_kind access_kinds[256];

static inline _Atomic struct access_kind *kind_slot(qemu_plugin_meminfo_t info)
{
	return &access_kinds[info * 0x9e3779b1U >> 24];
}

static inline uint32_t fields_of(unsigned int index, unsigned int size, bool is_store)
{
	return (union access_words){
		{ .index = (uint16_t)index, .size = size & SL_LARGEST_ACCESS, .is_store = is_store }
	}.fields;
}

static inline void write_access(struct sl_feed *feed, uint64_t address, uint32_t fields)
{
	const uint64_t count = feed->writer.accesses;
	union access_words *words = (void *)&feed->accesses[count % SL_FEED_ACCESSES];

	/* The board has read these lines since they were last written, and they are slow to get
	 * back. */
	__builtin_prefetch(words + 64, 1);
	words->address = address;
	words->position = (uint32_t)(feed->writer.blocks - 1);
	words->fields = fields;
	feed->writer.accesses = count + 1;
}

/* The board takes a block's accesses all at once, so they must never fill the ring. */
static bool block_has_had_enough(const struct sl_feed *feed)
{
	const uint64_t count = feed->writer.accesses, most = SL_FEED_ACCESSES / 2;

	return count >= most && feed->accesses[(count - most) % SL_FEED_ACCESSES].position ==
					(uint32_t)(feed->writer.blocks - 1);
}

static void write_when_there_is_room(uint64_t address, uint32_t fields)
{
	struct sl_feed *feed = self.feed;

	if (feed->writer.accesses >= feed->writer.access_limit) {
		if (block_has_had_enough(feed))
			return;
		feed_make_room();
		signals_force_slow_path();
	}
	write_access(feed, address, fields);
}

void accesses_report(unsigned int index, uint64_t address, unsigned int size, bool is_store)
{
	write_when_there_is_room(address, fields_of(index, size, is_store));
}

static uint32_t learn_kind(qemu_plugin_meminfo_t info)
{
	const struct access_kind kind = { info, fields_of(0, 1U << qemu_plugin_mem_size_shift(info),
							  qemu_plugin_mem_is_store(info)) };

	atomic_store_explicit(kind_slot(info), kind, memory_order_relaxed);
	return kind.fields;
}

__attribute__((noinline)) static void report_slowly(qemu_plugin_meminfo_t info, uint64_t address,
						    uint32_t index)
{
	write_when_there_is_room(address, learn_kind(info) | index);
}

/* @index is as fields_of() gives it. */
static inline void report(struct sl_feed *feed, qemu_plugin_meminfo_t info, uint64_t address,
			  void *index)
{
	const struct access_kind kind = atomic_load_explicit(kind_slot(info), memory_order_relaxed);

	if (SL_LIKELY(kind.info == info && feed->writer.accesses < feed->writer.access_limit))
		write_access(feed, address, kind.fields | (uint32_t)(uintptr_t)index);
	else
		report_slowly(info, address, (uint32_t)(uintptr_t)index);
}

static void on_access(unsigned int vcpu, qemu_plugin_meminfo_t info, uint64_t address, void *index)
{
	(void)vcpu;
	report(self.feed, info, address, index);
}

static void on_lone_access(unsigned int vcpu, qemu_plugin_meminfo_t info, uint64_t address,
			   void *index)
{
	(void)vcpu;
	report(&first_feed.feed, info, address, index);
}

/* QEMU reports a vector element by element. Those that adjoin become one access. */
static void on_element(unsigned int vcpu, qemu_plugin_meminfo_t info, uint64_t address, void *index)
{
	struct sl_feed *feed = self.feed;
	union access_words *last =
		(void *)&feed->accesses[(feed->writer.accesses - 1) % SL_FEED_ACCESSES];
	const unsigned int size = last->access.size;

	(void)vcpu;
	if (last->position == (uint32_t)(feed->writer.blocks - 1) &&
	    fields_of(last->access.index, 0, false) == (uintptr_t)index &&
	    last->address + size == address)
		last->access.size =
			(size + (1U << qemu_plugin_mem_size_shift(info))) & SL_LARGEST_ACCESS;
	else
		report(feed, info, address, index);
}

void accesses_instrument(struct qemu_plugin_insn *instruction, uint32_t opcode, unsigned int index,
			 bool threaded)
{
	qemu_memory_callback *callback = threaded ? on_access : on_lone_access;

	qemu_plugin_register_vcpu_mem_cb(instruction, sve_is_access(opcode) ? on_element : callback,
					 QEMU_PLUGIN_CB_NO_REGS, QEMU_PLUGIN_MEM_RW,
					 (void *)(uintptr_t)fields_of(index, 0, false));
}
