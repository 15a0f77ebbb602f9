// SPDX-License-Identifier: MIT
/*
 * libdw's own searches want .debug_aranges, which clang leaves out, and walk a whole unit for each
 * address. So units are indexed by address here, and a unit's functions and inlined calls when it
 * is first asked about.
 */
#include <dwarf.h>
#include <limits.h>

#include "base/map.h"
#include "base/pool.h"
#include "base/text.h"
#include "code/helper/dwarf.h"
#include "code/helper/file_md5.h"
#include "code/object/elf_file.h"

#define NESTING_MAX 256
/* clang makes an OpenCL kernel a wrapper around its body. The source has only the one function. */
#define OPENCL_BODY_PREFIX "__clang_ocl_kern_imp_"

/* Addresses that belong to one unit or scope. */
struct extent {
	u64 start, end;
	u32 owner;
	u32 enclosing; /* the extent that holds this one's start, or NO_INDEX */
};

struct extents {
	VEC(struct extent) all;
};

/* A function, or a call inlined into its @parent. */
struct scope {
	const char *name;
	u32 call_file, call_line;
	u32 parent;
};

struct unit {
	Dwarf_Die die;
	bool indexed;
	const char *folder; /* of the compilation, or NULL */
	struct extents scope_extents;
	struct file_md5s md5s;
};

struct line_table {
	const struct code_image *image; /* NULL for the host's code */
	struct elf_file file;
	Dwarf *dwarf;
	Elf_Scn *line_section;
	VEC(struct unit) units;
	struct extents unit_extents;
	VEC(struct scope) scopes;
	VEC(const char *) paths;
	struct map path_by_name;
	struct pool pool;
};

static bool is_needed(const char *name)
{
	static const char *const needed[] = { "info",	     "abbrev", "line",	 "line_str", "str",
					      "str_offsets", "addr",   "ranges", "rnglists" };

	return name && starts_with(name, ".debug_") &&
	       array_find(ending, needed, !strcmp(name + strlen(".debug_"), *ending));
}

/* The other sections are hidden from libdw, which would open any file that one of them names. */
static int read_sections(struct line_table *table, struct diag *diag)
{
	struct elf_file *file = &table->file;
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	Elf_Data *names;
	int err = elf_file_strings(file, file->header.e_shstrndx, &names, diag);

	while (!err && (section = elf_file_next(file, section, &header))) {
		const char *name = elf_string(names, header.sh_name);

		if (is_needed(name)) {
			if (!table->line_section && !strcmp(name, ".debug_line"))
				table->line_section = section;
			err = elf_file_read(file, header.sh_offset, header.sh_size, diag);
		} else if (elf_ndxscn(section) != file->header.e_shstrndx) {
			header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section, &header);
		}
	}
	return err;
}

/* Code that the linker dropped keeps its entries, at an address where there is no code. */
static int add_extents(struct line_table *table, struct extents *extents, Dwarf_Die *die, u32 owner)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
		if (start >= end || !(table->image ? image_has_code(table->image, start) : start))
			continue;
		if (vec_add(&extents->all, (struct extent){ start, end, owner, NO_INDEX }))
			return -ENOMEM;
	}
	return 0;
}

/* An outer scope has the lower index, so it comes first. */
static int compare_extents(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	return cmp_int(a->start, b->start) ?: cmp_int(a->owner, b->owner);
}

/* From extent @at outwards, the first that reaches @vaddr. Real ones nest as their entries do. */
static u32 reaching(const struct extents *extents, u32 at, u64 vaddr)
{
	for (u32 depth = 0; at != NO_INDEX && depth <= NESTING_MAX; depth++) {
		if (extents->all.items[at].end > vaddr)
			return at;
		at = extents->all.items[at].enclosing;
	}
	return NO_INDEX;
}

static void link_extents(struct extents *extents)
{
	vec_sort(&extents->all, compare_extents);
	for (u32 i = 1; i < extents->all.count; i++)
		extents->all.items[i].enclosing = reaching(extents, i - 1,
							   extents->all.items[i].start);
}

static u32 innermost_owner(const struct extents *extents, u64 vaddr)
{
	u32 low = bisect(i, 0, extents->all.count, extents->all.items[i].start <= vaddr);

	low = low ? reaching(extents, low - 1, vaddr) : NO_INDEX;
	return low == NO_INDEX ? NO_INDEX : extents->all.items[low].owner;
}

static int bad_dwarf(struct diag *diag)
{
	return diag_fail(diag, EBADMSG, "%s", dwarf_errmsg(-1));
}

static int index_units(struct line_table *table, struct diag *diag)
{
	Dwarf_Off next;
	size_t header;
	Dwarf_Die die;
	int status;

	table->dwarf = table->dwarf ?: dwarf_begin_elf(table->file.elf, DWARF_C_READ, NULL);
	if (!table->dwarf)
		return bad_dwarf(diag);
	for (Dwarf_Off at = 0;
	     !(status = dwarf_nextcu(table->dwarf, at, &next, &header, NULL, NULL, NULL));
	     at = next) {
		if (next <= at || !dwarf_offdie(table->dwarf, at + header, &die))
			return bad_dwarf(diag);
		if (!vec_push(&table->units) ||
		    add_extents(table, &table->unit_extents, &die, table->units.count - 1))
			return diag_no_memory(diag);
		vec_last(&table->units)->die = die;
	}
	link_extents(&table->unit_extents);
	return status < 0 ? bad_dwarf(diag) : 0;
}

int lines_open(const struct code_image *image, struct line_table **table, struct diag *diag)
{
	struct line_table *opened = calloc(1, sizeof(*opened));
	int err;

	*table = NULL;
	if (!opened)
		return diag_no_memory(diag);
	opened->image = image;
	err = elf_file_open(&opened->file, image_source(image), diag)
		      ?: read_sections(opened, diag) ?: index_units(opened, diag);
	if (err)
		lines_close(opened);
	else
		*table = opened;
	return err;
}

struct line_table *lines_of_host(Dwarf *dwarf)
{
	struct line_table *table = calloc(1, sizeof(*table));

	if (!table)
		return NULL;
	table->dwarf = dwarf;
	if (!index_units(table, &(struct diag){ 0 }))
		return table;
	table->dwarf = NULL;
	lines_close(table);
	return NULL;
}

void lines_close(struct line_table *table)
{
	if (!table)
		return;
	vec_for_each(unit, &table->units) {
		vec_free(&unit->scope_extents.all);
		vec_free(&unit->md5s.all);
	}
	vec_free(&table->units);
	vec_free(&table->unit_extents.all);
	vec_free(&table->scopes);
	vec_free(&table->paths);
	map_free(&table->path_by_name);
	pool_free(&table->pool);
	dwarf_end(table->dwarf);
	elf_file_close(&table->file);
	free(table);
}

/* Any number of entries may share a string, so a long one counts as none. */
static const char *shorter_than(const char *text, size_t limit)
{
	return text && strnlen(text, limit) < limit ? text : NULL;
}

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *name_of(Dwarf_Die *die)
{
	const char *name = string_of(die, DW_AT_linkage_name) ?: string_of(die, DW_AT_name);

	return shorter_than(name, SYMBOL_NAME_MAX) ?: "";
}

static u32 number_of(Dwarf_Die *die, unsigned int name, u32 fallback)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? fallback : (u32)value;
}

/* Gives the scope that the children of @die are in. Without memory, code has fewer frames. */
static u32 add_scope(struct line_table *table, struct unit *unit, Dwarf_Die *die, u32 parent)
{
	u32 index = table->scopes.count, extents = unit->scope_extents.all.count;
	int tag = dwarf_tag(die);

	if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine)
		return parent;
	if (add_extents(table, &unit->scope_extents, die, index) ||
	    unit->scope_extents.all.count == extents || !vec_push(&table->scopes)) {
		unit->scope_extents.all.count = extents;
		return parent;
	}
	*vec_last(&table->scopes) = (struct scope){
		.name = name_of(die),
		.call_file = number_of(die, DW_AT_call_file, NO_INDEX),
		.call_line = number_of(die, DW_AT_call_line, 0),
		.parent = tag == DW_TAG_subprogram ? NO_INDEX : parent,
	};
	return index;
}

/* Entries lie in the order of this walk, so one that lies before the last was forged. */
static void index_scopes(struct line_table *table, struct unit *unit)
{
	struct level {
		Dwarf_Die die;
		u32 parent;
	} path[NESTING_MAX] = { { .parent = NO_INDEX } };
	u32 depth = !dwarf_child(&unit->die, &path[0].die);
	Dwarf_Off last = 0;

	while (depth && dwarf_dieoffset(&path[depth - 1].die) > last) {
		struct level *at = &path[depth - 1];
		u32 inner = add_scope(table, unit, &at->die, at->parent);

		last = dwarf_dieoffset(&at->die);
		if (depth < NESTING_MAX && !dwarf_child(&at->die, &path[depth].die)) {
			path[depth++].parent = inner;
			continue;
		}
		while (depth && dwarf_siblingof(&path[depth - 1].die, &path[depth - 1].die))
			depth--;
	}
	link_extents(&unit->scope_extents);
}

/* libdw has inflated the section by now, if it was compressed. */
static void read_md5s(struct line_table *table, struct unit *unit)
{
	Elf_Data *data = elf_getdata(table->line_section, NULL);
	u32 offset = number_of(&unit->die, DW_AT_stmt_list, UINT32_MAX);

	if (data && data->d_buf && offset < data->d_size)
		file_md5s_read(cursor_over((u8 *)data->d_buf + offset, data->d_size - offset),
			       &unit->md5s);
}

static void index_unit(struct line_table *table, struct unit *unit)
{
	index_scopes(table, unit);
	read_md5s(table, unit);
	unit->folder = shorter_than(string_of(&unit->die, DW_AT_comp_dir), PATH_MAX);
	unit->indexed = true;
}

/* libdw leaves a path relative where its folder is relative to that of the compilation. */
static const char *full_path(struct line_table *table, struct unit *unit, const char *name)
{
	const char *folder = unit->folder, *path;
	u32 index;

	name = shorter_than(name, PATH_MAX);
	if (!name || *name == '/')
		return name ?: "";
	index = map_get(&table->path_by_name, (uintptr_t)name, (uintptr_t)unit);
	if (index != NO_INDEX)
		return table->paths.items[index];
	for (path = name; starts_with(path, "./");)
		path += strlen("./");
	if (folder && *folder == '/')
		path = pool_printf(&table->pool, "%s/%s", folder, path);
	if (!path || vec_add(&table->paths, path))
		return name;
	if (map_set(&table->path_by_name, (uintptr_t)name, (uintptr_t)unit, table->paths.count - 1))
		table->paths.count--;
	return path;
}

static struct source_frame line_at(struct line_table *table, struct unit *unit, u64 vaddr)
{
	Dwarf_Line *line = dwarf_getsrc_die(&unit->die, vaddr);
	size_t file = SIZE_MAX;
	Dwarf_Files *files;
	int number = 0;

	dwarf_line_file(line, &files, &file);
	dwarf_lineno(line, &number);
	return (struct source_frame){ .function = "",
				      .file = full_path(table, unit,
							dwarf_linesrc(line, NULL, NULL)),
				      .line = (u32)number,
				      .md5 = file_md5(&unit->md5s, file) };
}

static struct source_frame call_site(struct line_table *table, struct unit *unit,
				     const struct scope *call)
{
	const char *name = NULL;
	Dwarf_Files *files;
	size_t count;

	if (!dwarf_getsrcfiles(&unit->die, &files, &count))
		name = dwarf_filesrc(files, call->call_file, NULL, NULL);
	return (struct source_frame){ .function = "",
				      .file = full_path(table, unit, name),
				      .line = call->call_line,
				      .md5 = file_md5(&unit->md5s, call->call_file) };
}

u32 lines_at(struct line_table *table, u64 vaddr, struct source_frame *frames, u32 limit)
{
	u32 index = innermost_owner(&table->unit_extents, vaddr), count = 0;
	struct unit *unit;

	if (index == NO_INDEX || !limit)
		return 0;
	unit = &table->units.items[index];
	if (!unit->indexed)
		index_unit(table, unit);

	frames[count++] = line_at(table, unit, vaddr);
	index = innermost_owner(&unit->scope_extents, vaddr);
	if (index == NO_INDEX)
		return *frames[0].file ? count : 0;
	for (;;) {
		struct scope *scope = &table->scopes.items[index];
		const char *name = scope->name;

		index = scope->parent;
		if (starts_with(name, OPENCL_BODY_PREFIX)) {
			name += strlen(OPENCL_BODY_PREFIX);
			if (index != NO_INDEX && !strcmp(name, table->scopes.items[index].name))
				index = NO_INDEX;
		}
		frames[count - 1].function = name;
		if (index == NO_INDEX || count == limit)
			return count;
		frames[count++] = call_site(table, unit, scope);
	}
}
