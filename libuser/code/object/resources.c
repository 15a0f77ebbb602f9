// SPDX-License-Identifier: MIT
/*
 * A kernel descriptor is what the hardware is given, but it rounds register counts up. The
 * metadata note has exact ones and the workgroup size, and is all that a PAL-style file has.
 */
#include <stdio.h>

#include "base/map.h"
#include "base/text.h"
#include "code/object/elf_file.h"
#include "code/object/msgpack.h"
#include "code/object/resources.h"

#define NT_AMDGPU_METADATA 32
#define NOTE_OWNER "AMDGPU"
#define DESCRIPTOR_SUFFIX ".kd"

/* Byte offsets in a kernel descriptor. */
enum {
	DESCRIPTOR_LDS_SIZE = 0,
	DESCRIPTOR_SCRATCH_SIZE = 4,
	DESCRIPTOR_ENTRY_OFFSET = 16,
	DESCRIPTOR_RSRC3 = 44,
	DESCRIPTOR_RSRC1 = 48,
	DESCRIPTOR_PROPERTIES = 56,
	DESCRIPTOR_SIZE = 64,
};

#define RSRC1_VGPR_BLOCKS GENMASK(5, 0)
#define RSRC1_SGPR_BLOCKS GENMASK(9, 6)
#define RSRC1_WGP_MODE BIT(29)
#define RSRC3_ACCUM_OFFSET GENMASK(5, 0)
#define PROPERTIES_WAVE32 BIT(10)
#define SGPR_BLOCK 8
#define VGPR_BLOCK 4
#define VGPR_BLOCK_WIDE 8 /* in wave32, and where AGPRs share the file */
#define ACCUM_BLOCK 4
#define MESA_WAVE_SIZE 64 /* unless it states another */

#define STATED_MAX BIT(30)

struct reader {
	const struct code_image *image;
	const struct target *target;
	struct elf_file file;
	struct resource_table *table;
	struct map kernel_by_descriptor; /* both by a name's hash */
	struct map symbol_by_name;
	u64 notes_left;	    /* bytes: any number of sections may name the same ones */
	bool has_registers; /* of the pipeline that is being read */
};

#define KEY(name, member)                                       \
	{                                                       \
		name, offsetof(struct kernel_resources, member) \
	}

static const struct {
	const char *name;
	size_t offset;
} number_keys[] = {
	KEY(".wavefront_size", wave_size),
	KEY(".vgpr_count", vgprs),
	KEY(".agpr_count", agprs),
	KEY(".sgpr_count", sgprs),
	KEY(".vgpr_spill_count", spilled_vgprs),
	KEY(".sgpr_spill_count", spilled_sgprs),
	KEY(".group_segment_fixed_size", lds_bytes),
	KEY(".private_segment_fixed_size", scratch_bytes),
	KEY(".lds_size", lds_bytes),
	KEY(".scratch_memory_size", scratch_bytes),
};

static u32 name_get(const struct map *map, struct msgpack_string name)
{
	return map_get_bytes(map, name.text, name.length);
}

static bool shares_registers(const struct target *target)
{
	return target->cdna >= CDNA2;
}

static u32 allocation(const struct target *target, u32 wave_size, u32 vgprs)
{
	u32 granule = target->vgpr_granule;

	if (target_is_rdna(target) && wave_size == 64)
		granule /= 2;
	return round_up(vgprs, granule);
}

static struct kernel_resources parse_descriptor(const struct target *target, u64 vaddr,
						const u8 *bytes)
{
	u32 rsrc1 = get_le32(bytes + DESCRIPTOR_RSRC1), rsrc3 = get_le32(bytes + DESCRIPTOR_RSRC3);
	bool rdna = target_is_rdna(target);
	bool wave32 = rdna && (get_le16(bytes + DESCRIPTOR_PROPERTIES) & PROPERTIES_WAVE32);
	u32 block = wave32 || shares_registers(target) ? VGPR_BLOCK_WIDE : VGPR_BLOCK;
	struct kernel_resources kernel = {
		.vaddr = vaddr + get_le64(bytes + DESCRIPTOR_ENTRY_OFFSET),
		.wave_size = wave32 ? 32 : 64,
		.vgprs = (FIELD_GET(RSRC1_VGPR_BLOCKS, rsrc1) + 1) * block,
		.sgprs = rdna ? 0 : (FIELD_GET(RSRC1_SGPR_BLOCKS, rsrc1) + 1) * SGPR_BLOCK,
		.lds_bytes = get_le32(bytes + DESCRIPTOR_LDS_SIZE),
		.scratch_bytes = get_le32(bytes + DESCRIPTOR_SCRATCH_SIZE),
		.wgp_mode = rdna && (rsrc1 & RSRC1_WGP_MODE),
	};

	kernel.allocated_vgprs = allocation(target, kernel.wave_size, kernel.vgprs);
	if (shares_registers(target)) {
		u32 first_agpr = (FIELD_GET(RSRC3_ACCUM_OFFSET, rsrc3) + 1) * ACCUM_BLOCK;

		kernel.agprs = kernel.vgprs - min(first_agpr, kernel.vgprs);
	}
	return kernel;
}

static int read_descriptor(struct reader *reader, const char *name, const GElf_Sym *symbol,
			   struct diag *diag)
{
	struct elf_file *file = &reader->file;
	struct kernel_resources *kernel;
	GElf_Shdr section;
	u64 offset;
	int err;

	if (!gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &section) ||
	    section.sh_type != SHT_PROGBITS ||
	    !range_fits(symbol->st_value - section.sh_addr, DESCRIPTOR_SIZE, section.sh_size))
		return 0;
	offset = section.sh_offset + (symbol->st_value - section.sh_addr);
	err = elf_file_read(file, offset, DESCRIPTOR_SIZE, diag);
	if (err)
		return err;
	kernel = vec_push(&reader->table->kernels);
	if (!kernel || map_set_text(&reader->kernel_by_descriptor, name,
				    vec_index(&reader->table->kernels, kernel)))
		return diag_no_memory(diag);
	*kernel = parse_descriptor(reader->target, symbol->st_value, file->bytes + offset);
	return 0;
}

static int read_descriptors(struct reader *reader, struct diag *diag)
{
	struct elf_symbols symbols;
	int err = elf_file_symbols(&reader->file, &symbols, diag);

	for (u32 i = 0; !err && i < symbols.count; i++) {
		GElf_Sym symbol;
		const char *name = elf_symbol(&symbols, i, &symbol);

		if (name && ends_with(name, DESCRIPTOR_SUFFIX))
			err = read_descriptor(reader, name, &symbol, diag);
	}
	return err;
}

static u32 read_product(struct cursor *cursor)
{
	u64 count = msgpack_array(cursor), product = count != 0;

	for (; count && !cursor->overrun; count--)
		product = min(product * min(msgpack_number(cursor), STATED_MAX), STATED_MAX);
	return (u32)product;
}

/* Reads one kernel's or stage's map over @kernel, and gives the symbol that it names. */
static struct msgpack_string read_properties(struct cursor *cursor, struct kernel_resources *kernel)
{
	struct msgpack_string symbol = { "", 0 };

	for (u64 pairs = msgpack_map(cursor); pairs && !cursor->overrun; pairs--) {
		struct msgpack_string key = msgpack_string(cursor);
		size_t i = 0;

		while (i < ARRAY_SIZE(number_keys) && !msgpack_is(key, number_keys[i].name))
			i++;
		if (i < ARRAY_SIZE(number_keys))
			*(u32 *)((char *)kernel + number_keys[i].offset) =
				(u32)min(msgpack_number(cursor), STATED_MAX);
		else if (msgpack_is(key, ".reqd_workgroup_size") ||
			 msgpack_is(key, ".threadgroup_dimensions"))
			kernel->workgroup_size = read_product(cursor);
		else if (msgpack_is(key, ".wgp_mode"))
			kernel->wgp_mode = msgpack_number(cursor);
		else if (msgpack_is(key, ".symbol") || msgpack_is(key, ".entry_point_symbol") ||
			 (msgpack_is(key, ".entry_point") && !symbol.length))
			symbol = msgpack_string(cursor);
		else
			msgpack_skip(cursor);
	}
	return symbol;
}

static int read_hsa_kernel(struct reader *reader, struct cursor *cursor)
{
	struct kernel_resources stated = { 0 }, *kernel;
	struct cursor again = *cursor;
	u32 index = name_get(&reader->kernel_by_descriptor, read_properties(cursor, &stated));

	if (index == NO_INDEX || cursor->overrun)
		return 0;
	kernel = &reader->table->kernels.items[index];
	stated = *kernel;
	read_properties(&again, kernel);
	/* Nothing checks the note of a kernel in assembly, and the hardware never reads it. */
	kernel->wave_size = stated.wave_size;
	kernel->lds_bytes = stated.lds_bytes;
	return 0;
}

static int read_pal_stage(struct reader *reader, struct cursor *cursor)
{
	struct msgpack_string stage = msgpack_string(cursor);
	struct kernel_resources stated = { 0 }, *kernel;
	u32 index = name_get(&reader->symbol_by_name, read_properties(cursor, &stated)), count;
	char usual[sizeof("_amdgpu_cs_main")];

	if (index == NO_INDEX && stage.length == strlen(".cs")) {
		snprintf(usual, sizeof(usual), "_amdgpu_%.2s_main", stage.text + 1);
		index = name_get(&reader->symbol_by_name,
				 (struct msgpack_string){ usual, strlen(usual) });
	}
	if (index == NO_INDEX || cursor->overrun)
		return 0;
	kernel = vec_push(&reader->table->kernels);
	if (!kernel)
		return -ENOMEM;
	*kernel = stated;
	kernel->vaddr = image_symbols(reader->image, &count)[index].vaddr;
	if (kernel->wave_size != 32 && kernel->wave_size != 64)
		kernel->wave_size = target_is_rdna(reader->target) ? 0 : 64;
	kernel->allocated_vgprs = allocation(reader->target, kernel->wave_size, kernel->vgprs);
	return 0;
}

typedef int item_reader(struct reader *reader, struct cursor *cursor);

static int read_items(struct reader *reader, struct cursor *cursor, u64 count, item_reader *read)
{
	int err = 0;

	for (; !err && count && !cursor->overrun; count--)
		err = read(reader, cursor);
	return err;
}

static int read_pipeline_pair(struct reader *reader, struct cursor *cursor)
{
	struct msgpack_string key = msgpack_string(cursor);

	if (msgpack_is(key, ".hardware_stages"))
		return read_items(reader, cursor, msgpack_map(cursor), read_pal_stage);
	reader->has_registers |= msgpack_is(key, ".registers") ||
				 msgpack_is(key, ".compute_registers") ||
				 msgpack_is(key, ".graphics_registers");
	msgpack_skip(cursor);
	return 0;
}

/*
 * PAL states scratch for a lane, and Mesa for a wave. Mesa's files are only for viewing, so they
 * are known by their lack of register values.
 */
static int read_pipeline(struct reader *reader, struct cursor *cursor)
{
	u32 first = reader->table->kernels.count, count;
	const struct code_symbol *symbols = image_symbols(reader->image, &count);
	int err = 0;

	for (u32 i = reader->symbol_by_name.count ? count : 0; !err && i < count; i++)
		err = map_set_text(&reader->symbol_by_name, symbols[i].name, i);
	reader->has_registers = false;
	err = err ?: read_items(reader, cursor, msgpack_map(cursor), read_pipeline_pair);
	for (u32 i = first; !reader->has_registers && i < reader->table->kernels.count; i++) {
		struct kernel_resources *kernel = &reader->table->kernels.items[i];

		kernel->scratch_bytes /= kernel->wave_size ?: MESA_WAVE_SIZE;
	}
	return err;
}

static int read_root_pair(struct reader *reader, struct cursor *cursor)
{
	struct msgpack_string key = msgpack_string(cursor);

	if (msgpack_is(key, "amdhsa.kernels"))
		return read_items(reader, cursor, msgpack_array(cursor), read_hsa_kernel);
	if (msgpack_is(key, "amdpal.pipelines"))
		return read_items(reader, cursor, msgpack_array(cursor), read_pipeline);
	msgpack_skip(cursor);
	return 0;
}

static int read_notes(struct reader *reader, Elf_Scn *section, const GElf_Shdr *header,
		      struct diag *diag)
{
	size_t next = 0, owner, content;
	Elf_Data *data;
	GElf_Nhdr note;
	int err = elf_file_data(&reader->file, section, &data, diag);

	if (!err && header->sh_size > reader->notes_left)
		return elf_bad(&reader->file.source, header->sh_offset, "its notes overlap", diag);
	reader->notes_left -= header->sh_size;
	while (!err && (next = gelf_getnote(data, next, &note, &owner, &content))) {
		const u8 *bytes = data->d_buf;
		struct cursor cursor = cursor_over(bytes + content, note.n_descsz);

		if (note.n_type != NT_AMDGPU_METADATA || note.n_namesz < strlen(NOTE_OWNER) ||
		    memcmp(bytes + owner, NOTE_OWNER, strlen(NOTE_OWNER)))
			continue;
		if (read_items(reader, &cursor, msgpack_map(&cursor), read_root_pair))
			return diag_no_memory(diag);
		if (cursor.overrun)
			return elf_bad(&reader->file.source, header->sh_offset + content,
				       "its metadata is not valid MessagePack", diag);
	}
	return err;
}

static int compare_kernels(const void *left, const void *right)
{
	const struct kernel_resources *a = left, *b = right;

	return cmp_int(a->vaddr, b->vaddr);
}

int resources_read(const struct code_image *image, struct resource_table *table, struct diag *diag)
{
	struct reader reader = { .image = image, .target = image_target(image), .table = table };
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	int err;

	if (!reader.target)
		return 0;
	reader.notes_left = image_source(image)->size;
	err = elf_file_open(&reader.file, image_source(image), diag);
	err = err ?: read_descriptors(&reader, diag);
	while (!err && (section = elf_file_next(&reader.file, section, &header))) {
		if (header.sh_type == SHT_NOTE)
			err = read_notes(&reader, section, &header, diag);
	}
	/* Until here the count of VGPRs is that of both kinds, where they share a file. */
	vec_for_each(kernel, &table->kernels) {
		if (shares_registers(reader.target) && kernel->agprs < kernel->vgprs)
			kernel->vgprs -= kernel->agprs;
	}
	vec_sort(&table->kernels, compare_kernels);
	map_free(&reader.kernel_by_descriptor);
	map_free(&reader.symbol_by_name);
	elf_file_close(&reader.file);
	return err;
}

void resources_free(struct resource_table *table)
{
	vec_free(&table->kernels);
}

const struct kernel_resources *resources_at(const struct resource_table *table, u64 vaddr)
{
	vec_for_each_with(kernel, &table->kernels, vaddr, vaddr)
		return kernel;
	return NULL;
}
