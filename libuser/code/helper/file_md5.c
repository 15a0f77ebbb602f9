// SPDX-License-Identifier: MIT
/* The layout is that of DWARF 5, section 6.2.4. */
#include <dwarf.h>

#include "code/helper/file_md5.h"

#define FIRST_VERSION_WITH_MD5 5
/* The sizes of an address and a segment selector; then five settings of the line program. */
#define SIZE_FIELDS 2
#define PROGRAM_FIELDS 5

/* A form that compilers do not use here ends the reading. */
static void skip_value(struct cursor *cursor, u64 form, size_t offset_size)
{
	/* clang-format off */
	switch (form) {
	case DW_FORM_string:	cursor_take(cursor, strnlen((const char *)cursor->at, cursor->left) + 1); break;
	case DW_FORM_strp:
	case DW_FORM_line_strp:	cursor_take(cursor, offset_size); break;
	case DW_FORM_udata:	cursor_varint(cursor); break;
	case DW_FORM_block:	cursor_take(cursor, cursor_varint(cursor)); break;
	case DW_FORM_data1:	cursor_u8(cursor); break;
	case DW_FORM_data2:	cursor_u16(cursor); break;
	case DW_FORM_data4:	cursor_u32(cursor); break;
	case DW_FORM_data8:	cursor_u64(cursor); break;
	case DW_FORM_data16:	cursor_take(cursor, MD5_SIZE); break;
	default:		cursor->overrun = true;
	}
	/* clang-format on */
}

/* A list of folders or of files: what each field means and its form, then the entries. */
static void read_entries(struct cursor *header, size_t offset_size, struct file_md5s *md5s)
{
	/* Assemblers give this to a file whose MD5 they were not told. */
	static const u8 unknown[MD5_SIZE];
	u8 field_count = cursor_u8(header);
	struct cursor fields = *header;

	for (u32 i = 0; i < 2U * field_count; i++)
		cursor_varint(header);
	for (u64 left = cursor_varint(header); left && field_count; left--) {
		struct cursor field = fields;
		const u8 *md5 = NULL;

		for (u32 i = 0; i < field_count; i++) {
			u64 meaning = cursor_varint(&field), form = cursor_varint(&field);

			if (meaning == DW_LNCT_MD5 && form == DW_FORM_data16)
				md5 = header->at;
			skip_value(header, form, offset_size);
		}
		if (header->overrun || (md5s && !vec_push(&md5s->all)))
			return;
		if (md5s && md5 && memcmp(md5, unknown, MD5_SIZE))
			*vec_last(&md5s->all) = md5;
	}
}

void file_md5s_read(struct cursor table, struct file_md5s *md5s)
{
	size_t offset_size = sizeof(u32);

	if (cursor_u32(&table) == DWARF3_LENGTH_64_BIT) {
		offset_size = sizeof(u64);
		cursor_u64(&table);
	}
	if (cursor_u16(&table) < FIRST_VERSION_WITH_MD5)
		return;
	cursor_take(&table, SIZE_FIELDS + offset_size + PROGRAM_FIELDS);
	/* The number of operands of each standard opcode, counted from 1. */
	cursor_take(&table, cursor_u8(&table) - 1U);
	read_entries(&table, offset_size, NULL);
	read_entries(&table, offset_size, md5s);
}
