// SPDX-License-Identifier: MIT
/* The section is text with a row for each marker: see docs/internals/rocprofv3.md. */
#include "code/object/funcmap.h"

#include <string.h>

#include "code/object/elf_file.h"

#define SECTION_NAME ".sqtt_funcmap"
#define SECTION_SIZE_MAX MIB(64)
#define NAME_SIZE_MAX KIB(4)
#define CLOCK_KEY "shader_clock_bits="
#define PAYLOAD_KEY "extra_payload_count="
#define CLOCK_BITS_MAX 29UL

static unsigned long value_after(const char *row, const char *key)
{
	const char *found = strstr(row, key);

	return found ? strtoul(found + strlen(key), NULL, 10) : 0;
}

/* Rows of other kinds are skipped. */
static int take_row(struct funcmap *funcmap, char *row)
{
	struct funcmap_marker *marker;
	char *rest;
	u32 id;

	if (!*row || row[1] != ':')
		return 0;
	if (*row == 'M' && strstr(row, CLOCK_KEY))
		funcmap->clock_bits = (u32)min(value_after(row, CLOCK_KEY), CLOCK_BITS_MAX);
	id = (u32)strtoul(row + 2, &rest, 10);
	if (!strchr("FUPR", *row) || rest == row + 2 || *rest++ != ':')
		return 0;
	marker = map_item(&funcmap->markers, &funcmap->by_id, id, 0, { 0 });
	if (!marker)
		return -ENOMEM;
	if (*row == 'R') {
		marker->payload = (u32)value_after(rest, PAYLOAD_KEY);
		return 0;
	}
	/* A function's source line follows its name. Points of one name differ only in theirs. */
	rest[min(strcspn(rest, *row == 'F' ? "@\r" : "\r"), NAME_SIZE_MAX)] = '\0';
	marker->name = rest;
	return 0;
}

/* Each file that was linked in ends its rows with a NUL. */
static int take_rows(struct funcmap *funcmap, const Elf_Data *data)
{
	char *text = pool_alloc(&funcmap->pool, data->d_size + 1, 1);
	int err = text ? 0 : -ENOMEM;

	if (text)
		memcpy(text, data->d_buf, data->d_size);
	for (size_t at = 0, length; !err && at < data->d_size; at += length + 1) {
		length = strcspn(text + at, "\n");
		text[at + length] = '\0';
		err = take_row(funcmap, text + at);
	}
	return err;
}

static int read_section(struct funcmap *funcmap, struct elf_file *file, struct diag *diag)
{
	Elf_Scn *section = NULL;
	Elf_Data *names, *data;
	GElf_Shdr header;
	int err = elf_file_strings(file, file->header.e_shstrndx, &names, diag);

	while (!err && (section = elf_file_next(file, section, &header)) &&
	       strcmp(elf_string(names, header.sh_name) ?: "", SECTION_NAME) != 0)
		continue;
	if (err || !section)
		return err;
	err = elf_file_data(file, section, &data, diag);
	if (err || !data->d_buf)
		return err;
	if (data->d_size > SECTION_SIZE_MAX)
		return diag_fail(diag, EFBIG,
				 "%s: " SECTION_NAME " is over the limit of %" PRIu64 " bytes",
				 file->source.path, SECTION_SIZE_MAX);
	return take_rows(funcmap, data) ? diag_no_memory(diag) : 0;
}

int funcmap_read(struct funcmap *funcmap, const struct source *object, struct diag *diag)
{
	struct elf_file file = { 0 };
	int err = elf_file_open(&file, object, diag) ?: read_section(funcmap, &file, diag);

	elf_file_close(&file);
	return err;
}

void funcmap_free(struct funcmap *funcmap)
{
	vec_free(&funcmap->markers);
	map_free(&funcmap->by_id);
	pool_free(&funcmap->pool);
}

const struct funcmap_marker *funcmap_find(const struct funcmap *funcmap, u32 id)
{
	u32 index = map_get(&funcmap->by_id, id, 0);

	return index == NO_INDEX ? NULL : &funcmap->markers.items[index];
}
