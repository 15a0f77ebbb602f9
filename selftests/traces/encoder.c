// SPDX-License-Identifier: MIT
#include "traces/encoder.h"

/* Compute registers, in dwords from COMPUTE_DISPATCH_INITIATOR. */
#define COMPUTE_NUM_THREAD_X 0x07
#define COMPUTE_PGM_LO 0x0c
#define COMPUTE_PGM_HI 0x0d
#define KERNEL_ALIGNMENT 256
#define PGM_LO_BITS GENMASK_ULL(39, 8)
#define PGM_HI_BITS GENMASK_ULL(47, 40)
#define INITIATOR_COMPUTE_SHADER_EN BIT(0)
#define INITIATOR_CS_W32_EN BIT(15)
#define SQ_THREAD_TRACE_USERDATA_2 0xc342U

void emit_bits(struct encoder *encoder, unsigned __int128 value, u32 count)
{
	for (; count && !encoder->error; count -= 4, value >>= 4, encoder->bit_count += 4) {
		u8 nibble = value & 0xf;

		if (encoder->bit_count % 8)
			encoder->bytes.bytes[encoder->bytes.size - 1] |= (u8)(nibble << 4);
		else
			buffer_u8(&encoder->bytes, nibble);
		if (encoder->bytes.failed)
			encoder->error = diag_no_memory(encoder->diag);
	}
}

static const struct token_layout *find_token(struct encoder *encoder, const char *name)
{
	for (const struct token_layout *token = encoder->dialect->tokens; token->name; token++) {
		if (token->generations & BIT(encoder->target->generation) &&
		    !strcmp(token->name, name))
			return token;
	}
	encoder_fail(encoder, "%s has no token '%s'", encoder->target->name, name);
	return NULL;
}

static const struct field_layout *find_field(const struct token_layout *token, const char *name)
{
	for (size_t i = 0; i < FIELDS_MAX && token->fields[i].name; i++) {
		if (!strcmp(token->fields[i].name, name))
			return &token->fields[i];
	}
	return NULL;
}

static void encode(struct encoder *encoder, const struct token_layout *token,
		   const struct field_value *fields, u64 delta)
{
	unsigned __int128 word = token->prefix | delta << token->delta_low;

	for (size_t i = 0; i < FIELDS_MAX && token->fields[i].name; i++)
		word |= (unsigned __int128)token->fields[i].usual << token->fields[i].low;

	for (; fields && fields->name; fields++) {
		const struct field_layout *field = find_field(token, fields->name);
		u64 value, most;

		if (!field) {
			encoder_fail(encoder, "'%s' has no field '%s'", token->name, fields->name);
			return;
		}
		value = field->in_dwords ? fields->value / 4 : fields->value;
		most = GENMASK_ULL(field->high - field->low, 0);
		if (value > most)
			encoder_fail(encoder, "%s=%" PRIu64 " does not fit", field->name,
				     fields->value);
		word &= ~((unsigned __int128)most << field->low);
		word |= (unsigned __int128)value << field->low;
	}
	emit_bits(encoder, word, token->bits);
}

void emit_untimed(struct encoder *encoder, const char *name, const struct field_value *fields)
{
	const struct token_layout *token = find_token(encoder, name);

	if (token)
		encode(encoder, token, fields, 0);
}

void emit_token(struct encoder *encoder, const char *name, const struct field_value *fields)
{
	const struct token_layout *token = find_token(encoder, name);
	u32 step = encoder->dialect->cycles_per_step;

	if (encoder->time < encoder->clock)
		encoder_fail(encoder, "time runs backwards from %" PRIu64, encoder->clock);
	if (encoder->time % step)
		encoder_fail(encoder, "time moves in steps of %u", step);
	if (!token || encoder->error)
		return;
	encoder->dialect->pass_time(
		encoder, token->delta_high ? GENMASK(token->delta_high - token->delta_low, 0) : 0);
	encode(encoder, token, fields, (encoder->time - encoder->clock) / step);
	encoder->clock = encoder->time;
}

void emit_placed(struct encoder *encoder, const char *name, struct place place)
{
	emit_token(encoder, name,
		   FIELDS({ encoder->dialect->unit_field, place.cu }, { "simd", place.simd },
			  { "slot", place.slot }));
}

void emit_dispatch(struct encoder *encoder, const struct launch *launch)
{
	const struct dialect *dialect = encoder->dialect;
	bool wave32 = target_is_rdna(encoder->target) && !launch->wave64;

	if (launch->pc % KERNEL_ALIGNMENT)
		encoder_fail(encoder, "a kernel starts at a multiple of %d; use .p2align 8",
			     KERNEL_ALIGNMENT);
	dialect->write_compute_register(encoder, launch, COMPUTE_PGM_LO,
					FIELD_GET(PGM_LO_BITS, launch->pc));
	if (!launch->low_only)
		dialect->write_compute_register(encoder, launch, COMPUTE_PGM_HI,
						FIELD_GET(PGM_HI_BITS, launch->pc));
	for (u32 axis = 0; axis < ARRAY_SIZE(launch->group); axis++)
		dialect->write_compute_register(encoder, launch, COMPUTE_NUM_THREAD_X + axis,
						launch->group[axis]);
	dialect->initiate(encoder, launch,
			  INITIATOR_COMPUTE_SHADER_EN | (wave32 ? INITIATOR_CS_W32_EN : 0));
}

void emit_user_data(struct encoder *encoder, const u32 *dwords, size_t count, bool alternate)
{
	for (size_t i = 0; i < count; i++)
		emit_token(encoder, "reg",
			   FIELDS({ "reg", SQ_THREAD_TRACE_USERDATA_2 + (alternate ? i % 2 : 0) },
				  { "value", dwords[i] }));
}
