// SPDX-License-Identifier: MIT
#include <pthread.h>

#include "base/vec.h"
#include "code/isa/mnemonic.h"
#include "code/object/elf_file.h"
#include "code/object/transcript.h"

#define STT_AMDGPU_HSA_KERNEL 10
/* No GPU address has more bits, and sums of smaller numbers cannot overflow. */
#define VADDR_LIMIT BIT_ULL(48)
#define EXTENT_SEGMENTS_MAX 32
#define SMALL_FILE_MAX KIB(256)

struct code_range {
	u64 vaddr;
	u64 size;
	u64 offset;
	u32 section; /* SHN_UNDEF for a segment */
	bool absent; /* the file has its symbols but not its bytes */
};

struct code_image {
	const struct target *target;
	VEC(struct code_range) ranges; /* in address order, with no overlap */
	u64 *section_vaddrs;	       /* by index; VADDR_LIMIT where there is no code */
	VEC(struct code_symbol) symbols;
	bool may_have_dwarf;
	struct transcript transcript;
	pthread_mutex_t lock; /* for reading more of @file */
	struct elf_file file;
	const u8 *code; /* if set, the bytes from @code_offset on, and @file has none */
	u64 code_offset;
	struct pool pool;
	_Atomic(char *) damage;
};

/* A symbol that may name a function. */
struct candidate {
	struct code_symbol symbol;
	u32 index;
	bool is_label;
	bool is_local;
};

/* Keeps the first cause: later ones usually follow from it. */
static void note_damage(struct code_image *image, const struct diag *diag)
{
	if (!image->damage)
		image->damage = strdup(diag->error);
}

static void note_bad(struct code_image *image, u64 offset, const char *cause)
{
	struct diag diag = { 0 };

	elf_bad(&image->file.source, offset, cause, &diag);
	note_damage(image, &diag);
}

static int add_range(struct code_image *image, struct code_range range)
{
	u64 file_size = image->file.source.size;

	if (!range.absent && !range_fits(range.offset, range.size, file_size)) {
		note_bad(image, file_size, "it ends before its code does");
		range.size = file_size - min(range.offset, file_size);
	}
	if (!range_fits(range.vaddr, range.size, VADDR_LIMIT)) {
		note_bad(image, range.offset, "its code has an impossible address");
		return 0;
	}
	return range.size ? vec_add(&image->ranges, range) : 0;
}

static int add_sections(struct code_image *image)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	u64 next = 0;
	int err = 0;

	while (!err && (section = elf_file_next(&image->file, section, &header))) {
		if (!(header.sh_flags & SHF_EXECINSTR) &&
		    !(elf_is_stub(&image->file.header) && elf_ndxscn(section) == 1))
			continue;
		if (image->file.header.e_type == ET_REL) {
			u64 alignment = min(header.sh_addralign, CODE_OBJECT_SIZE_MAX) ?: 1;

			header.sh_addr = round_up(next, alignment);
			next = header.sh_addr + min(header.sh_size, image->file.source.size);
		}
		err = add_range(image,
				(struct code_range){ header.sh_addr, header.sh_size,
						     header.sh_offset, (u32)elf_ndxscn(section),
						     header.sh_type == SHT_NOBITS });
	}
	return err;
}

static int add_segments(struct code_image *image)
{
	GElf_Phdr header;
	int err = 0;

	for (int i = 0; !err && i < image->file.header.e_phnum; i++) {
		if (gelf_getphdr(image->file.elf, i, &header) && header.p_type == PT_LOAD &&
		    (header.p_flags & PF_X))
			err = add_range(image,
					(struct code_range){ header.p_vaddr, header.p_filesz,
							     header.p_offset, SHN_UNDEF, false });
	}
	return err;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct code_range *a = left, *b = right;

	return cmp_int(a->vaddr, b->vaddr);
}

/* Segments stand in where the section table, which comes last in a file, is stripped or cut off. */
static int find_code(struct code_image *image, struct diag *diag)
{
	const struct elf_file *file = &image->file;
	struct diag cut = { 0 };
	u64 end = 0;

	if (elf_check_end(&file->source, &file->header, &cut))
		note_damage(image, &cut);
	image->section_vaddrs = calloc(file->header.e_shnum + 1U, sizeof(u64));
	if (!image->section_vaddrs || add_sections(image) ||
	    (!image->ranges.count && add_segments(image)))
		return diag_no_memory(diag);
	if (!image->ranges.count && image->damage)
		return diag_fail(diag, EBADMSG, "%s", image->damage);

	for (u32 i = 0; i <= file->header.e_shnum; i++)
		image->section_vaddrs[i] = VADDR_LIMIT;
	vec_sort(&image->ranges, compare_ranges);
	vec_for_each(range, &image->ranges) {
		if (range->vaddr < end)
			return elf_bad(&file->source, range->offset,
				       "two parts of its code have the same address", diag);
		end = range->vaddr + range->size;
		if (range->section != SHN_UNDEF && range->section < file->header.e_shnum)
			image->section_vaddrs[range->section] = range->vaddr;
	}
	return 0;
}

static const struct code_range *range_at(const struct code_image *image, u64 vaddr)
{
	const struct code_range *ranges = image->ranges.items;
	u32 next = bisect(i, 0, image->ranges.count, ranges[i].vaddr <= vaddr);

	return next && vaddr - ranges[next - 1].vaddr < ranges[next - 1].size ? &ranges[next - 1]
									      : NULL;
}

/*
 * The address of the section with this index, if it holds code. Those of a relocatable file
 * follow one another from 0, since such a file is loaded by the address of its .text.
 */
static bool image_section_vaddr(const struct code_image *image, u32 section, u64 *vaddr)
{
	if (section >= image->file.header.e_shnum || image->section_vaddrs[section] == VADDR_LIMIT)
		return false;
	*vaddr = image->section_vaddrs[section];
	return true;
}

/* Assembly often leaves a kernel's symbol without a type, so a global label counts too. */
static bool read_candidate(const struct code_image *image, const struct elf_symbols *table,
			   u32 index, struct candidate *candidate)
{
	GElf_Sym symbol;
	const char *name = elf_symbol(table, index, &symbol);
	u64 section_vaddr;
	int type;

	if (!name || !image_section_vaddr(image, symbol.st_shndx, &section_vaddr))
		return false;
	type = GELF_ST_TYPE(symbol.st_info);
	*candidate = (struct candidate){ .symbol = { name, symbol.st_value, symbol.st_size },
					 .index = index,
					 .is_label = type == STT_NOTYPE,
					 .is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL };
	if (image->file.header.e_type == ET_REL)
		candidate->symbol.vaddr += section_vaddr;
	if (!range_at(image, candidate->symbol.vaddr))
		return false;
	return type == STT_FUNC || type == STT_AMDGPU_HSA_KERNEL ||
	       (candidate->is_label && !candidate->is_local);
}

/* By address, and there the best name first. */
static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	if (a->symbol.vaddr != b->symbol.vaddr)
		return cmp_int(a->symbol.vaddr, b->symbol.vaddr);
	if (a->is_label != b->is_label)
		return a->is_label - b->is_label;
	return a->is_local - b->is_local ?: cmp_int(a->index, b->index);
}

/* Drops aliases and labels inside functions, and gives each symbol a range of its own. */
static void keep_symbols(struct code_image *image, const struct candidate *candidates, u32 count)
{
	struct code_symbol *last = NULL;
	u64 stated_size = 0;

	image->symbols.count = 0;
	for (const struct candidate *next = candidates; next < candidates + count; next++) {
		const struct code_range *range = range_at(image, next->symbol.vaddr);

		if (last) {
			u64 distance = next->symbol.vaddr - last->vaddr;

			if (!distance || (next->is_label && distance < stated_size))
				continue;
			last->size = min(last->size, distance);
		}
		last = &image->symbols.items[image->symbols.count++];
		*last = next->symbol;
		stated_size = last->size;
		last->size = min(stated_size ?: UINT64_MAX,
				 range->vaddr + range->size - last->vaddr);
	}
}

static int find_symbols(struct code_image *image, struct diag *diag)
{
	VEC(struct candidate) candidates = { 0 };
	struct candidate candidate;
	struct elf_symbols table;
	int err = elf_file_symbols(&image->file, &table, diag);

	if (err == -EBADMSG) {
		note_damage(image, diag);
		return 0;
	}
	for (u32 i = 0; !err && i < table.count; i++) {
		if (read_candidate(image, &table, i, &candidate) &&
		    (vec_add(&candidates, candidate) || !vec_push(&image->symbols)))
			err = diag_no_memory(diag);
	}
	if (!err && candidates.count) {
		vec_sort(&candidates, compare_candidates);
		keep_symbols(image, candidates.items, candidates.count);
	}
	vec_free(&candidates);
	return err;
}

/* If the sections' names are damaged, whoever wants the DWARF is the one to say so. */
static bool find_dwarf(struct elf_file *file)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	Elf_Data *names;

	if (file->header.e_type == ET_REL || !file->header.e_shstrndx || file->sections_lost)
		return false;
	if (elf_file_strings(file, file->header.e_shstrndx, &names, &(struct diag){ 0 }))
		return true;
	while ((section = elf_file_next(file, section, &header))) {
		if (!strcmp(elf_string(names, header.sh_name) ?: "", ".debug_info"))
			return true;
	}
	return false;
}

/* A JIT leaves thousands of small files, of which the code and the names are a small part. */
static int keep_only_code(struct code_image *image, struct diag *diag)
{
	struct elf_file *file = &image->file;
	u64 begin = UINT64_MAX, end = 0;

	vec_for_each(range, &image->ranges) {
		if (range->absent)
			continue;
		begin = min(begin, range->offset);
		end = max(end, range->offset + range->size);
	}
	/* What cannot be read is reported if it is ever wanted. */
	if (begin > end || elf_file_read(file, begin, end - begin, &(struct diag){ 0 }))
		return 0;
	image->code_offset = begin;
	image->code = pool_copy(&image->pool, file->bytes + begin, end - begin);
	if (!image->code)
		return diag_no_memory(diag);
	vec_for_each(symbol, &image->symbols) {
		symbol->name = pool_strdup(&image->pool, symbol->name);
		if (!symbol->name)
			return diag_no_memory(diag);
	}
	free(file->bytes);
	file->bytes = NULL;
	return 0;
}

static int open_elf(struct code_image *image, const struct source *source, struct diag *diag)
{
	int err = elf_file_open(&image->file, source, diag);

	err = err ?: find_code(image, diag) ?: find_symbols(image, diag);
	if (err)
		return err;
	image->target = elf_target(&image->file.header);
	image->may_have_dwarf = find_dwarf(&image->file);
	/* libelf's tables outweigh a small object, and the symbols' names lie in the file's bytes. */
	elf_end(image->file.elf);
	image->file.elf = NULL;
	return source->size <= SMALL_FILE_MAX ? keep_only_code(image, diag) : 0;
}

static int open_transcript(struct code_image *image, const struct source *source, struct diag *diag)
{
	struct transcript *text = &image->transcript;
	int err = transcript_open(text, source, diag);

	if (err)
		return err;
	image->file.source = *source;
	image->target = text->target;
	vec_for_each(kernel, &text->kernels)
		err = err ?: vec_add(&image->symbols, *kernel);
	if (err || add_range(image, (struct code_range){ .size = text->end, .absent = true }))
		return diag_no_memory(diag);
	return 0;
}

int image_open(const struct source *source, struct code_image **image, struct diag *diag)
{
	struct code_image *opened = calloc(1, sizeof(*opened));
	int err;

	*image = NULL;
	if (!opened)
		return diag_no_memory(diag);
	pthread_mutex_init(&opened->lock, NULL);
	err = (is_transcript(source) ? open_transcript : open_elf)(opened, source, diag);
	if (err) {
		image_close(opened);
		return err;
	}
	*image = opened;
	return 0;
}

void image_close(struct code_image *image)
{
	if (!image)
		return;
	elf_file_close(&image->file);
	transcript_close(&image->transcript);
	pool_free(&image->pool);
	pthread_mutex_destroy(&image->lock);
	vec_free(&image->ranges);
	vec_free(&image->symbols);
	free(image->section_vaddrs);
	free(image->damage);
	free(image);
}

const struct target *image_target(const struct code_image *image)
{
	return image->target;
}

const struct source *image_source(const struct code_image *image)
{
	return &image->file.source;
}

const struct transcript *image_transcript(const struct code_image *image)
{
	return image->transcript.bytes ? &image->transcript : NULL;
}

const struct transcript_insn *image_text_at(const struct code_image *image, u64 vaddr)
{
	return transcript_insn_at(&image->transcript, vaddr);
}

bool image_may_have_dwarf(const struct code_image *image)
{
	return image->may_have_dwarf;
}

struct code_extent image_code_extent(const struct code_image *image)
{
	const struct code_range *first = image->ranges.items, *last;

	if (!image->ranges.count)
		return (struct code_extent){ 0 };
	last = vec_last(&image->ranges);
	return (struct code_extent){ first->vaddr, last->vaddr + last->size - first->vaddr };
}

const char *image_damage(const struct code_image *image)
{
	return image->damage;
}

/* Reading more changes nothing that a caller can see, so to callers an image stays const. */
static bool read_code(struct code_image *image, u64 offset, u64 size)
{
	struct diag diag = { 0 };
	int err;

	pthread_mutex_lock(&image->lock);
	err = elf_file_read(&image->file, offset, size, &diag);
	if (err)
		note_damage(image, &diag);
	pthread_mutex_unlock(&image->lock);
	return !err;
}

const u8 *image_code_at(const struct code_image *image, u64 vaddr, size_t *size)
{
	const struct code_range *range = range_at(image, vaddr);
	const struct code_symbol *symbol = image_symbol_at(image, vaddr);
	u64 offset, wanted;

	*size = 0;
	if (!range || range->absent)
		return NULL;
	offset = range->offset + (vaddr - range->vaddr);
	wanted = (symbol ? symbol->vaddr + symbol->size - vaddr : 0) + INSN_MAX_LENGTH;
	wanted = min(wanted, range->vaddr + range->size - vaddr);
	if (!image->code && !elf_file_has_read(&image->file, offset, wanted) &&
	    !read_code((struct code_image *)image, offset, wanted))
		return NULL;
	*size = wanted;
	return image->code ? image->code + (offset - image->code_offset)
			   : image->file.bytes + offset;
}

bool image_insn(const struct code_image *image, const struct target *target, u64 vaddr,
		struct insn *insn, struct wait_effect *waits)
{
	const struct transcript_insn *line = image_text_at(image, vaddr);
	size_t size;
	const u8 *bytes = image_code_at(image, vaddr, &size);

	if (!line && !bytes)
		return false;
	*insn = line ? text_decode(target, line->text) : isa_decode(target, bytes, size);
	if (line)
		insn->length = line->length;
	if (waits)
		*waits = line ? text_wait_effect(target, line->text)
			      : isa_wait_effect(target, bytes, size);
	return true;
}

/* Mesa keeps a pipeline's shaders as far apart as on the GPU, where other code may lie between. */
bool image_has_code(const struct code_image *image, u64 vaddr)
{
	if (image->file.header.e_type == ET_REL && image->symbols.count)
		return image_symbol_at(image, vaddr);
	return range_at(image, vaddr);
}

const struct code_symbol *image_symbols(const struct code_image *image, u32 *count)
{
	*count = image->symbols.count;
	return image->symbols.items;
}

const struct code_symbol *image_symbol_at(const struct code_image *image, u64 vaddr)
{
	const struct code_symbol *symbols = image->symbols.items;
	u32 next = bisect(i, 0, image->symbols.count, symbols[i].vaddr <= vaddr);

	return next && vaddr - symbols[next - 1].vaddr < symbols[next - 1].size ? &symbols[next - 1]
										: NULL;
}

int image_identify(const struct source *source, const struct target **target, struct diag *diag)
{
	Elf64_Ehdr header;
	int err = elf_read_header(source, &header, diag);

	*target = err ? NULL : elf_target(&header);
	return err;
}

int image_check_end(const struct source *source, struct diag *diag)
{
	Elf64_Ehdr header;

	return elf_read_header(source, &header, diag) ?: elf_check_end(source, &header, diag);
}

/* Linkers put the segment table first, so this is cheap even in a compressed file. */
static bool segments_extent(const struct source *source, const Elf64_Ehdr *header,
			    struct code_extent *extent)
{
	Elf64_Phdr segments[EXTENT_SEGMENTS_MAX];
	u64 start = VADDR_LIMIT, end = 0;
	struct diag ignored = { 0 };

	if (header->e_phnum > ARRAY_SIZE(segments) ||
	    source_peek(source, header->e_phoff, segments, header->e_phnum * sizeof(*segments),
			&ignored))
		return false;
	for (u32 i = 0; i < header->e_phnum; i++) {
		u64 vaddr = le64toh(segments[i].p_vaddr), size = le64toh(segments[i].p_filesz);

		if (le32toh(segments[i].p_type) == PT_LOAD &&
		    (le32toh(segments[i].p_flags) & PF_X) && range_fits(vaddr, size, VADDR_LIMIT)) {
			start = min(start, vaddr);
			end = max(end, vaddr + size);
		}
	}
	*extent = (struct code_extent){ start, end - start };
	return start < end;
}

int image_extent(const struct source *source, struct code_extent *extent, struct diag *diag)
{
	struct code_image *image;
	Elf64_Ehdr header;
	int err = elf_read_header(source, &header, diag);

	if (!err && header.e_type == ET_REL) {
		*extent = (struct code_extent){ 0, source->size };
		return 0;
	}
	if (!err && segments_extent(source, &header, extent))
		return 0;

	err = image_open(source, &image, diag);
	if (err)
		return err;
	*extent = image_code_extent(image);
	image_close(image);
	return 0;
}
