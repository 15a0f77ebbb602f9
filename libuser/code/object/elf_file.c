// SPDX-License-Identifier: MIT
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/budget.h"
#include "code/object/elf_file.h"
#include "code/object/image.h"

#define PIECE_SIZE KIB(16)
#define EF_AMDGPU_MACH GENMASK(7, 0)

/* libelf keeps this in a global. Setting it at load time keeps threads from racing to do so. */
__attribute__((constructor)) static void choose_elf_version(void)
{
	elf_version(EV_CURRENT);
}

int elf_bad(const struct source *source, u64 offset, const char *cause, struct diag *diag)
{
	return diag_fail(diag, EBADMSG, "%s: offset %" PRIu64 ": bad code object: %s", source->path,
			 source_file_offset(source, offset), cause);
}

/*
 * tinygrad wraps a hand-assembled kernel in a stub, whose header holds only the magic, the class
 * and the place of the sections. Its first section is .text, where ELF has a null one, so the table
 * is made to start an entry earlier.
 */
static void complete_stub(Elf64_Ehdr *header)
{
	Elf64_Ehdr stub = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64 },
			    .e_shoff = header->e_shoff,
			    .e_shnum = header->e_shnum,
			    .e_shstrndx = header->e_shstrndx };

	if (memcmp(header, &stub, sizeof(stub)) || !stub.e_shnum ||
	    le64toh(stub.e_shoff) < 2 * sizeof(Elf64_Shdr))
		return;
	header->e_ident[EI_DATA] = ELFDATA2LSB;
	header->e_ident[EI_VERSION] = EV_CURRENT;
	header->e_type = htole16(ET_DYN);
	header->e_machine = htole16(EM_AMDGPU);
	header->e_version = htole32(EV_CURRENT);
	header->e_shentsize = htole16(sizeof(Elf64_Shdr));
	header->e_shoff = htole64(le64toh(stub.e_shoff) - sizeof(Elf64_Shdr));
	header->e_shnum = htole16((u16)(le16toh(stub.e_shnum) + 1));
	header->e_shstrndx = htole16((u16)(le16toh(stub.e_shstrndx) + 1));
}

int elf_read_header(const struct source *source, Elf64_Ehdr *header, struct diag *diag)
{
	Elf_Data data = { .d_buf = header,
			  .d_type = ELF_T_EHDR,
			  .d_size = sizeof(*header),
			  .d_version = EV_CURRENT };
	int err;

	memset(header, 0, sizeof(*header));
	err = source_peek(source, 0, header, min(source->size, sizeof(*header)), diag);
	if (err)
		return err;
	if (memcmp(header->e_ident, ELFMAG, SELFMAG))
		return diag_fail(diag, ENOEXEC, "%s: offset %" PRIu64 ": not an ELF file",
				 source->path, source->offset);
	if (source->size < sizeof(*header))
		return elf_bad(source, source->size, "it ends inside its header", diag);
	complete_stub(header);
	if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB ||
	    !elf64_xlatetom(&data, &data, ELFDATA2LSB) || header->e_machine != EM_AMDGPU)
		return diag_fail(diag, ENOEXEC,
				 "%s: offset %" PRIu64 ": an ELF file, but not for an AMD GPU",
				 source->path, source->offset);
	return 0;
}

/* A new section table, with the null entry that the stub lacks, follows the stub's own bytes. */
int elf_rebuild_stub(struct source *source, const struct target *target, struct pool *pool,
		     struct diag *diag)
{
	u64 table = round_up(source->size, sizeof(u64)), size;
	struct diag ignored = { 0 };
	Elf64_Ehdr header, *rebuilt;
	Elf64_Shdr *sections;
	u8 *bytes;
	int err;

	if (elf_read_header(source, &header, &ignored) || !elf_is_stub(&header) ||
	    header.e_shnum < 2 || source->size > CODE_OBJECT_SIZE_MAX)
		return 0;
	size = header.e_shnum * sizeof(*sections);
	if (!range_fits(header.e_shoff, size, source->size))
		return 0;
	bytes = pool_alloc(pool, 1, table + size);
	err = bytes ? source_peek(source, 0, bytes, source->size, diag) : diag_no_memory(diag);
	if (err)
		return err;

	sections = (Elf64_Shdr *)(bytes + table);
	memcpy(&sections[1], bytes + header.e_shoff + sizeof(*sections), size - sizeof(*sections));
	sections[1].sh_flags |= htole64(SHF_ALLOC | SHF_EXECINSTR);
	rebuilt = (Elf64_Ehdr *)bytes;
	complete_stub(rebuilt);
	rebuilt->e_ident[EI_OSABI] = OSABI_AMDGPU_HSA;
	rebuilt->e_flags = htole32(target->elf_mach);
	rebuilt->e_ehsize = htole16(sizeof(*rebuilt));
	rebuilt->e_shoff = htole64(table);
	*source = source_from_memory(source->path, bytes, table + size);
	return 0;
}

const struct target *elf_target(const Elf64_Ehdr *header)
{
	return target_by_elf_mach((u8)FIELD_GET(EF_AMDGPU_MACH, header->e_flags));
}

const char *elf_unsupported_gpu(const Elf64_Ehdr *header)
{
	static const char *const names[EF_AMDGPU_MACH + 1] = {
		[0x49] = "gfx1250", [0x5a] = "gfx1251", [0x5b] = "gfx12-5-generic",
		[0x5c] = "gfx1172", [0x5d] = "gfx1170", [0x5e] = "gfx1171",
	};
	u8 mach = (u8)FIELD_GET(EF_AMDGPU_MACH, header->e_flags);

	if (!mach || elf_target(header))
		return NULL;
	if (mach < target_typical(GFX9)->elf_mach)
		return "a GPU older than gfx9";
	return names[mach] ?: "a newer GPU";
}

static int load_table(const struct source *source, u64 offset, u64 size, u8 **bytes,
		      struct diag *diag)
{
	struct source table = source_slice(source, offset, size);

	if (table.size < size)
		return elf_bad(source, source->size, "it ends before its tables do", diag);
	return source_load(&table, size, bytes, diag);
}

static void cover(u64 *end, u64 start, u64 size)
{
	if (size)
		*end = max(*end, start + min(size, UINT64_MAX - start));
}

int elf_measure(const struct source *source, const Elf64_Ehdr *header, struct elf_sizes *sizes,
		struct diag *diag)
{
	u64 segments_size = header->e_phnum * sizeof(Elf64_Phdr);
	u64 sections_size = header->e_shnum * sizeof(Elf64_Shdr);
	u8 *segments = NULL, *sections = NULL;
	int err = load_table(source, header->e_phoff, segments_size, &segments, diag)
			  ?: load_table(source, header->e_shoff, sections_size, &sections, diag);

	*sizes = (struct elf_sizes){ .file = sizeof(*header) };
	cover(&sizes->file, header->e_phoff, segments_size);
	cover(&sizes->file, header->e_shoff, sections_size);
	for (u32 i = 0; !err && i < header->e_phnum; i++) {
		const Elf64_Phdr *segment = (const Elf64_Phdr *)segments + i;

		cover(&sizes->file, le64toh(segment->p_offset), le64toh(segment->p_filesz));
		if (le32toh(segment->p_type) == PT_LOAD)
			cover(&sizes->loaded, le64toh(segment->p_vaddr), le64toh(segment->p_memsz));
	}
	for (u32 i = 1; !err && i < header->e_shnum; i++) {
		const Elf64_Shdr *section = (const Elf64_Shdr *)sections + i;

		if (le32toh(section->sh_type) != SHT_NOBITS)
			cover(&sizes->file, le64toh(section->sh_offset), le64toh(section->sh_size));
	}
	free(segments);
	free(sections);
	if (!err && sizes->file > source->size)
		return elf_bad(source, source->size, "it ends before one of its sections does",
			       diag);
	return err;
}

bool elf_file_has_read(const struct elf_file *file, u64 offset, u64 size)
{
	for (u64 piece = offset / PIECE_SIZE; piece * PIECE_SIZE < offset + size; piece++) {
		if (!atomic_load_explicit(&file->pieces_read[piece], memory_order_acquire))
			return false;
	}
	return true;
}

/* Reads the pieces from @first up to @end that are missing, each run of them at once. */
static int read_pieces(struct elf_file *file, struct source_reader *reader, u64 first, u64 end,
		       struct diag *diag)
{
	for (u64 piece = first; piece < end; piece++) {
		u64 run_end = piece, offset = piece * PIECE_SIZE;
		int err;

		while (run_end < end && !file->pieces_read[run_end])
			run_end++;
		err = source_read(reader, offset, file->bytes + offset,
				  min(run_end * PIECE_SIZE, file->source.size) - offset, diag);
		if (err)
			return err;
		for (; piece < run_end; piece++)
			file->pieces_read[piece] = true;
	}
	return 0;
}

int elf_file_read(struct elf_file *file, u64 offset, u64 size, struct diag *diag)
{
	struct source_reader reader;
	int err;

	if (!range_fits(offset, size, file->source.size))
		return elf_bad(&file->source, file->source.size,
			       "it ends before one of its sections does", diag);
	if (elf_file_has_read(file, offset, size))
		return 0;

	/* Compressed bytes can only be reached from the start, so keep all on the way there. */
	if (file->source.zstd_size) {
		offset = 0;
		size = file->source.size;
	}
	err = source_open(&reader, &file->source, diag);
	if (err)
		return err;
	err = read_pieces(file, &reader, offset / PIECE_SIZE,
			  DIV_ROUND_UP(offset + size, PIECE_SIZE), diag);
	source_close(&reader);
	return err;
}

static bool has_section_table(const Elf64_Ehdr *header, const struct source *source)
{
	return header->e_shnum &&
	       range_fits(header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr), source->size);
}

int elf_check_end(const struct source *source, const Elf64_Ehdr *header, struct diag *diag)
{
	if (!header->e_shoff || has_section_table(header, source))
		return 0;
	return elf_bad(source, source->size, "it ends before its section table does", diag);
}

/* A table that passes the end of the file is hidden from libelf, which would refuse the rest. */
static int read_tables(struct elf_file *file, struct diag *diag)
{
	const Elf64_Ehdr *header = &file->header;
	u64 segments = header->e_phnum * sizeof(Elf64_Phdr);
	u64 sections = header->e_shnum * sizeof(Elf64_Shdr);
	Elf64_Ehdr *seen = (Elf64_Ehdr *)file->bytes;
	int err = elf_file_read(file, 0, sizeof(*header), diag);

	if (!err && range_fits(header->e_phoff, segments, file->source.size))
		err = elf_file_read(file, header->e_phoff, segments, diag);
	if (err)
		return err;
	complete_stub(seen);
	if (has_section_table(header, &file->source))
		return elf_file_read(file, header->e_shoff, sections, diag);

	file->sections_lost = header->e_shoff != 0;
	seen->e_shoff = 0;
	seen->e_shnum = 0;
	return 0;
}

int elf_file_open(struct elf_file *file, const struct source *source, struct diag *diag)
{
	int err;

	*file = (struct elf_file){ .source = *source };
	err = elf_read_header(source, &file->header, diag);
	if (err)
		return err;
	if (source->size > CODE_OBJECT_SIZE_MAX)
		return diag_fail(diag, EFBIG,
				 "%s: offset %" PRIu64 ": a code object of %" PRIu64
				 " bytes is over the limit of %" PRIu64,
				 source->path, source->offset, source->size, CODE_OBJECT_SIZE_MAX);

	file->bytes = calloc(1, source->size);
	file->pieces_read = calloc(source->size / PIECE_SIZE + 1, sizeof(*file->pieces_read));
	if (!file->bytes || !file->pieces_read)
		err = diag_fail(diag, ENOMEM,
				"%s: no memory for a code object of %" PRIu64 " bytes",
				source->path, source->size);
	err = err ?: read_tables(file, diag);
	if (!err) {
		file->elf = elf_memory((char *)file->bytes, source->size);
		if (elf_kind(file->elf) != ELF_K_ELF)
			err = elf_bad(source, 0, "its header is not valid", diag);
	}
	if (err)
		elf_file_close(file);
	return err;
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	free(file->bytes);
	free(file->pieces_read);
	*file = (struct elf_file){ 0 };
}

Elf_Scn *elf_file_next(const struct elf_file *file, Elf_Scn *section, GElf_Shdr *header)
{
	section = elf_nextscn(file->elf, section);
	return gelf_getshdr(section, header) ? section : NULL;
}

int elf_file_data(struct elf_file *file, Elf_Scn *section, Elf_Data **data, struct diag *diag)
{
	GElf_Shdr header;
	int err;

	if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
		return elf_bad(&file->source, file->header.e_shoff,
			       "it refers to a section that it lacks", diag);
	err = elf_file_read(file, header.sh_offset, header.sh_size, diag);
	if (err)
		return err;
	*data = elf_getdata(section, NULL);
	if (!*data || ((*data)->d_size && !(*data)->d_buf))
		return elf_bad(&file->source, header.sh_offset, elf_errmsg(-1), diag);
	return 0;
}

int elf_file_strings(struct elf_file *file, size_t index, Elf_Data **strings, struct diag *diag)
{
	Elf_Scn *section = elf_getscn(file->elf, index);
	int err = elf_file_data(file, section, strings, diag);
	GElf_Shdr header;

	if (err)
		return err;
	/* Names outlive libelf's tables, and it gives a copy of a section whose type is wrong. */
	(*strings)->d_buf = file->bytes + gelf_getshdr(section, &header)->sh_offset;
	if (!(*strings)->d_size || *elf_string(*strings, (*strings)->d_size - 1))
		return elf_bad(&file->source, file->header.e_shoff + index * sizeof(Elf64_Shdr),
			       "a string table has no end", diag);
	return 0;
}

static bool names_fit(const struct elf_file *file, const struct elf_symbols *symbols)
{
	u64 left = budget_for(source_stored_size(&file->source)) / NAME_COPIES;

	for (u32 i = 0; i < symbols->count; i++) {
		GElf_Sym symbol;
		const char *name = gelf_getsym(symbols->entries, (int)i, &symbol)
					   ? elf_string(symbols->names, symbol.st_name)
					   : NULL;
		size_t length = name ? strnlen(name, SYMBOL_NAME_MAX) : 0;

		if (length > left)
			return false;
		left -= length;
	}
	return true;
}

int elf_file_symbols(struct elf_file *file, struct elf_symbols *symbols, struct diag *diag)
{
	Elf_Scn *section = NULL, *table = NULL;
	GElf_Shdr header;
	size_t names = 0;
	int err;

	*symbols = (struct elf_symbols){ 0 };
	while ((section = elf_file_next(file, section, &header))) {
		if (header.sh_type == SHT_SYMTAB || (header.sh_type == SHT_DYNSYM && !table)) {
			table = section;
			names = header.sh_link;
		}
	}
	if (!table)
		return 0;
	err = elf_file_data(file, table, &symbols->entries, diag);
	err = err ?: elf_file_strings(file, names, &symbols->names, diag);
	if (err)
		return err;
	symbols->count = (u32)(symbols->entries->d_size / sizeof(Elf64_Sym));
	if (names_fit(file, symbols))
		return 0;
	symbols->count = 0;
	return elf_bad(&file->source, file->header.e_shoff + names * sizeof(Elf64_Shdr),
		       "too many of its symbols share long names", diag);
}

const char *elf_symbol(const struct elf_symbols *symbols, u32 index, GElf_Sym *symbol)
{
	const char *name;

	if (!gelf_getsym(symbols->entries, (int)index, symbol))
		return NULL;
	name = elf_string(symbols->names, symbol->st_name);
	return name && *name && strnlen(name, SYMBOL_NAME_MAX) < SYMBOL_NAME_MAX ? name : NULL;
}
