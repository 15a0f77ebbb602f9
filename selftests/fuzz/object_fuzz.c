// SPDX-License-Identifier: MIT
/* Code objects: sections, symbols, names, metadata and source lines. */
#include "code/cache.h"
#include "code/helper/dwarf.h"
#include "code/object/funcmap.h"
#include "code/object/resources.h"
#include "code/symbolize/names.h"
#include "fuzz/fuzz.h"

#define SYMBOLS_TRIED_MAX 8U
#define NAME_WIDTH 24

static void try_name(const char *mangled)
{
	struct capture capture = { 0 };
	struct code_cache *cache = code_cache_new(&capture);
	const char *name = code_demangle(cache, mangled);
	char *shortened;

	check(name);
	shortened = name_shorten(name, NAME_WIDTH);
	check(shortened && strlen(shortened) <= NAME_WIDTH);
	free(shortened);
	code_cache_free(cache);
}

/* The DWARF is read here, where the fuzzer sees it, and must give what the helper process gives. */
static void try_lines(struct line_table *table, struct line_cache *cache, u64 vaddr)
{
	struct source_frame read[SOURCE_FRAMES_MAX], given[SOURCE_FRAMES_MAX];
	struct code_extent code = image_code_extent(cache->image);
	u32 count, given_count;

	vaddr -= (vaddr - code.vaddr) % SPAN_WORD_SIZE;
	count = lines_at(table, vaddr, read, ARRAY_SIZE(read));
	/* The helper would keep a longer object, and take the next input for it. */
	if (code.size > SPAN_SIZE)
		return;
	given_count = line_cache_frames(cache, vaddr, given, ARRAY_SIZE(given),
					&(struct diag){ 0 });
	check(cache->failed || given_count == count);
	while (given_count--)
		check(!strcmp(given[given_count].function, read[given_count].function) &&
		      !strcmp(given[given_count].file, read[given_count].file));
}

static void try_symbol(struct line_table *table, struct line_cache *cache,
		       const struct code_symbol *symbol)
{
	size_t size;
	const u8 *code = image_code_at(cache->image, symbol->vaddr, &size);

	try_name(symbol->name);
	if (code)
		hash_bytes(code, size);
	image_symbol_at(cache->image, symbol->vaddr + symbol->size / 2);
	if (table)
		try_lines(table, cache, symbol->vaddr + symbol->size / 2);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static struct helper *helper;
	struct line_cache cache;
	struct source source = source_from_memory("fuzz", data, size);
	struct resource_table resources = { 0 };
	const struct code_symbol *symbols;
	struct line_table *lines = NULL;
	struct funcmap funcmap = { 0 };
	struct diag diag = { 0 };
	struct code_image *image;
	u32 count;

	if (image_open(&source, &image, &diag))
		return 0;
	resources_read(image, &resources, &diag);
	resources_free(&resources);
	funcmap_read(&funcmap, &source, &diag);
	funcmap_free(&funcmap);
	if (image_may_have_dwarf(image))
		lines_open(image, &lines, &diag);
	helper = helper ?: helper_new();
	cache = (struct line_cache){ .helper = helper, .image = image };
	symbols = image_symbols(image, &count);
	for (u32 i = 0; i < min(count, SYMBOLS_TRIED_MAX); i++)
		try_symbol(lines, &cache, &symbols[i]);
	memo_free(&cache.spans);
	lines_close(lines);
	image_close(image);
	return 0;
}
