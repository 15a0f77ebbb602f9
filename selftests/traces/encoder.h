/* SPDX-License-Identifier: MIT */
/* Tokens, by name and named fields, into a stream of bits. */
#ifndef TRACES_ENCODER_H
#define TRACES_ENCODER_H

#include "base/bytes.h"
#include "base/diag.h"
#include "code/isa/isa.h"

#define FIELDS_MAX 12

struct field_layout {
	const char *name;
	u8 high, low;
	u32 usual;	/* if it is not given */
	bool in_dwords; /* given as a byte address, stored divided by 4 */
};

/* clang-format off */
#define F(name, high, low) { name, high, low, 0, false }
#define USUALLY(name, high, low, value) { name, high, low, value, false }
#define ADDRESS(name, high, low) { name, high, low, 0, true }
#define NONE { { 0 } }
/* clang-format on */

struct token_layout {
	const char *name;
	u32 generations; /* a bit for each */
	u8 bits;
	u32 prefix;
	u8 delta_high, delta_low; /* both 0 if it has no delta */
	struct field_layout fields[FIELDS_MAX];
};

/* A list of these ends with a NULL name. */
struct field_value {
	const char *name;
	u64 value;
};

#define FIELDS(...) ((const struct field_value[]){ __VA_ARGS__, { 0 } })

/* The first failure is kept in @error, and later calls do nothing. */
struct encoder {
	const struct target *target;
	const struct dialect *dialect;
	struct buffer bytes;
	u64 bit_count;
	u64 clock; /* of the last token */
	u64 time;  /* of the next */
	int error;
	struct diag *diag;
};

struct launch {
	u64 pc;
	u64 me, pipe;
	u64 group[3];
	u64 wave64;
	u64 low_only; /* leave out the high PC register, as Mesa may */
};

struct place {
	u32 cu, simd, slot;
};

enum exec_unit {
	EXEC_SCALAR,
	EXEC_VECTOR,
	EXEC_LDS,
	EXEC_MEMORY
};

/* What differs between gfx9's traces and RDNA's. */
struct dialect {
	const struct token_layout *tokens; /* ends with a NULL name */
	const char *unit_field;		   /* what tokens call a place's @cu */
	u32 cycles_per_step;		   /* of a delta, and of issue */
	/* Emits filler until at most @room steps remain before encoder->time. */
	void (*pass_time)(struct encoder *encoder, u64 room);
	void (*write_compute_register)(struct encoder *encoder, const struct launch *launch,
				       u32 reg, u64 value);
	void (*initiate)(struct encoder *encoder, const struct launch *launch, u32 initiator);

	/* For playing a kernel on SIMD 0 of the traced unit. */
	void (*stall)(struct encoder *encoder, u32 slot);
	void (*issue)(struct encoder *encoder, u32 slot, struct insn insn, bool taken);

	/* NULL on gfx9, whose hardware has no such tokens. */
	void (*stamp_realtime)(struct encoder *encoder, u64 value);
	/* @units has a bit for each enum exec_unit that takes up an instruction now. */
	void (*execute)(struct encoder *encoder, u32 units);
	/* What follows the start of a dispatch's last wave. */
	void (*end_launch)(struct encoder *encoder, const struct launch *launch);
};

extern const struct dialect gfx9_dialect, rdna_dialect;

#define encoder_fail(encoder, ...)                                                          \
	do {                                                                                \
		if (!(encoder)->error)                                                      \
			(encoder)->error = diag_fail((encoder)->diag, EINVAL, __VA_ARGS__); \
	} while (0)

/* At encoder->time. @fields may be NULL. */
void emit_token(struct encoder *encoder, const char *name, const struct field_value *fields);

/* With a delta of 0, leaving the clock to the caller. */
void emit_untimed(struct encoder *encoder, const char *name, const struct field_value *fields);

void emit_bits(struct encoder *encoder, unsigned __int128 value, u32 count);
void emit_placed(struct encoder *encoder, const char *name, struct place place);
void emit_dispatch(struct encoder *encoder, const struct launch *launch);

/* RGP's way, two registers in turn; or ROCm's, always the first. */
void emit_user_data(struct encoder *encoder, const u32 *dwords, size_t count, bool alternate);

#endif
