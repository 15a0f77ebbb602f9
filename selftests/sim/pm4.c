// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The command processor: it interprets PM4 packets. No shader runs. */
#include "sim.h"

#define HEADER_TYPE GENMASK(31, 30)
#define HEADER_COUNT GENMASK(29, 16)
#define HEADER_OPCODE GENMASK(15, 8)
#define HEADER_RESET_FILTER_CAM BIT(2)
#define TYPE_FILLER 2
#define TYPE_PACKET 3
#define HEADER_ONE_DWORD_NOP 0xffff1000

#define SH_REGISTERS 0xb000
#define UCONFIG_REGISTERS 0x30000
#define REGISTER_OFFSET GENMASK(15, 0)

#define SOURCE_SELECT GENMASK(3, 0)
#define DESTINATION_SELECT GENMASK(11, 8)
#define COPY_64_BITS BIT(16)
#define WRITE_ONE_ADDRESS BIT(16)
#define WAIT_FUNCTION GENMASK(2, 0)
#define WAIT_ON_MEMORY BIT(4)
#define EVENT_TYPE GENMASK(5, 0)
#define RELEASE_DATA_SELECT GENMASK(31, 29)
#define ATOMIC_OPERATION GENMASK(6, 0)
#define DMA_SOURCE GENMASK(30, 29)
#define DMA_DESTINATION GENMASK(21, 20)
#define DMA_BYTES GENMASK(25, 0)
#define PREDICATE_XCCS GENMASK(31, 24)
#define PREDICATE_DWORDS GENMASK(13, 0)
#define CONDITIONAL_DWORDS GENMASK(13, 0)
#define IB_DWORDS GENMASK(19, 0)
#define IB_CHAIN BIT(20)

enum {
	SELECT_REGISTER,
	SELECT_PERF = 4,
	SELECT_IMMEDIATE = 5,
	SELECT_ATOMIC_RESULT = 6,
	SELECT_CLOCK = 9
};

enum {
	SOURCE_MEMORY = 1,
	SOURCE_L2 = 2
};

enum {
	DESTINATION_SYNCED = 1,
	DESTINATION_L2 = 2,
	DESTINATION_MEMORY = 5
};

enum {
	RELEASE_NOTHING,
	RELEASE_32_BITS,
	RELEASE_64_BITS,
	RELEASE_CLOCK
};

enum {
	DMA_FROM_DATA = 2,
	DMA_TO_NOWHERE = 2
};

enum {
	ATOMIC_ADD_32 = 15,
	ATOMIC_SUBTRACT_32 = 16,
	ATOMIC_SWAP_64 = 39
};

enum {
	EVENT_TRACE_START = 0x33,
	EVENT_TRACE_FINISH = 0x37
};

/* Far above the real costs, so that a wait needs few packets to be emulated. */
#define PACKET_NS (2 * NSEC_PER_USEC)
#define IB_NS (10 * NSEC_PER_USEC)
#define MEMORY_WRITE_NS (20 * NSEC_PER_USEC)
#define POLL_NS (500 * NSEC_PER_USEC)
/* Shorter than amdgpu's time-out, which would count an injected fault as a violation. */
#define WAIT_LIMIT_NS NSEC_PER_SEC

#define BODY_DWORDS 8
#define PIECE_BYTES 256

struct processor {
	struct sim_gpu *gpu;
	struct sim_job *job;
	struct sim_ib ib;     /* What is left of it. */
	struct sim_ib caller; /* What is left of the IB that called this one. */
	bool called;
	u64 atomic_result;

	/* The current packet, with the start of its body. */
	u32 header;
	u64 body_va;
	u32 count;
	u32 body[BODY_DWORDS];
};

static int refuse(struct processor *cp, const char *why)
{
	sim_violation(cp->gpu, SIM_VIOLATION_PACKET, "packet %#010x at %#llx: %s", cp->header,
		      cp->body_va - 4, why);
	return -EINVAL;
}

static u64 body_address(const struct processor *cp, int index)
{
	return (u64)cp->body[index + 1] << 32 | cp->body[index];
}

static int body_dword(struct processor *cp, u32 index, u32 *value)
{
	return sim_vm_copy(cp->job, cp->body_va + index * 4, value, sizeof(*value), false);
}

static u32 read_register(struct processor *cp, u32 address)
{
	struct sim_access access = { cp->gpu, cp->job, sim_selected_engine(cp->gpu) };

	return sim_register_read(&access, address);
}

static void write_register(struct processor *cp, u32 address, u32 value)
{
	struct sim_access access = { cp->gpu, cp->job, sim_selected_engine(cp->gpu) };

	sim_register_write(&access, address, value);
}

static int write_memory(struct processor *cp, u64 va, void *data, size_t size)
{
	struct sim_gpu *gpu = cp->gpu;
	u64 slowdown = gpu->faults[SIM_FAULT_SLOW_WRITES].value;

	if (va % 4)
		return refuse(cp, "unaligned address");
	if (!slowdown || !(sim_sqtt_engines_on(gpu) || gpu->hw->spm.on))
		slowdown = 1;
	return sim_vm_copy(cp->job, va, data, size, true)
		       ?: sim_job_spend(cp->job, slowdown * MEMORY_WRITE_NS);
}

static int set_registers(struct processor *cp, u32 base)
{
	u32 first = base + (cp->body[0] & REGISTER_OFFSET) * 4, value;
	int err = 0;

	for (u32 i = 1; i < cp->count && !err; i++) {
		err = body_dword(cp, i, &value);
		if (!err)
			write_register(cp, first + (i - 1) * 4, value);
	}
	return err;
}

static int set_register_pairs(struct processor *cp, u32 base)
{
	u32 offset, value;
	int err = 0;

	if (!cp->gpu->chip->generation->has_register_pairs || cp->count % 2)
		return refuse(cp, "bad register pairs");
	for (u32 i = 0; i < cp->count && !err; i += 2) {
		err = body_dword(cp, i, &offset) ?: body_dword(cp, i + 1, &value);
		if (!err)
			write_register(cp, base + (offset & REGISTER_OFFSET) * 4, value);
	}
	return err;
}

static int set_sh(struct processor *cp)
{
	return set_registers(cp, SH_REGISTERS);
}

static int set_uconfig(struct processor *cp)
{
	return set_registers(cp, UCONFIG_REGISTERS);
}

static int set_sh_pairs(struct processor *cp)
{
	return set_register_pairs(cp, SH_REGISTERS);
}

static int set_uconfig_pairs(struct processor *cp)
{
	return set_register_pairs(cp, UCONFIG_REGISTERS);
}

/* Stores a value as COPY_DATA and WRITE_DATA do. A register is named by its dword number. */
static int store(struct processor *cp, u32 select, u64 where, u64 value, size_t size)
{
	switch (select) {
	case SELECT_REGISTER:
		if ((u32)where * 4 < SH_REGISTERS)
			return refuse(cp, "privileged register");
		fallthrough;
	case SELECT_PERF:
		/* Of the privileged registers, the firmware lets only the trace unit's through. */
		if ((u32)where * 4 < SH_REGISTERS && !sim_sqtt_is_banked(cp->gpu, where * 4))
			return refuse(cp, "privileged register");
		write_register(cp, where * 4, value);
		return 0;
	case DESTINATION_SYNCED:
	case DESTINATION_L2:
	case DESTINATION_MEMORY:
		return write_memory(cp, where, &value, size);
	default:
		return refuse(cp, "unknown destination");
	}
}

static int write_data(struct processor *cp)
{
	u32 select = FIELD_GET(DESTINATION_SELECT, cp->body[0]), value;
	u32 step = cp->body[0] & WRITE_ONE_ADDRESS ? 0 : select == SELECT_REGISTER ? 1 : 4;
	u64 where = body_address(cp, 1);
	int err = 0;

	for (u32 i = 3; i < cp->count && !err; i++, where += step)
		err = body_dword(cp, i, &value) ?: store(cp, select, where, value, sizeof(value));
	return err;
}

static int copy_data(struct processor *cp)
{
	size_t size = cp->body[0] & COPY_64_BITS ? 8 : 4;
	u64 value = 0;

	switch (FIELD_GET(SOURCE_SELECT, cp->body[0])) {
	case SELECT_REGISTER:
	case SELECT_PERF:
		value = read_register(cp, cp->body[1] * 4);
		if (size == 8)
			value |= (u64)read_register(cp, cp->body[1] * 4 + 4) << 32;
		break;
	case SOURCE_MEMORY:
	case SOURCE_L2:
		if (sim_vm_copy(cp->job, body_address(cp, 1), &value, size, false))
			return -EFAULT;
		break;
	case SELECT_IMMEDIATE:
		value = body_address(cp, 1);
		break;
	case SELECT_ATOMIC_RESULT:
		value = cp->atomic_result;
		break;
	case SELECT_CLOCK:
		value = sim_gpu_clock(cp->gpu, cp->job->time);
		break;
	default:
		return refuse(cp, "unknown source");
	}
	return store(cp, FIELD_GET(DESTINATION_SELECT, cp->body[0]), body_address(cp, 3), value,
		     size);
}

static bool wait_passes(u32 function, u32 value, u32 reference)
{
	const bool passes[] = {
		true,
		(value < reference),
		value <= reference,
		value == reference,
		value != reference,
		value >= reference,
		(value > reference),
		false,
	};

	return passes[function];
}

static int wait_reg_mem(struct processor *cp)
{
	u32 function = FIELD_GET(WAIT_FUNCTION, cp->body[0]), value;
	u64 give_up = cp->job->time + WAIT_LIMIT_NS;
	bool memory = cp->body[0] & WAIT_ON_MEMORY;
	bool injected = false;
	int err = 0;

	while (!err && cp->job->time < give_up) {
		if (memory && sim_vm_copy(cp->job, body_address(cp, 1), &value, 4, false))
			return -EFAULT;
		if (!memory)
			value = read_register(cp, cp->body[1] * 4);
		if (wait_passes(function, value & cp->body[4], cp->body[3]))
			return 0;
		/* A register changes by itself only when an injected fault is cleared. */
		injected = !memory && cp->gpu->faults[SIM_FAULT_STUCK_BUSY].value;
		if (!memory && !injected)
			break;
		err = sim_job_spend(cp->job, POLL_NS);
	}
	if (!err && !injected)
		sim_violation(cp->gpu, SIM_VIOLATION_HANG,
			      "the wait at %#llx never passes: %#x under mask %#x against %#x",
			      cp->body_va - 4, value, cp->body[4], cp->body[3]);
	return err ?: -ETIME;
}

static int event_write(struct processor *cp)
{
	u32 event = FIELD_GET(EVENT_TYPE, cp->body[0]);
	int err = 0;

	if (event == EVENT_TRACE_START) {
		if (cp->job->ring != SIM_GFX_RING)
			return refuse(cp, "the start event is for the graphics ring");
		sim_sqtt_enable(cp->gpu);
	} else if (event == EVENT_TRACE_FINISH) {
		err = sim_job_stall(cp->job);
		if (!err)
			sim_sqtt_finish(cp->gpu);
	}
	return err;
}

static int release_mem(struct processor *cp)
{
	u32 select = FIELD_GET(RELEASE_DATA_SELECT, cp->body[1]);
	u64 value = body_address(cp, 4);

	if (select == RELEASE_NOTHING)
		return 0;
	if (select == RELEASE_CLOCK)
		value = sim_gpu_clock(cp->gpu, cp->job->time);
	return write_memory(cp, body_address(cp, 2), &value, select == RELEASE_32_BITS ? 4 : 8);
}

static int atomic_swap(struct processor *cp)
{
	u64 value = body_address(cp, 3);

	if (sim_vm_copy(cp->job, body_address(cp, 1), &cp->atomic_result, sizeof(value), false))
		return -EFAULT;
	return write_memory(cp, body_address(cp, 1), &value, sizeof(value));
}

static int atomic_mem(struct processor *cp)
{
	u32 operation = FIELD_GET(ATOMIC_OPERATION, cp->body[0]), value;

	if (operation == ATOMIC_SWAP_64)
		return atomic_swap(cp);
	if (operation != ATOMIC_ADD_32 && operation != ATOMIC_SUBTRACT_32)
		return refuse(cp, "atomic operation not simulated");
	if (sim_vm_copy(cp->job, body_address(cp, 1), &value, sizeof(value), false))
		return -EFAULT;
	value += operation == ATOMIC_ADD_32 ? cp->body[3] : -cp->body[3];
	return write_memory(cp, body_address(cp, 1), &value, sizeof(value));
}

static int dma_data(struct processor *cp)
{
	bool fill = FIELD_GET(DMA_SOURCE, cp->body[0]) == DMA_FROM_DATA;
	u32 size = FIELD_GET(DMA_BYTES, cp->body[5]);
	u32 piece[PIECE_BYTES / 4];
	int err = 0;

	/* A prefetch. */
	if (FIELD_GET(DMA_DESTINATION, cp->body[0]) == DMA_TO_NOWHERE)
		return 0;
	memset32(piece, cp->body[1], ARRAY_SIZE(piece));
	for (u32 done = 0; done < size && !err; done += PIECE_BYTES) {
		u32 part = min_t(u32, size - done, PIECE_BYTES);

		if (!fill)
			err = sim_vm_copy(cp->job, body_address(cp, 1) + done, piece, part, false);
		err = err ?: sim_vm_copy(cp->job, body_address(cp, 3) + done, piece, part, true);
	}
	return err;
}

static int indirect_buffer(struct processor *cp)
{
	if (cp->body[2] & IB_CHAIN) {
		if (cp->ib.dwords)
			return refuse(cp, "a chain must end its IB");
	} else {
		/* RADV, too, calls one IB from another only on the graphics ring. */
		if (cp->called || cp->job->ring != SIM_GFX_RING)
			return refuse(cp, "only the graphics ring nests IBs, and only once");
		cp->caller = cp->ib;
		cp->called = true;
	}
	cp->ib = (struct sim_ib){ body_address(cp, 0), FIELD_GET(IB_DWORDS, cp->body[2]) };
	return sim_job_spend(cp->job, IB_NS);
}

/* Every XCC runs a queue's packets. This has all but some of them skip the next few. */
static int pred_exec(struct processor *cp)
{
	u32 dwords = FIELD_GET(PREDICATE_DWORDS, cp->body[0]);

	if (!cp->job->xcc_bit || dwords > cp->ib.dwords)
		return refuse(cp, "needs several XCCs, and the packets that it covers");
	if (!(FIELD_GET(PREDICATE_XCCS, cp->body[0]) & cp->job->xcc_bit)) {
		cp->ib.va += dwords * 4;
		cp->ib.dwords -= dwords;
	}
	return 0;
}

/* Skips the next few packets if a word in memory is 0. */
static int cond_exec(struct processor *cp)
{
	u32 dwords = FIELD_GET(CONDITIONAL_DWORDS, cp->body[3]), condition;

	if (dwords > cp->ib.dwords || cp->body[0] % 4)
		return refuse(cp, "needs an aligned address, and the packets that it covers");
	if (sim_vm_copy(cp->job, body_address(cp, 0), &condition, sizeof(condition), false))
		return -EFAULT;
	if (!condition) {
		cp->ib.va += dwords * 4;
		cp->ib.dwords -= dwords;
	}
	return 0;
}

/* Those without a function change nothing that is simulated. */
static const struct packet {
	u8 min_count;
	bool gfx_only;
	int (*run)(struct processor *cp);
} packets[] = {
	[0x10] = { 1 },	      /* NOP */
	[0x12] = { 1, true }, /* CLEAR_STATE */
	[0x15] = { 4 },	      /* DISPATCH_DIRECT */
	[0x1e] = { 8, false, atomic_mem },
	[0x22] = { 4, false, cond_exec },
	[0x23] = { 1, false, pred_exec },
	[0x28] = { 2, true }, /* CONTEXT_CONTROL */
	[0x37] = { 4, false, write_data },
	[0x3c] = { 6, false, wait_reg_mem },
	[0x3f] = { 3, false, indirect_buffer },
	[0x40] = { 5, false, copy_data },
	[0x42] = { 1, true }, /* PFP_SYNC_ME */
	[0x46] = { 1, false, event_write },
	[0x49] = { 7, false, release_mem },
	[0x50] = { 6, false, dma_data },
	[0x58] = { 6 },	      /* ACQUIRE_MEM */
	[0x69] = { 2, true }, /* SET_CONTEXT_REG */
	[0x76] = { 2, false, set_sh },
	[0x79] = { 2, false, set_uconfig },
	[0x7a] = { 2, false, set_uconfig }, /* SET_UCONFIG_REG_INDEX */
	[0x9b] = { 2, false, set_sh },	    /* SET_SH_REG_INDEX */
	[0xba] = { 2, false, set_sh_pairs },
	[0xbe] = { 2, false, set_uconfig_pairs },
};

static int run_packet(struct processor *cp)
{
	u32 opcode = FIELD_GET(HEADER_OPCODE, cp->header);
	const struct packet *packet;

	if (opcode >= ARRAY_SIZE(packets) || !packets[opcode].min_count)
		return refuse(cp, "unknown opcode");
	packet = &packets[opcode];
	if (cp->count < packet->min_count)
		return refuse(cp, "too short");
	if (cp->job->ring != SIM_GFX_RING &&
	    (packet->gfx_only || cp->header & HEADER_RESET_FILTER_CAM))
		return refuse(cp, "hangs a compute ring");
	if (!packet->run)
		return 0;
	if (sim_vm_copy(cp->job, cp->body_va, cp->body, min_t(u32, cp->count, BODY_DWORDS) * 4,
			false))
		return -EFAULT;
	return packet->run(cp);
}

static int step(struct processor *cp)
{
	bool filler;

	if (sim_vm_copy(cp->job, cp->ib.va, &cp->header, sizeof(cp->header), false))
		return -EFAULT;
	cp->body_va = cp->ib.va + 4;
	filler = FIELD_GET(HEADER_TYPE, cp->header) == TYPE_FILLER ||
		 cp->header == HEADER_ONE_DWORD_NOP;
	cp->count = filler ? 0 : FIELD_GET(HEADER_COUNT, cp->header) + 1;
	if (!filler && FIELD_GET(HEADER_TYPE, cp->header) != TYPE_PACKET)
		return refuse(cp, "not a type-3 packet");
	if (cp->count >= cp->ib.dwords)
		return refuse(cp, "runs past the end of its IB");

	cp->ib.va += (1 + cp->count) * 4;
	cp->ib.dwords -= 1 + cp->count;
	return (filler ? 0 : run_packet(cp)) ?: sim_job_spend(cp->job, PACKET_NS);
}

int sim_pm4_run(struct sim_job *job, struct sim_ib ib)
{
	struct processor cp = { .gpu = job->client->gpu, .job = job, .ib = ib };
	int err = sim_job_spend(job, IB_NS);

	while (!err && (cp.ib.dwords || cp.called)) {
		if (cp.ib.dwords) {
			err = step(&cp);
		} else {
			cp.ib = cp.caller;
			cp.called = false;
		}
	}
	return err;
}
