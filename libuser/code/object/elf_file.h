/* SPDX-License-Identifier: MIT */
/*
 * A libelf handle on a code object of which only the wanted parts are read. The bytes lie at their
 * own offsets in one zeroed allocation, whose untouched pages cost nothing. libelf is given no
 * descriptor and no mapping, so a file that shrinks is only an error.
 *
 * One thread at a time may use it. Bytes that were read never move or change.
 */
#ifndef CODE_OBJECT_ELF_FILE_H
#define CODE_OBJECT_ELF_FILE_H

#include <gelf.h>

#include "base/io/source.h"
#include "base/pool.h"
#include "capture/target.h"

#define CODE_OBJECT_SIZE_MAX GIB(2)
/* Any number of symbols may share one name, so its length is not bounded by the work of reading. */
#define SYMBOL_NAME_MAX KIB(128)

struct elf_file {
	struct source source;
	Elf *elf;
	Elf64_Ehdr header;
	bool sections_lost; /* the file ends before its section table does */
	u8 *bytes;
	_Atomic bool *pieces_read;
};

/* -ENOEXEC if it is no AMDGPU code object. */
int elf_read_header(const struct source *source, Elf64_Ehdr *header, struct diag *diag);

/* Whether it is tinygrad's stub, whose first section is its code, whatever the flags say. */
static inline bool elf_is_stub(const Elf64_Ehdr *header)
{
	return !header->e_ehsize && !header->e_flags;
}

/* Makes of a stub an ordinary code object for @target, which other tools read. It lies in @pool. */
int elf_rebuild_stub(struct source *source, const struct target *target, struct pool *pool,
		     struct diag *diag);

/* NULL if it names none that is supported. The second then names its GPU, unless it has none. */
const struct target *elf_target(const Elf64_Ehdr *header);
const char *elf_unsupported_gpu(const Elf64_Ehdr *header);

struct elf_sizes {
	u64 file;
	u64 loaded; /* from address 0 to the end of its last segment */
};

static inline u64 elf_tables_size(const Elf64_Ehdr *header)
{
	return header->e_phnum * sizeof(Elf64_Phdr) + header->e_shnum * sizeof(Elf64_Shdr);
}

/* Reads the tables of an object that starts @source, and need not fill it. */
int elf_measure(const struct source *source, const Elf64_Ehdr *header, struct elf_sizes *sizes,
		struct diag *diag);

/* The section table comes last, so the header alone shows whether the file was cut. */
int elf_check_end(const struct source *source, const Elf64_Ehdr *header, struct diag *diag);

/* Reads the header and the tables of segments and sections. */
int elf_file_open(struct elf_file *file, const struct source *source, struct diag *diag);
void elf_file_close(struct elf_file *file);

/* Makes @size bytes at file->bytes + @offset valid. */
int elf_file_read(struct elf_file *file, u64 offset, u64 size, struct diag *diag);

/* Whether that has been done, for a range inside the file. Any thread may ask at any time. */
bool elf_file_has_read(const struct elf_file *file, u64 offset, u64 size);

/* Reads a section. */
int elf_file_data(struct elf_file *file, Elf_Scn *section, Elf_Data **data, struct diag *diag);

/* Reads the string table in section @index. */
int elf_file_strings(struct elf_file *file, size_t index, Elf_Data **strings, struct diag *diag);

/* NULL if @offset is outside the table. */
static inline const char *elf_string(const Elf_Data *strings, u64 offset)
{
	return offset < strings->d_size ? (const char *)strings->d_buf + offset : NULL;
}

/* Steps from NULL through the sections, filling @header. */
Elf_Scn *elf_file_next(const struct elf_file *file, Elf_Scn *section, GElf_Shdr *header);

/* The fullest symbol table there is; @count is 0 without one. */
struct elf_symbols {
	Elf_Data *entries;
	Elf_Data *names;
	u32 count;
};

int elf_file_symbols(struct elf_file *file, struct elf_symbols *symbols, struct diag *diag);

/* The name of symbol @index, or NULL if it has none. */
const char *elf_symbol(const struct elf_symbols *symbols, u32 index, GElf_Sym *symbol);

/* Sets the reason, with the file's name and where byte @offset lies in it, and is -EBADMSG. */
int elf_bad(const struct source *source, u64 offset, const char *cause, struct diag *diag);

#endif
