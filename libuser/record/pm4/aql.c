// SPDX-License-Identifier: MIT
#include "record/pm4/aql.h"

#include "capture/status.h"
#include "record/pm4/packet.h"
#include "record/pm4/sqtt_registers.h"

#define SQ_THREAD_TRACE_USERDATA_2 0x30d08
#define SQ_THREAD_TRACE_USERDATA_3 0x30d0c
/* Words in the stream: "ROC" and the version of ROCm's markers; and "the GPU's clock follows". */
#define MARKER_ROCM 0x434f5200
#define MARKER_VERSION 0x80201
#define MARKER_REALTIME 5

#define IB_VALID BIT(23)
#define IB_CACHE_POLICY GENMASK(29, 28)
#define PREDICATE_XCCS GENMASK(31, 24)

/* How COPY_DATA's source and destination use the caches. */
#define SOURCE_STREAMING BIT(13)
#define DESTINATION_STREAMING BIT(25)
#define STREAMING (SOURCE_STREAMING | DESTINATION_STREAMING)
#define GFX12_LAST_USE (GENMASK(14, 13) | GENMASK(26, 25))

#define FLUSH_UNIT 256
#define FLUSH_POLL_INTERVAL 16
#define GFX9_FLUSH_ALL_CACHES 0x28c40000
#define RDNA_WRITE_BACK_L2 0x18000

#define GFX9_HIGH_WATER 6
#define GFX9_TOKENS 0xbc6f
#define GFX9_TOKENS_REGISTERS GENMASK(19, 16)
#define GFX9_MODE (GFX9_MODE_COMPUTE_STAGE | GFX9_MODE_AUTOFLUSH)
/* aqlprofile's wait names this dword, which is no register, and asks for what always holds. */
#define GFX9_NOMINAL_WAIT 0x338

#define RDNA_FINISH_PENDING GENMASK(9, 2)
#define MASK_COMPUTE_STAGE BIT(16)
#define MASK_NO_OTHER_SHADER_DATA BIT(17)
#define CTRL_RDNA (CTRL_COMMON | CTRL_LOW_WATER | CTRL_AUTO_FLUSH)
#define CTRL_GFX10_DROP_ON_STALL BIT(12)
#define CTRL_GFX11_SHADER_STALLS GENMASK(12, 11)
#define TOKENS_NO_UTILISATION_OR_ALLOCATION GENMASK(10, 9)
#define TOKENS_NONE (GENMASK(10, 0) | GENMASK(25, 24))
#define TOKENS_COMPUTE_REGISTERS BIT(19)
#define TOKENS_GFX12_REGISTERS GENMASK(20, 16)
#define TOKENS_NO_OTHER_REGISTERS GENMASK(27, 26)
#define TOKENS_GFX12_NO_REGISTERS GENMASK(28, 26)
#define TOKENS_GFX12_ALL_DETAIL BIT(31)

/* What differs between aqlprofile's RDNA generations. */
struct rdna_values {
	u32 control, mask, tokens, no_tokens;
	u32 copy_flags, poll_interval;
};

static const struct rdna_values gfx10 = {
	.control = CTRL_RDNA | CTRL_GFX10_STALLS | CTRL_GFX10_DROP_ON_STALL | CTRL_UTIL_TIMER |
		   CTRL_REALTIME_EVERY_4096,
	.mask = MASK_COMPUTE_STAGE,
	.tokens = TOKENS_COMPUTE_REGISTERS | TOKENS_NO_UTILISATION_OR_ALLOCATION,
	.no_tokens = TOKENS_NONE,
	.poll_interval = WAIT_POLL_INTERVAL,
};

static const struct rdna_values gfx11 = {
	.control = CTRL_RDNA | CTRL_GFX11_SHADER_STALLS | CTRL_UTIL_TIMER |
		   CTRL_REALTIME_EVERY_4096,
	.mask = MASK_COMPUTE_STAGE | MASK_NO_OTHER_SHADER_DATA,
	.tokens = TOKENS_COMPUTE_REGISTERS | TOKENS_NO_UTILISATION_OR_ALLOCATION |
		  TOKENS_NO_OTHER_REGISTERS,
	.no_tokens = TOKENS_NONE | TOKENS_NO_OTHER_REGISTERS,
	.poll_interval = FLUSH_POLL_INTERVAL,
};

static const struct rdna_values gfx12 = {
	.control = CTRL_RDNA | CTRL_GFX11_SHADER_STALLS | CTRL_GFX12_UTIL_TIMER,
	.mask = MASK_COMPUTE_STAGE | MASK_NO_OTHER_SHADER_DATA,
	.tokens = TOKENS_GFX12_REGISTERS | TOKENS_GFX12_NO_BARRIER_WAITS |
		  TOKENS_NO_OTHER_REGISTERS | TOKENS_GFX12_ALL_DETAIL,
	.no_tokens = TOKENS_NONE | TOKENS_GFX12_NO_REGISTERS,
	.copy_flags = GFX12_LAST_USE,
	.poll_interval = WAIT_POLL_INTERVAL,
};

static const struct rdna_values *const rdna_values[GENERATION_COUNT] = {
	[GFX10] = &gfx10,   [GFX10_3] = &gfx10, [GFX11] = &gfx11,
	[GFX11_5] = &gfx11, [GFX12] = &gfx12,
};

struct builder {
	struct pm4 pm4;
	const struct aql_plan *plan;
	const struct sqtt_registers *regs;
	const struct rdna_values *rdna;
	struct trace_addresses addresses;
	u64 data_size;
	size_t predicate_end; /* where the packets that the last PRED_EXEC covers begin */
};

#define for_each_traced(engine, plan)                                     \
	for (u32 engine = 0; (engine) < (plan)->engine_count; (engine)++) \
		if ((plan)->engines & BIT(engine))

static u64 aql_buffer_size(const struct aql_plan *plan, u32 engine)
{
	if (!(plan->engines & BIT(engine)))
		return SQTT_PAGE_SIZE;
	return plan->detail_engines & BIT(engine) ? plan->detail_size : plan->other_size;
}

static u64 buffer_offset(const struct aql_plan *plan, u32 engine)
{
	u64 offset = 0;

	while (engine--)
		offset += aql_buffer_size(plan, engine);
	return offset;
}

u64 aql_data_size(const struct aql_plan *plan)
{
	return buffer_offset(plan, plan->engine_count);
}

static u64 first_page(const struct builder *builder, u32 engine)
{
	return (builder->addresses.data + buffer_offset(builder->plan, engine)) / SQTT_PAGE_SIZE;
}

static u32 page_count(const struct builder *builder, u32 engine)
{
	return (u32)(aql_buffer_size(builder->plan, engine) / SQTT_PAGE_SIZE);
}

static u32 unwanted_tokens(const struct aql_plan *plan, bool detail)
{
	u32 left_out = detail ? 0 : DETAIL_TOKEN_CLASSES | BIT(TOKENS_READINESS);

	return sqtt_unwanted_tokens(plan->generation, plan->tokens & ~left_out);
}

static u32 engines_per_xcc(const struct aql_plan *plan)
{
	return plan->engine_count / plan->xccs;
}

static void set(struct builder *builder, u32 reg, u32 value)
{
	pm4_set(&builder->pm4, reg, value);
}

static void copy(struct builder *builder, enum place from, u64 source, enum place to,
		 u64 destination, u32 flags)
{
	packet(&builder->pm4, OP_COPY_DATA, 0, DATA_SOURCE(from) | DATA_DESTINATION(to) | flags,
	       ADDRESS(source), ADDRESS(destination));
}

static enum place place_of(u32 reg)
{
	return reg < SH_REGISTERS ? PLACE_PRIVILEGED_REGISTER : PLACE_REGISTER;
}

static void set_by_copy(struct builder *builder, u32 reg, u32 value)
{
	copy(builder, PLACE_IMMEDIATE, value, place_of(reg), reg / 4,
	     builder->rdna ? builder->rdna->copy_flags : 0);
}

static void broadcast(struct builder *builder)
{
	set(builder, GRBM_GFX_INDEX, GRBM_BROADCAST);
}

static void select_engine(struct builder *builder, u32 engine)
{
	set(builder, GRBM_GFX_INDEX,
	    GRBM_ALL_INSTANCES | FIELD_PREP(GRBM_ENGINE, engine % engines_per_xcc(builder->plan)));
}

static void wait_idle(struct builder *builder)
{
	packet(&builder->pm4, OP_EVENT_WRITE, 0, EVENT_CS_PARTIAL_FLUSH);
}

/* Every XCC runs a queue's packets. Only @xcc runs those from here to end_xcc(). */
static void begin_xcc(struct builder *builder, u32 xcc)
{
	if (builder->plan->xccs > 1)
		packet(&builder->pm4, OP_PRED_EXEC, 0, FIELD_PREP(PREDICATE_XCCS, BIT(xcc)));
	builder->predicate_end = builder->pm4.packets.size;
}

static void end_xcc(struct builder *builder)
{
	struct buffer *packets = &builder->pm4.packets;
	u8 *predicate;

	if (builder->plan->xccs == 1 || packets->failed)
		return;
	predicate = packets->bytes + builder->predicate_end - sizeof(u32);
	put_le32(predicate, get_le32(predicate) |
				    (u32)((packets->size - builder->predicate_end) / sizeof(u32)));
}

static u64 status_address(const struct builder *builder, u32 index)
{
	return builder->addresses.status + index * sizeof(struct saved_status);
}

static void save_status(struct builder *builder, u32 engine, enum place to, u32 flags)
{
	const struct sqtt_registers *regs = builder->regs;

#define save(field)                                                                  \
	copy(builder, place_of(regs->field), regs->field / 4, to,                    \
	     status_address(builder, engine) + offsetof(struct saved_status, field), \
	     flags | DATA_CONFIRM)
	save(status);
	save(counter);
	save(write_pointer);
#undef save
}

static void flush(struct builder *builder, u64 address, u64 size)
{
	u64 units = DIV_ROUND_UP(size, FLUSH_UNIT), first = address / FLUSH_UNIT;

	if (builder->rdna)
		packet(&builder->pm4, OP_ACQUIRE_MEM, 0, 0, ADDRESS(units), ADDRESS(first),
		       FLUSH_POLL_INTERVAL, RDNA_WRITE_BACK_L2);
	else
		packet(&builder->pm4, OP_ACQUIRE_MEM, 0, GFX9_FLUSH_ALL_CACHES, ADDRESS(units),
		       ADDRESS(first), FLUSH_POLL_INTERVAL);
}

static void flush_statuses(struct builder *builder)
{
	flush(builder, builder->addresses.status,
	      builder->plan->engine_count * sizeof(struct saved_status));
}

static void mark_as_rocm(struct builder *builder)
{
	wait_idle(builder);
	set(builder, SQ_THREAD_TRACE_USERDATA_2, MARKER_ROCM);
	set(builder, SQ_THREAD_TRACE_USERDATA_2, MARKER_VERSION);
}

/* gfx9 has no token for the realtime clock, so each traced XCC writes its own as a marker. */
static void mark_realtime(struct builder *builder, u32 which)
{
	const struct aql_plan *plan = builder->plan;
	const u32 each = engines_per_xcc(plan), marker = SQ_THREAD_TRACE_USERDATA_3 / 4;

	for (u32 xcc = 0; xcc < plan->xccs; xcc++) {
		u64 clock = status_address(builder, xcc) + offsetof(struct saved_status, clocks) +
			    which * sizeof(u64);

		if (!(plan->engines >> xcc * each & GENMASK(each - 1, 0)))
			continue;
		begin_xcc(builder, xcc);
		broadcast(builder);
		set(builder, SQ_THREAD_TRACE_USERDATA_3, MARKER_REALTIME);
		copy(builder, PLACE_TIMESTAMP, 0, PLACE_MEMORY, clock,
		     STREAMING | COPY_64_BITS | DATA_CONFIRM);
		copy(builder, PLACE_FROM_MEMORY, clock, PLACE_REGISTER, marker, STREAMING);
		copy(builder, PLACE_FROM_MEMORY, clock + sizeof(u32), PLACE_REGISTER, marker,
		     STREAMING);
		copy(builder, PLACE_TIMESTAMP, 0, PLACE_REGISTER, marker, STREAMING | DATA_CONFIRM);
		end_xcc(builder);
	}
}

static void set_gfx9_tokens(struct builder *builder, bool detail)
{
	set(builder, builder->regs->token_mask,
	    GFX9_TOKENS_REGISTERS | (GFX9_TOKENS & ~unwanted_tokens(builder->plan, detail)));
}

static void start_gfx9(struct builder *builder)
{
	const struct sqtt_registers *regs = builder->regs;
	const struct aql_plan *plan = builder->plan;

	broadcast(builder);
	wait_idle(builder);
	set(builder, regs->mask, regs->mask_bits | FIELD_PREP(GFX9_MASK_CU, plan->cu));
	set_gfx9_tokens(builder, true);
	set(builder, regs->control, GFX9_MODE);
	set(builder, GFX9_HIWATER, GFX9_HIGH_WATER);
	for_each_traced(engine, plan)
	{
		begin_xcc(builder, engine / engines_per_xcc(plan));
		select_engine(builder, engine);
		if (!(plan->detail_engines & BIT(engine)))
			set_gfx9_tokens(builder, false);
		set(builder, GFX9_TOKEN_MASK2, UINT32_MAX);
		set_by_copy(builder, regs->status, 0);
		set(builder, regs->base, (u32)first_page(builder, engine));
		set(builder, regs->base_high, (u32)(first_page(builder, engine) >> 32));
		set(builder, regs->size, page_count(builder, engine));
		set(builder, GFX9_CTRL, GFX9_CTRL_RESET_BUFFER);
		wait_idle(builder);
		set(builder, regs->control,
		    GFX9_MODE | FIELD_PREP(status_layout_of(GFX9)->mode, 1));
		end_xcc(builder);
	}
	mark_as_rocm(builder);
	mark_realtime(builder, 0);
}

static void stop_gfx9(struct builder *builder)
{
	const struct sqtt_registers *regs = builder->regs;
	const struct aql_plan *plan = builder->plan;

	broadcast(builder);
	wait_idle(builder);
	mark_realtime(builder, 1);
	wait_idle(builder);
	set(builder, regs->control, GFX9_MODE);
	wait_idle(builder);
	for_each_traced(engine, plan)
	{
		begin_xcc(builder, engine / engines_per_xcc(plan));
		select_engine(builder, engine);
		packet(&builder->pm4, OP_WAIT_REG_MEM, 0, WAIT_NOT_EQUAL, GFX9_NOMINAL_WAIT, 0, 1,
		       status_layout_of(GFX9)->busy, WAIT_POLL_INTERVAL);
		save_status(builder, engine, PLACE_MEMORY, STREAMING);
		end_xcc(builder);
	}
	broadcast(builder);
	flush_statuses(builder);
	flush(builder, builder->addresses.data, builder->data_size);
	set(builder, regs->size, 0);
	set(builder, GFX9_CTRL, GFX9_CTRL_RESET_BUFFER);
	wait_idle(builder);
	flush_statuses(builder);
	wait_idle(builder);
}

static void set_rdna(struct builder *builder, u32 reg, u32 value)
{
	if (builder->rdna == &gfx11)
		set(builder, reg, value);
	else
		set_by_copy(builder, reg, value);
}

static void start_rdna_engine(struct builder *builder, u32 engine)
{
	const struct sqtt_registers *regs = builder->regs;
	const struct rdna_values *values = builder->rdna;
	const struct aql_plan *plan = builder->plan;
	u64 page = first_page(builder, engine);
	u32 tokens = values->tokens | unwanted_tokens(plan, plan->detail_engines & BIT(engine));

	select_engine(builder, engine);
	if (plan->generation == GFX12) {
		set_rdna(builder, regs->size, page_count(builder, engine));
		set_rdna(builder, regs->base, (u32)page);
		set_rdna(builder, regs->base_high, (u32)(page >> 32));
		set_rdna(builder, regs->write_pointer, 0);
	} else {
		set_rdna(builder, regs->size,
			 FIELD_PREP(SIZE_PAGES, page_count(builder, engine)) |
				 FIELD_PREP(SIZE_BASE_HIGH, page >> 32));
		set_rdna(builder, regs->base, (u32)page);
	}
	set_rdna(builder, regs->mask,
		 values->mask | FIELD_PREP(MASK_SIMD, plan->simd) | FIELD_PREP(MASK_WGP, plan->cu));
	set_rdna(builder, regs->token_mask,
		 plan->engines & BIT(engine) ? tokens : values->no_tokens);
	set_rdna(builder, regs->control,
		 values->control | FIELD_PREP(status_layout_of(plan->generation)->mode, 1));
}

static void start_rdna(struct builder *builder)
{
	const struct aql_plan *plan = builder->plan;

	broadcast(builder);
	set_by_copy(builder, builder->regs->status, 0);
	if (plan->generation == GFX12)
		set_rdna(builder, SPI_SQG_EVENT_CTL, SPI_SQG_EVENTS);
	for (u32 engine = 0; engine < plan->engine_count; engine++)
		start_rdna_engine(builder, engine);
	for_each_traced(engine, plan)
	{
		select_engine(builder, engine);
		set(builder, COMPUTE_THREAD_TRACE_ENABLE, 1);
	}
	broadcast(builder);
	mark_as_rocm(builder);
}

static void wait_until_clear(struct builder *builder, u32 bits)
{
	packet(&builder->pm4, OP_WAIT_REG_MEM, 0, WAIT_EQUAL, builder->regs->status / 4, 0, 0, bits,
	       builder->rdna->poll_interval);
}

static void stop_rdna(struct builder *builder)
{
	const struct aql_plan *plan = builder->plan;

	broadcast(builder);
	wait_idle(builder);
	broadcast(builder);
	set(builder, COMPUTE_THREAD_TRACE_ENABLE, 0);
	if (plan->generation == GFX12)
		pm4_event(&builder->pm4, EVENT_THREAD_TRACE_FINISH);
	if (plan->bad_finish)
		wait_idle(builder);
	else
		wait_until_clear(builder, RDNA_FINISH_PENDING);
	set_rdna(builder, builder->regs->control, builder->rdna->control);
	wait_until_clear(builder, status_layout_of(plan->generation)->busy);
	for (u32 engine = 0; engine < plan->engine_count; engine++) {
		select_engine(builder, engine);
		save_status(builder, engine, PLACE_L2, builder->rdna->copy_flags);
	}
	broadcast(builder);
	if (builder->rdna != &gfx10)
		flush_statuses(builder);
	wait_idle(builder);
}

static void describe_buffers(const struct builder *builder, struct trace_packets *packets)
{
	const struct aql_plan *plan = builder->plan;

	packets->line_mask = status_layout_of(plan->generation)->offset;
	for_each_traced(engine, plan)
	{
		packets->engines[engine].offset = buffer_offset(plan, engine);
		packets->engines[engine].size = aql_buffer_size(plan, engine);
		/* Only there does the write pointer start at the buffer's address. */
		if (plan->generation == GFX11)
			packets->engines[engine].first_line = (u32)(first_page(builder, engine) *
								    SQTT_PAGE_SIZE /
								    TRACE_LINE_BYTES);
	}
}

int aql_build(const struct aql_plan *plan, struct trace_addresses addresses, u64 data_size,
	      struct trace_packets *packets)
{
	struct builder builder = { .pm4 = { .generation = plan->generation,
					    .queue = QUEUE_COMPUTE },
				   .plan = plan,
				   .regs = sqtt_registers_of(plan->generation),
				   .rdna = rdna_values[plan->generation],
				   .addresses = addresses,
				   .data_size = data_size };
	struct buffer *built = &builder.pm4.packets;
	bool failed;

	*packets = (struct trace_packets){
		.ib_flags = IB_VALID |
			    FIELD_PREP(IB_CACHE_POLICY, plan->generation == GFX12 ? 3 : 1),
	};
	(builder.rdna ? start_rdna : start_gfx9)(&builder);
	packets->start_dwords = (u32)(built->size / sizeof(u32));
	(builder.rdna ? stop_rdna : stop_gfx9)(&builder);
	packets->stop_dwords = (u32)(built->size / sizeof(u32)) - packets->start_dwords;
	describe_buffers(&builder, packets);

	failed = built->failed || built->size > sizeof(packets->dwords);
	if (!failed)
		memcpy(packets->dwords, built->bytes, built->size);
	buffer_free(built);
	return failed ? -ENOMEM : 0;
}
