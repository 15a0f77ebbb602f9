// SPDX-License-Identifier: MIT
#include "unit/code/code_support.h"

#include <elf.h>

struct source fixture_source(const char *name)
{
	struct diag diag = { 0 };
	struct source source;

	assert_ok(source_from_file(&source, build_path("selftests/fixtures/%s.co", name), &diag),
		  &diag);
	return source;
}

struct code_image *open_image(const struct source *source)
{
	struct code_image *image;
	struct diag diag = { 0 };

	assert_ok(image_open(source, &image, &diag), &diag);
	return image;
}

const struct code_symbol *symbol_named(const struct code_image *image, const char *name)
{
	u32 count;
	const struct code_symbol *symbols = image_symbols(image, &count);

	for (u32 i = 0; i < count; i++) {
		if (!strcmp(symbols[i].name, name))
			return &symbols[i];
	}
	fail_msg("no symbol %s", name);
	abort();
}

static Elf64_Shdr add_section(struct buffer *file, u32 type, const void *bytes, size_t size)
{
	Elf64_Shdr header = { .sh_type = type, .sh_offset = file->size, .sh_size = size };

	if (bytes)
		buffer_add(file, bytes, size);
	else
		buffer_extend(file, size);
	return header;
}

/* As in Mesa's files, nothing is aligned. */
void add_relocatable(struct buffer *file, u64 offset, u64 size, u8 fill)
{
	enum {
		STRINGS = 1,
		TEXT,
		SYMBOLS,
		NOTE,
		SECTIONS
	};
	static const char names[] = "\0_amdgpu_cs_main";
	static const char note[] =
		"\7\0\0\0\x98\0\0\0\x20\0\0\0AMDGPU\0\0"
		"\x81\260amdpal.pipelines\x91\x82\xaa.something\x80"
		"\xb0.hardware_stages\x81\xa3.cs\x85\xb4.scratch_memory_size\xcd\x08\0"
		"\xab.vgpr_count\x19\xaf.wavefront_size\x40\xa9.lds_size\xcd\x10\x00"
		"\xb7.threadgroup_dimensions\x93\x08\x04\x02\0";
	const Elf64_Sym symbols[] = { { 0 }, { 1, STT_FUNC, 0, TEXT, offset, size } };
	Elf64_Ehdr header = { .e_ident = { 0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB,
					   EV_CURRENT },
			      .e_type = ET_REL,
			      .e_machine = EM_AMDGPU,
			      .e_version = EV_CURRENT,
			      .e_flags = target_by_name("gfx1100")->elf_mach,
			      .e_shentsize = sizeof(Elf64_Shdr),
			      .e_shnum = SECTIONS,
			      .e_shstrndx = STRINGS };
	Elf64_Shdr sections[SECTIONS] = { 0 };

	buffer_extend(file, sizeof(header));
	sections[STRINGS] = add_section(file, SHT_STRTAB, names, sizeof(names));
	sections[TEXT] = add_section(file, SHT_PROGBITS, NULL, offset + size);
	sections[TEXT].sh_flags = SHF_ALLOC | SHF_EXECINSTR;
	memset(file->bytes + file->size - size, fill, size);
	sections[SYMBOLS] = add_section(file, SHT_SYMTAB, symbols, sizeof(symbols));
	sections[SYMBOLS].sh_link = STRINGS;
	sections[NOTE] = add_section(file, SHT_NOTE, note, sizeof(note));
	header.e_shoff = file->size;
	buffer_add(file, sections, sizeof(sections));
	assert_false(file->failed);
	memcpy(file->bytes, &header, sizeof(header));
}

void inspection_open(struct inspection *inspection, const struct source *sources, u32 count)
{
	*inspection = (struct inspection){ 0 };
	heard_init(&inspection->heard);
	for (u32 i = 0; i < count; i++)
		vec_push(&inspection->capture.objects)->source = sources[i];
	inspection->cache = code_cache_new(&inspection->capture);
	inspection->inspector = inspector_new(inspection->cache, &inspection->heard.diag);
}

void inspection_close(struct inspection *inspection)
{
	inspector_free(inspection->inspector);
	code_cache_free(inspection->cache);
	capture_free(&inspection->capture);
}
