// SPDX-License-Identifier: MIT
/* Small code objects that ask for much time or memory. */
#include "unit/code/code_support.h"

#include <dwarf.h>
#include <elf.h>
#include <limits.h>
#include <zlib.h>

#include "code/helper/dwarf.h"
#include "code/object/elf_file.h"

static Elf64_Shdr section_at(const struct buffer *file, u64 offset)
{
	Elf64_Shdr section;

	memcpy(&section, file->bytes + offset, sizeof(section));
	return section;
}

/* Where the header of section @name lies. */
static u64 find_section(const struct buffer *file, const char *name)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)file->bytes;
	Elf64_Shdr names = section_at(file, header->e_shoff + header->e_shstrndx * sizeof(names));

	for (u64 at = header->e_shoff;; at += sizeof(Elf64_Shdr)) {
		assert_true(at < file->size);
		if (!strcmp((char *)file->bytes + names.sh_offset + section_at(file, at).sh_name,
			    name))
			return at;
	}
}

static void load_fixture(struct buffer *file, const char *name)
{
	struct source source = fixture_source(name);

	buffer_add(file, read_file(source.path, NULL), source.size);
}

/* Moves section @name to @size new zeros at the end of the file. */
static u8 *replace_section(struct buffer *file, const char *name, size_t size)
{
	u64 at = find_section(file, name);

	put_le64(file->bytes + at + offsetof(Elf64_Shdr, sh_offset), file->size);
	put_le64(file->bytes + at + offsetof(Elf64_Shdr, sh_size), size);
	return buffer_extend(file, size);
}

static void symbols_cannot_all_share_one_long_name(void **state __maybe_unused)
{
	const size_t length = KIB(100);
	struct buffer file = { 0 };
	struct code_image *image;
	struct source source;

	load_fixture(&file, "gfx1100");
	memset(replace_section(&file, ".strtab", length + 1), 'a', length);
	replace_section(&file, ".symtab", 1000 * sizeof(Elf64_Sym));
	source = source_from_memory("bomb.co", file.bytes, file.size);
	image = open_image(&source);
	assert_contains(image_damage(image) ?: "", "too many of its symbols share long names");
	image_close(image);
	buffer_free(&file);
}

static void notes_cannot_all_be_the_same_bytes(void **state __maybe_unused)
{
	const u16 copies = 100;
	struct resource_table table = { 0 };
	struct buffer file = { 0 };
	struct code_image *image;
	struct diag diag = { 0 };
	struct source source;
	Elf64_Shdr note;

	add_relocatable(&file, 0, 64, 0);
	note = section_at(&file, file.size - sizeof(note));
	for (u32 i = 0; i < copies; i++)
		buffer_add(&file, &note, sizeof(note));
	((Elf64_Ehdr *)file.bytes)->e_shnum += copies;
	source = source_from_memory("bomb.co", file.bytes, file.size);
	image = open_image(&source);
	assert_int_equal(resources_read(image, &table, &diag), -EBADMSG);
	assert_contains(diag.error, "its notes overlap");
	resources_free(&table);
	image_close(image);
	buffer_free(&file);
}

#define DWARF_VERSION 4

struct dwarf {
	struct buffer abbreviations, units, lines;
	u64 kernel; /* where the code is */
};

/* Always three bytes. */
static void add_leb(struct buffer *to, u32 value)
{
	buffer_u8(to, (u8)value | 0x80);
	buffer_u8(to, (u8)(value >> 7) | 0x80);
	buffer_u8(to, (u8)(value >> 14));
}

/* Of a unit that has an address range, after @flags attributes that take no room in an entry. */
static void add_abbreviation(struct dwarf *dwarf, u32 code, u32 flags)
{
	static const u8 head[] = { DW_TAG_compile_unit, DW_CHILDREN_yes };
	static const u8 flag[] = { DW_AT_external, DW_FORM_flag_present };
	static const u8 range[] = {
		DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data1, 0, 0
	};

	add_leb(&dwarf->abbreviations, code);
	buffer_add(&dwarf->abbreviations, head, sizeof(head));
	while (flags--)
		buffer_add(&dwarf->abbreviations, flag, sizeof(flag));
	buffer_add(&dwarf->abbreviations, range, sizeof(range));
}

/* Gives where its length is, for end_part(). */
static size_t begin_part(struct buffer *to)
{
	buffer_u32(to, 0);
	return to->size - sizeof(u32);
}

static void end_part(struct buffer *to, size_t start)
{
	put_le32(to->bytes + start, (u32)(to->size - start - sizeof(u32)));
}

static size_t begin_unit(struct dwarf *dwarf)
{
	size_t start = begin_part(&dwarf->units);

	buffer_u16(&dwarf->units, DWARF_VERSION);
	buffer_u32(&dwarf->units, 0);
	buffer_u8(&dwarf->units, sizeof(u64));
	return start;
}

/* Up to its range, which is the kernel's first @size bytes. */
static void add_entry(struct dwarf *dwarf, u32 code, u8 size)
{
	add_leb(&dwarf->units, code);
	buffer_u64(&dwarf->units, dwarf->kernel);
	buffer_u8(&dwarf->units, size);
}

/* Each of its entries is inside the one before. */
static void add_unit(struct dwarf *dwarf, u32 code, u32 entries)
{
	size_t start = begin_unit(dwarf);

	while (entries--)
		add_entry(dwarf, code, UINT8_MAX);
	end_part(&dwarf->units, start);
}

static struct dwarf dwarf_for_fixture(void)
{
	struct source source = fixture_source("gfx1100");
	struct code_image *image = open_image(&source);
	struct dwarf dwarf = { .kernel = symbol_named(image, "tiled")->vaddr };

	image_close(image);
	return dwarf;
}

/* The fixture, with @dwarf in place of its own. Frees @dwarf's buffers. */
static struct source forge_object(struct buffer *file, struct dwarf *dwarf)
{
	static const char *const names[] = { ".debug_abbrev", ".debug_info", ".debug_line" };
	struct buffer *parts[] = { &dwarf->abbreviations, &dwarf->units, &dwarf->lines };

	load_fixture(file, "gfx1100");
	buffer_u8(&dwarf->abbreviations, 0);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (parts[i]->size)
			memcpy(replace_section(file, names[i], parts[i]->size), parts[i]->bytes,
			       parts[i]->size);
		buffer_free(parts[i]);
	}
	return source_from_memory("bomb.co", file->bytes, file->size);
}

/* libdw keeps a copy of the abbreviations for each unit: gigabytes, here. */
static void units_that_share_many_abbreviations(struct dwarf *dwarf)
{
	const u32 count = 10000;

	for (u32 code = 1; code <= count; code++) {
		add_abbreviation(dwarf, code, 0);
		add_unit(dwarf, count, 1);
	}
}

/* It goes through all of an entry's attributes to find the next entry: minutes, here. */
static void entries_that_share_many_attributes(struct dwarf *dwarf)
{
	add_abbreviation(dwarf, 1, 100000);
	add_unit(dwarf, 1, 20000);
}

/* Between two questions about a sound object, and with one warning. Frees @file. */
static void check_costs_only_itself(struct buffer *file)
{
	struct code_address address = { 0, dwarf_for_fixture().kernel };
	struct inspection inspection;
	struct source sources[2];
	struct buffer sound = { 0 };
	struct source_frame frame;

	/* Its code is too long for one answer, so it must be read again after the other's crash. */
	load_fixture(&sound, "gfx1100");
	replace_section(&sound, ".text", 2 * SPAN_SIZE);
	sources[0] = source_from_memory("sound.co", sound.bytes, sound.size);
	sources[1] = source_from_memory("bomb.co", file->bytes, file->size);
	inspection_open(&inspection, sources, ARRAY_SIZE(sources));

	inspect_frames(inspection.inspector, (struct code_address){ 0, address.vaddr + SPAN_SIZE },
		       &frame, 1);
	for (u64 vaddr = address.vaddr; vaddr < address.vaddr + 8; vaddr += 4)
		assert_int_equal(inspect_frames(inspection.inspector,
						(struct code_address){ 1, vaddr }, &frame, 1),
				 0);
	assert_int_equal(inspect_frames(inspection.inspector, address, &frame, 1), 1);
	assert_contains(frame.file, "kernels.cl");
	assert_int_equal(inspection.heard.counts[DIAG_WARNING], 1);
	assert_contains(inspection.heard.text, "bomb.co: offset 0: source lines are missing");
	assert_contains(inspection.heard.text, "more time or memory than is allowed");

	inspection_close(&inspection);
	buffer_free(&sound);
	buffer_free(file);
}

static void costly_dwarf_costs_only_its_own_lines(void **state __maybe_unused)
{
	static void (*const crafts[])(struct dwarf *) = { units_that_share_many_abbreviations,
							  entries_that_share_many_attributes };

	for (size_t i = 0; i < ARRAY_SIZE(crafts); i++) {
		struct dwarf dwarf = dwarf_for_fixture();
		struct buffer file = { 0 };

		crafts[i](&dwarf);
		forge_object(&file, &dwarf);
		check_costs_only_itself(&file);
	}
}

/* Each byte of this line program is a row, which takes libdw a hundred. */
static void compressed_dwarf_has_a_limit(void **state __maybe_unused)
{
	const size_t rows = MIB(2);
	Elf64_Chdr compression = { .ch_type = ELFCOMPRESS_ZLIB, .ch_addralign = 1 };
	struct buffer file = { 0 }, lines = { 0 };
	static u8 packed[KIB(16)];
	uLongf size = sizeof(packed);
	Elf64_Shdr section;
	u64 header;
	u8 *to;

	load_fixture(&file, "gfx1100");
	header = find_section(&file, ".debug_line");
	section = section_at(&file, header);
	buffer_add(&lines, file.bytes + section.sh_offset, section.sh_size);
	memset(buffer_extend(&lines, rows), UINT8_MAX, rows);
	end_part(&lines, 0);
	compression.ch_size = lines.size;
	assert_int_equal(compress(packed, &size, lines.bytes, lines.size), Z_OK);
	buffer_free(&lines);

	put_le64(file.bytes + header + offsetof(Elf64_Shdr, sh_flags), SHF_COMPRESSED);
	to = replace_section(&file, ".debug_line", sizeof(compression) + size);
	memcpy(mempcpy(to, &compression, sizeof(compression)), packed, size);
	check_costs_only_itself(&file);
}

/* Of slashes, so that it is an absolute path too. */
static void add_name(struct buffer *to, size_t length)
{
	memset(buffer_extend(to, length + 1), '/', length);
}

/* One row, for all of the kernel's first bytes. */
static void add_line_program(struct dwarf *dwarf, size_t path_length)
{
	/* Bytes and operations a step, is_stmt, line base and range; two standard opcodes; no folders. */
	static const u8 settings[] = { 1, 1, 1, 0, 1, 3, 0, 1, 0 };
	static const u8 address[] = { 0, 1 + sizeof(u64), DW_LNE_set_address };
	static const u8 row[] = { DW_LNS_copy, DW_LNS_advance_pc, 64, 0, 1, DW_LNE_end_sequence };
	struct buffer *lines = &dwarf->lines;
	size_t start = begin_part(lines), header;

	buffer_u16(lines, DWARF_VERSION);
	header = begin_part(lines);
	buffer_add(lines, settings, sizeof(settings));
	add_name(lines, path_length);
	buffer_u32(lines, 0); /* its folder, time and size, and the end of the files */
	end_part(lines, header);
	buffer_add(lines, address, sizeof(address));
	buffer_u64(lines, dwarf->kernel);
	buffer_add(lines, row, sizeof(row));
	end_part(lines, start);
}

struct lengths {
	size_t name, path;
};

/* What is found of a function in which @overlaps others start, just past the end of those. */
static struct lengths look_past(u32 overlaps, struct lengths given)
{
	enum {
		UNIT = 1,
		FUNCTION,
		SHORT_SIZE = 4
	};
	/* clang-format off */
	static const u8 abbreviations[] = {
		UNIT, DW_TAG_compile_unit, DW_CHILDREN_yes, DW_AT_low_pc, DW_FORM_addr,
		DW_AT_high_pc, DW_FORM_data1, DW_AT_stmt_list, DW_FORM_sec_offset, 0, 0,
		FUNCTION, DW_TAG_subprogram, DW_CHILDREN_no, DW_AT_low_pc, DW_FORM_addr,
		DW_AT_high_pc, DW_FORM_data1, DW_AT_name, DW_FORM_string, 0, 0,
	};
	/* clang-format on */
	struct dwarf dwarf = dwarf_for_fixture();
	struct source_frame frame = { .function = "", .file = "" };
	size_t start = begin_unit(&dwarf);
	struct buffer file = { 0 };
	struct code_image *image;
	struct line_table *table;
	struct diag diag = { 0 };
	struct source source;
	struct lengths found;

	buffer_add(&dwarf.abbreviations, abbreviations, sizeof(abbreviations));
	add_entry(&dwarf, UNIT, UINT8_MAX);
	buffer_u32(&dwarf.units, 0);
	for (u32 i = 0; i <= overlaps; i++) {
		add_entry(&dwarf, FUNCTION, i ? SHORT_SIZE : UINT8_MAX);
		add_name(&dwarf.units, i ? 0 : given.name);
	}
	buffer_u8(&dwarf.units, 0);
	end_part(&dwarf.units, start);
	add_line_program(&dwarf, given.path);

	source = forge_object(&file, &dwarf);
	image = open_image(&source);
	assert_ok(lines_open(image, &table, &diag), &diag);
	assert_int_equal(lines_at(table, dwarf.kernel + SHORT_SIZE, &frame, 1), 1);
	found = (struct lengths){ strlen(frame.function), strlen(frame.file) };
	lines_close(table);
	image_close(image);
	buffer_free(&file);
	return found;
}

static void dwarf_names_and_nesting_have_limits(void **state __maybe_unused)
{
	const struct lengths longest = { SYMBOL_NAME_MAX - 1, PATH_MAX - 1 };
	const struct lengths too_long = { SYMBOL_NAME_MAX, PATH_MAX };

	assert_int_equal(look_past(0, longest).name, longest.name);
	assert_int_equal(look_past(0, longest).path, longest.path);
	assert_int_equal(look_past(0, too_long).name, 0);
	assert_int_equal(look_past(0, too_long).path, 0);
	assert_int_equal(look_past(256, longest).name, longest.name);
	assert_int_equal(look_past(257, longest).name, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(compressed_dwarf_has_a_limit),
		cmocka_unit_test(symbols_cannot_all_share_one_long_name),
		cmocka_unit_test(notes_cannot_all_be_the_same_bytes),
		cmocka_unit_test(costly_dwarf_costs_only_its_own_lines),
		cmocka_unit_test(dwarf_names_and_nesting_have_limits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
