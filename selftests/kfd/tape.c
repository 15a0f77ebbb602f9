// SPDX-License-Identifier: MIT
/*
 * A real gfx9 capture as a tape. The runtime chooses where code is loaded, so the addresses in the
 * stream are moved to where the kernel is now. Nothing else in it changes.
 */
#include <err.h>
#include <stdio.h>
#include <sys/stat.h>

#include "kfd/kfd.h"
#include "traces/encoder.h"

/* Software, not the hardware, wrote the start of the file. */
#define FILE_HEADER_BYTES 8
#define TOKEN_TYPE GENMASK(3, 0)
#define TOKEN_PRIVILEGED_COMPUTE_REGISTER 5
#define TOKEN_PC 11
#define TOKEN_COMPUTE_REGISTER 15
#define REGISTER_NUMBER GENMASK(15, 9)
#define PAYLOAD_OFFSET 2
#define PC_DWORDS GENMASK_ULL(63, 16)

#define COMPUTE_PGM_LO 0x0c
#define COMPUTE_PGM_HI 0x0d
#define PGM_LO_BITS GENMASK_ULL(39, 8)
#define PGM_HI_BITS GENMASK_ULL(47, 40)

static u32 token_bytes(u32 type)
{
	const struct token_layout *token = gfx9_dialect.tokens;

	while (token->prefix != type)
		token++;
	return token->bits / 8;
}

/*
 * Moves a write to one of the two registers, and gives the part of the address that it
 * had. Code moves by whole pages, and a launch may start past the kernel's first bytes.
 */
static u64 move_program_address(u8 *token, u64 *entry)
{
	u32 number = FIELD_GET(REGISTER_NUMBER, get_le16(token));
	u64 bits = number == COMPUTE_PGM_LO ? PGM_LO_BITS : PGM_HI_BITS, old;

	if (number != COMPUTE_PGM_LO && number != COMPUTE_PGM_HI)
		return 0;
	old = FIELD_PREP(bits, get_le32(token + PAYLOAD_OFFSET));
	if (number == COMPUTE_PGM_LO)
		*entry += (old - *entry) % PAGE_SIZE;
	put_le32(token + PAYLOAD_OFFSET, (u32)FIELD_GET(bits, *entry));
	return old;
}

static void relocate(struct sim_stream stream, u64 entry)
{
	u64 old_entry = 0;

	for (u32 at = 0, size; at < stream.size; at += size) {
		u8 *token = stream.data + at;
		u32 type = *token & TOKEN_TYPE;

		size = token_bytes(type);
		if (at + size > stream.size)
			break;
		if (type == TOKEN_COMPUTE_REGISTER || type == TOKEN_PRIVILEGED_COMPUTE_REGISTER)
			old_entry |= move_program_address(token, &entry);
		else if (type == TOKEN_PC && FIELD_GET(PC_DWORDS, get_le64(token)))
			put_le64(token,
				 get_le64(token) + FIELD_PREP(PC_DWORDS, (entry - old_entry) / 4));
	}
}

struct sim_stream tape_stream(u32 engine, u64 entry)
{
	struct sim_stream stream = {};
	char path[2 * PATH_MAX];
	struct stat status;
	FILE *file;

	snprintf(path, sizeof(path), "%s/se%u.att", kfd.machine.tape, engine);
	if (stat(path, &status) || status.st_size <= FILE_HEADER_BYTES)
		return stream;
	stream.size = (u32)status.st_size - FILE_HEADER_BYTES;
	stream.data = malloc(stream.size);
	file = fopen(path, "re");
	if (!stream.data || !file || fseek(file, FILE_HEADER_BYTES, SEEK_SET) ||
	    fread(stream.data, stream.size, 1, file) != 1)
		err(1, "%s", path);
	fclose(file);
	relocate(stream, entry);
	return stream;
}
