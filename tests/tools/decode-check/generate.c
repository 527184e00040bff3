/* Random programs, run on random kinds of tracer. The generator knows what ran, and checks that. */
#include <inttypes.h>

#include "scene.h"

#define BLOCKS	     200U /* In each image. */
#define STEPS	     40000U
#define RETURN_STACK 15U
#define MOST_ATOMS   30U
#define IRQ	     14U

enum ending {
	JUMP,
	CONDITIONAL,
	CALL,
	INDIRECT_JUMP,
	INDIRECT_CALL,
	RETURN
};

struct block {
	const struct image *image;
	uint32_t offset, size;
	enum ending ending;
	const struct block *target;
};

/* Two processes have different code at one address, and share a library. */
enum {
	FIRST_PROGRAM,
	SECOND_PROGRAM,
	LIBRARY,
	IMAGES
};

struct core {
	struct encoder out;
	const struct sl_trace_source *source;
	const struct block *at;
	struct context context;
	char atoms[MOST_ATOMS + 1];
	uint32_t uncommitted;
	const struct block *returns[RETURN_STACK];
	size_t return_count;
	size_t sync_period, next_sync;
};

struct world {
	struct scene scene;
	uint64_t seed, time;
	struct block blocks[IMAGES][BLOCKS];
	struct core cores[MAX_STREAMS];
	struct outcome truth;
};

static bool one_in(struct world *world, uint64_t odds)
{
	return draw(&world->seed, odds) == 0;
}

static uint64_t address_of(const struct block *block)
{
	return block->image->address + block->offset;
}

static uint32_t opcode_of(const struct block *block)
{
	static const uint32_t opcodes[] = { 0x14000000, 0x54000001, 0x94000000,
					    0xd61f0000, 0xd63f0000, 0xd65f03c0 };
	uint32_t distance = (block->target->offset - (block->offset + block->size - 4)) / 4;

	if (block->ending == CONDITIONAL)
		return opcodes[CONDITIONAL] | (distance & 0x7ffff) << 5;
	return opcodes[block->ending] | (block->ending < INDIRECT_JUMP ? distance & 0x3ffffff : 0);
}

static void make_image(struct world *world, size_t index)
{
	struct image *image = &world->scene.images[world->scene.image_count++];
	struct block *blocks = world->blocks[index];
	uint32_t offset = 0;

	image->address = index == LIBRARY ? UINT64_C(0xffff9001f000) : 0x41f000;
	image->process = index == LIBRARY ? 0 : (uint32_t)index + 1;
	for (size_t i = 0; i < BLOCKS; offset += blocks[i++].size) {
		enum ending ending =
			one_in(world, 2) ? CONDITIONAL : draw(&world->seed, RETURN + 1);

		blocks[i] = (struct block){ image, offset, 4 + 4 * (uint32_t)draw(&world->seed, 12),
					    i + 1 == BLOCKS ? RETURN : ending,
					    &blocks[draw(&world->seed, BLOCKS)] };
	}
	for (size_t i = 0; i < BLOCKS; i++) {
		for (uint32_t filled = 4; filled < blocks[i].size; filled += 4)
			sl_buffer_add32(&image->code, 0xd503201f);
		sl_buffer_add32(&image->code, opcode_of(&blocks[i]));
	}
}

static const struct block *any_block(struct world *world, const struct core *core)
{
	size_t image = one_in(world, 3) ? LIBRARY : core->context.id - 1;

	return &world->blocks[image][draw(&world->seed, BLOCKS)];
}

static void add_uncommitted(struct core *core, size_t count)
{
	core->uncommitted = (uint32_t)SL_MIN(core->uncommitted + count, core->source->idr8);
}

static void flush_atoms(struct core *core)
{
	put_atoms(&core->out, core->atoms);
	add_uncommitted(core, strlen(core->atoms));
	memset(core->atoms, 0, sizeof(core->atoms));
}

static void commit(struct world *world, struct core *core, uint32_t count)
{
	bool in_cycles = !(core->source->idr0 & SL_TRCIDR0_COMMOPT) && one_in(world, 2);

	if (!count)
		return;
	put_byte(&core->out, in_cycles ? 0x0f : 0x2d);
	put_var(&core->out, count);
	core->uncommitted -= count;
}

/* Goes down a wrong path, and takes it back. */
static void speculate(struct world *world, struct core *core)
{
	flush_atoms(core);
	put_atoms(&core->out, "ENE");
	add_uncommitted(core, 3);
	put_address(&core->out, AS_TARGET, address_of(any_block(world, core)));
	put_byte(&core->out, 0x2e);
	put_var(&core->out, 3);
	core->uncommitted -= 3;
	commit(world, core, (uint32_t)draw(&world->seed, core->uncommitted + 1));
}

static void add_atom(struct world *world, struct core *core, bool taken)
{
	bool wrong = core->source->idr8 && one_in(world, 20);

	core->atoms[strlen(core->atoms)] = taken != wrong ? 'E' : 'N';
	if (wrong || strlen(core->atoms) == MOST_ATOMS)
		flush_atoms(core);
	if (wrong)
		put_byte(&core->out, 0x30);
}

static void add_sync(struct world *world, struct core *core, bool starts)
{
	flush_atoms(core);
	put_sync(&core->out, core->uncommitted, 4);
	if (starts)
		put_byte(&core->out, 0x04);
	put_address_with_context(&core->out, address_of(core->at), &core->context);
	put_timestamp(&core->out, world->time);
	core->return_count = 0;
	core->next_sync = core->out.size + core->sync_period;
}

/* An interrupt, part-way through a block. Whichever process runs next, it starts elsewhere. */
static void interrupt(struct world *world, struct core *core)
{
	uint32_t ran = 4 * (uint32_t)draw(&world->seed, core->at->size / 4);

	flush_atoms(core);
	put_exception(&core->out, IRQ, false);
	add_uncommitted(core, 1);
	put_address(&core->out, AS_TARGET, address_of(core->at) + ran);
	commit(world, core, core->uncommitted);
	if (ran)
		world->truth.range_sum += hash_range(core->at->image, core->at->offset, ran, false);
	world->truth.total.instructions += ran / 4;
	core->context.id = 1 + (uint32_t)draw(&world->seed, 2);
	core->at = any_block(world, core);
	core->return_count = 0;
}

static void push_return(struct core *core, const struct block *block)
{
	if (core->return_count == RETURN_STACK)
		memmove(core->returns, core->returns + 1, --core->return_count * sizeof(block));
	core->returns[core->return_count++] = block;
}

static const struct block *branch_indirectly(struct world *world, struct core *core)
{
	const struct block *target = any_block(world, core);

	if (core->at->ending == RETURN && core->return_count && !one_in(world, 8)) {
		target = core->returns[core->return_count - 1];
		if (core->source->config & SL_TRCCONFIGR_RS) {
			core->return_count--;
			return target;
		}
	}
	flush_atoms(core);
	put_address(&core->out, AS_TARGET, address_of(target));
	return target;
}

static void run_block(struct world *world, struct core *core)
{
	const struct block *block = core->at, *next = block + 1;
	bool taken = block->ending != CONDITIONAL || !one_in(world, 3);

	add_atom(world, core, taken);
	if (taken)
		next = block->ending < INDIRECT_JUMP ? block->target
						     : branch_indirectly(world, core);
	if (block->ending == CALL || block->ending == INDIRECT_CALL)
		push_return(core, block + 1);
	if (taken)
		world->truth.edge_sum += hash_edge(block->image, block->offset + block->size - 4,
						   next->image, next->offset);
	world->truth.range_sum += hash_range(block->image, block->offset, block->size, taken);
	world->truth.total.instructions += block->size / 4;
	core->at = next;
}

static void add_timing(struct world *world, struct core *core)
{
	flush_atoms(core);
	world->time += draw(&world->seed, UINT64_C(1) << draw(&world->seed, 40));
	if (one_in(world, 3) || !(core->source->idr0 & SL_TRCIDR0_COMMOPT)) {
		put_timestamp(&core->out, world->time);
	} else if (one_in(world, 2)) {
		put_byte(&core->out, 0x10 + draw(&world->seed, 4));
	} else {
		put_byte(&core->out, one_in(world, 2) ? 0x0c : 0x0e);
		put_var(&core->out, draw(&world->seed, 128));
	}
}

static void step(struct world *world, struct core *core)
{
	run_block(world, core);
	if (core->out.size >= core->next_sync)
		add_sync(world, core, false);
	if (one_in(world, 30))
		add_timing(world, core);
	if (core->source->idr8 && one_in(world, 10))
		speculate(world, core);
	if (one_in(world, 300)) {
		interrupt(world, core);
		put_byte(&core->out, 0x04);
		put_address_with_context(&core->out, address_of(core->at), &core->context);
	}
}

static void make_core(struct world *world, size_t index)
{
	struct sl_trace_source *source = scene_add_source(&world->scene, draw(&world->seed, 2));
	struct core *core = &world->cores[index];

	if (one_in(world, 3))
		source->config |= SL_TRCCONFIGR_RS;
	if (one_in(world, 4))
		source->idr8 = 8 + (uint32_t)draw(&world->seed, 60);
	if (source->idr8 && one_in(world, 2))
		source->idr0 &= ~SL_TRCIDR0_COMMOPT;
	*core = (struct core){ .out = { .scene = &world->scene, .stream = index },
			       .source = source,
			       .context = { .has_id = true, .id = 1 },
			       .sync_period = (size_t)16 << draw(&world->seed, 8) };
	core->at = any_block(world, core);
}

static void record_fragment(struct world *world, size_t steps)
{
	size_t cores = world->scene.source_count, turn = (size_t)1 << draw(&world->seed, 13);
	struct core *core = world->cores;

	scene_start_fragment(&world->scene, false);
	for (size_t i = 0; i < cores; i++)
		add_sync(world, &world->cores[i], true);
	while (steps--) {
		if (one_in(world, turn))
			core = &world->cores[draw(&world->seed, cores)];
		step(world, core);
	}
	for (size_t i = 0; i < cores; i++)
		interrupt(world, &world->cores[i]);
	scene_flush(&world->scene);
}

/* Noise, barriers and zeroes, and an image that cannot be read. */
static void damage(struct world *world)
{
	static const uint32_t barrier[] = { 0x7fffffff, 0x7fffffff, 0x7fffffff, 0x7fffffff };

	world->scene.needs_frames = true;
	world->scene.images[SECOND_PROGRAM].missing = one_in(world, 2);
	SL_VEC_EACH(fragment, &world->scene.fragments) {
		for (size_t hits = fragment->frames.size / 700; hits--;) {
			char *frame = fragment->frames.data +
				      16 * draw(&world->seed, fragment->frames.size / 16);

			if (one_in(world, 20))
				memcpy(frame, barrier, sizeof(barrier));
			else if (one_in(world, 20))
				memset(frame, 0, 16);
			else
				frame[draw(&world->seed, 16)] = (char)draw(&world->seed, 256);
		}
	}
}

static void check_against_truth(const struct outcome *got, const struct outcome *truth,
				uint64_t seed)
{
	static const uint64_t no_gaps[SL_GAP_CAUSES];

	if (got->total.instructions != truth->total.instructions ||
	    got->range_sum != truth->range_sum)
		die("seed %" PRIu64 ": %" PRIu64 " instructions ran; the decoder found %" PRIu64
		    ", or other ranges",
		    seed, truth->total.instructions, got->total.instructions);
	if (got->edge_sum != truth->edge_sum)
		die("seed %" PRIu64 ": the edges are wrong", seed);
	if (memcmp(got->total.gaps, no_gaps, sizeof(no_gaps)) != 0)
		die("seed %" PRIu64 ": whole trace has gaps", seed);
}

uint64_t check_random_scene(uint64_t seed, bool damaged)
{
	struct world world = { .seed = seed };
	size_t cores = 1 + draw(&world.seed, MAX_STREAMS), fragments = one_in(&world, 3) ? 40 : 1;
	struct outcome got;

	for (size_t i = 0; i < IMAGES; i++)
		make_image(&world, i);
	for (size_t i = 0; i < cores; i++)
		make_core(&world, i);
	for (size_t i = 0; i < fragments; i++)
		record_fragment(&world, STEPS / fragments);
	if (damaged)
		damage(&world);
	got = decode_every_way(&world.scene, seed);
	if (!damaged)
		check_against_truth(&got, &world.truth, seed);
	outcome_free(&got);
	scene_free(&world.scene);
	return got.redone_slices;
}
