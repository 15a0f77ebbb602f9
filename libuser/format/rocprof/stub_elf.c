// SPDX-License-Identifier: MIT
#include "format/rocprof/stub_elf.h"

#include <elf.h>

enum {
	TEXT = 1,
	SYMBOLS,
	STRINGS,
	SECTION_COUNT
};

static u32 add_string(struct buffer *strings, const char *text)
{
	u32 offset = (u32)strings->size;

	buffer_add(strings, text, strlen(text) + 1);
	return htole32(offset);
}

static void add_symbols(struct buffer *elf, struct buffer *strings,
			const struct code_symbol *symbols, u32 count)
{
	buffer_extend(elf, sizeof(Elf64_Sym));
	for (u32 i = 0; i < count; i++) {
		Elf64_Sym symbol = {
			.st_name = add_string(strings, symbols[i].name),
			.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
			.st_shndx = htole16(TEXT),
			.st_value = htole64(symbols[i].vaddr),
		};

		buffer_add(elf, &symbol, sizeof(symbol));
	}
}

void stub_elf_build(struct buffer *elf, const struct target *target,
		    const struct code_symbol *symbols, u32 count, u64 end)
{
	Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT, OSABI_AMDGPU_HSA },
		.e_type = htole16(ET_DYN),
		.e_machine = htole16(EM_AMDGPU),
		.e_version = htole32(EV_CURRENT),
		.e_shoff = htole64(sizeof(header)),
		.e_flags = htole32(target->elf_mach),
		.e_ehsize = htole16(sizeof(header)),
		.e_shentsize = htole16(sizeof(Elf64_Shdr)),
		.e_shnum = htole16(SECTION_COUNT),
		.e_shstrndx = htole16(STRINGS),
	};
	Elf64_Shdr sections[SECTION_COUNT] = { 0 };
	struct buffer strings = { 0 };

	add_string(&strings, "");
	buffer_add(elf, &header, sizeof(header));
	buffer_extend(elf, sizeof(sections));
	sections[TEXT] = (Elf64_Shdr){
		.sh_name = add_string(&strings, ".text"),
		.sh_type = htole32(SHT_NOBITS),
		.sh_flags = htole64(SHF_ALLOC | SHF_EXECINSTR),
		.sh_size = htole64(end),
	};
	sections[SYMBOLS] = (Elf64_Shdr){
		.sh_name = add_string(&strings, ".symtab"),
		.sh_type = htole32(SHT_SYMTAB),
		.sh_offset = htole64(elf->size),
		.sh_size = htole64((count + 1ULL) * sizeof(Elf64_Sym)),
		.sh_link = htole32(STRINGS),
		.sh_info = htole32(1),
		.sh_entsize = htole64(sizeof(Elf64_Sym)),
	};
	add_symbols(elf, &strings, symbols, count);
	sections[STRINGS] = (Elf64_Shdr){
		.sh_name = add_string(&strings, ".strtab"),
		.sh_type = htole32(SHT_STRTAB),
		.sh_offset = htole64(elf->size),
	};
	sections[STRINGS].sh_size = htole64(strings.size);
	buffer_add(elf, strings.bytes, strings.size);

	elf->failed |= strings.failed;
	if (!elf->failed)
		memcpy(elf->bytes + sizeof(header), sections, sizeof(sections));
	buffer_free(&strings);
}
