// SPDX-License-Identifier: MIT
/* Code objects: sections, symbols, names, metadata and source lines. */
#include "code/object/resources.h"
#include "code/symbolize/lines.h"
#include "code/symbolize/names.h"
#include "fuzz/fuzz.h"

#define SYMBOLS_TRIED_MAX 8U
#define NAME_WIDTH 24

static void try_symbol(const struct code_image *image, struct line_table *lines,
		       const struct code_symbol *symbol)
{
	struct source_frame frames[SOURCE_FRAMES_MAX];
	struct demangler *demangler = demangler_new();
	const char *name = name_demangle(demangler, symbol->name);
	char *shortened;
	size_t size;
	const u8 *code = image_code_at(image, symbol->vaddr, &size);

	check(name);
	shortened = name_shorten(name, NAME_WIDTH);
	check(shortened && strlen(shortened) <= NAME_WIDTH);
	free(shortened);
	demangler_free(demangler);

	if (code)
		hash_bytes(code, size);
	image_symbol_at(image, symbol->vaddr + symbol->size / 2);
	for (u32 i = lines ? lines_at(lines, symbol->vaddr + symbol->size / 2, frames,
				      ARRAY_SIZE(frames))
			   : 0;
	     i--;) {
		hash_bytes(frames[i].function, strlen(frames[i].function));
		hash_bytes(frames[i].file, strlen(frames[i].file));
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct source source = source_from_memory("fuzz", data, size);
	struct resource_table resources = { 0 };
	const struct code_symbol *symbols;
	struct line_table *lines = NULL;
	struct diag diag = { 0 };
	struct code_image *image;
	u32 count;

	if (image_open(&source, &image, &diag))
		return 0;
	resources_read(image, &resources, &diag);
	resources_free(&resources);
	if (lines_open(image, NULL, &lines, &diag))
		lines = NULL;
	symbols = image_symbols(image, &count);
	for (u32 i = 0; i < min(count, SYMBOLS_TRIED_MAX); i++)
		try_symbol(image, lines, &symbols[i]);
	if (lines)
		lines_close(lines);
	image_close(image);
	return 0;
}
