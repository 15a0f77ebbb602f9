// SPDX-License-Identifier: MIT
/* Small code objects that ask for much time or memory. */
#include "unit/code_support.h"

#include <elf.h>

#include "code/lines.h"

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

static void compressed_dwarf_has_a_limit(void **state __maybe_unused)
{
	static const struct {
		const char *section;
		u64 claim;
	} cases[] = { { ".debug_info", MIB(32) }, { ".debug_line", MIB(1) } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct buffer file = { 0 };
		struct code_image *image;
		struct line_table *table;
		struct diag diag = { 0 };
		struct source source;
		Elf64_Shdr section;

		load_fixture(&file, "gfx1100-compressed");
		section = section_at(&file, find_section(&file, cases[i].section));
		assert_true(section.sh_flags & SHF_COMPRESSED);
		put_le64(file.bytes + section.sh_offset + offsetof(Elf64_Chdr, ch_size),
			 cases[i].claim);
		source = source_from_memory("bomb.co", file.bytes, file.size);
		image = open_image(&source);
		assert_int_equal(lines_open(image, &table, &diag), -EBADMSG);
		assert_contains(diag.error, "its DWARF expands past the limit");
		image_close(image);
		buffer_free(&file);
	}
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(compressed_dwarf_has_a_limit),
		cmocka_unit_test(symbols_cannot_all_share_one_long_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
