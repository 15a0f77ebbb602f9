// SPDX-License-Identifier: MIT
/* Code objects: symbols, resources and source lines, in good files and bad. */
#include "unit/code/code_support.h"

#include <elf.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>
#include <zstd.h>

#include "base/text.h"
#include "code/helper/dwarf.h"
#include "code/isa/isa.h"
#include "code/object/resources.h"
#include "code/symbolize/listing.h"

static void symbols_cover_their_code(void **state __maybe_unused)
{
	static const char *const names[] = { "gfx1100", "gfx1100-stripped" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct source source = fixture_source(names[i]);
		struct code_image *image = open_image(&source);
		const struct code_symbol *tiled = symbol_named(image, "tiled");
		u64 last = tiled->vaddr + tiled->size - 4;
		struct code_extent extent;
		struct diag diag = { 0 };
		const u8 *code;
		size_t size;

		assert_string_equal(image_target(image)->name, "gfx1100");
		assert_null(image_damage(image));
		assert_ptr_equal(image_symbol_at(image, last), tiled);
		assert_null(image_symbol_at(image, tiled->vaddr - 1));
		assert_null(image_code_at(image, 0, &size));
		code = image_code_at(image, tiled->vaddr, &size);
		assert_true(size >= tiled->size);
		assert_int_equal(isa_decode(image_target(image), code + tiled->size - 4, 4).class,
				 INSN_END);
		assert_ok(image_extent(&source, &extent, &diag), &diag);
		assert_in_range(last, extent.vaddr, extent.vaddr + extent.size - 1);
		image_close(image);
	}
}

static struct kernel_resources resources_of(const struct source *source, const char *kernel)
{
	struct code_image *image = open_image(source);
	struct resource_table table = { 0 };
	const struct kernel_resources *found;
	struct kernel_resources result;
	struct diag diag = { 0 };

	assert_ok(resources_read(image, &table, &diag), &diag);
	found = resources_at(&table, symbol_named(image, kernel)->vaddr);
	assert_non_null(found);
	result = *found;
	resources_free(&table);
	image_close(image);
	return result;
}

/* A copy whose metadata note has a type that means nothing. */
static struct source without_metadata(const struct source *source)
{
	u8 *bytes = (u8 *)read_file(source->path, NULL);
	u8 *type = memmem(bytes, source->size, "\x20\0\0\0AMDGPU", 10);

	*type = 0;
	return source_from_memory("bare", bytes, source->size);
}

static void resources_are_those_compiled(void **state __maybe_unused)
{
	static const struct {
		const char *name;
		u32 wave_size, vgprs, agprs, allocated;
		bool wgp_mode;
	} cases[] = {
		{ "gfx900", 64, 70, 0, 72, false },
		{ "gfx908", 64, 70, 0, 72, false },
		{ "gfx942", 64, 72, 20, 96, false },
		{ "gfx1030", 32, 70, 0, 80, true },
		{ "gfx1100", 32, 70, 0, 72, true },
		{ "gfx1100-wave64", 64, 70, 0, 72, false },
		{ "gfx1100-stripped", 32, 70, 0, 72, true },
		{ "gfx1201", 32, 70, 0, 72, true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct source source = fixture_source(cases[i].name),
			      bare = without_metadata(&source);
		struct kernel_resources tiled = resources_of(&source, "tiled");
		struct kernel_resources hungry = resources_of(&source, "hungry");

		assert_int_equal(tiled.lds_bytes, 4096);
		assert_int_equal(tiled.workgroup_size, 128);
		assert_int_equal(hungry.workgroup_size, 0);
		assert_in_range(hungry.scratch_bytes, 400, 416);
		assert_in_range(hungry.sgprs, 41, 48);
		assert_int_equal(hungry.wave_size, cases[i].wave_size);
		assert_int_equal(hungry.vgprs, cases[i].vgprs);
		assert_int_equal(hungry.agprs, cases[i].agprs);
		assert_int_equal(hungry.allocated_vgprs, cases[i].allocated);
		assert_int_equal(hungry.wgp_mode, cases[i].wgp_mode);

		hungry = resources_of(&bare, "hungry");
		assert_int_equal(hungry.vgprs, 72);
		assert_int_equal(hungry.agprs, round_up(cases[i].agprs, 8));
		assert_in_range(hungry.scratch_bytes, 400, 416);
	}
}

static void relocatable_files_start_at_their_text(void **state __maybe_unused)
{
	struct kernel_resources shader;
	struct buffer file = { 0 };
	struct code_image *image;
	struct source source;
	size_t size;

	add_relocatable(&file, 256, 64, 0xab);
	source = source_from_memory("shader", file.bytes, file.size);
	image = open_image(&source);
	assert_int_equal(symbol_named(image, "_amdgpu_cs_main")->vaddr, 256);
	assert_int_equal(*image_code_at(image, 256, &size), 0xab);
	assert_int_equal(size, 64);
	assert_false(image_has_code(image, 255));
	image_close(image);

	shader = resources_of(&source, "_amdgpu_cs_main");
	assert_int_equal(shader.vgprs, 25);
	assert_int_equal(shader.allocated_vgprs, 36);
	assert_int_equal(shader.lds_bytes, 4096);
	assert_int_equal(shader.workgroup_size, 64);
	buffer_free(&file);
}

static void mesa_objects_have_resources(void **state __maybe_unused)
{
	size_t size;
	const u8 *capture = read_file(reference_path("mesa/navi31.rgp"), &size);
	const u8 *elf = memmem(capture, size, ELFMAG, SELFMAG);
	struct source source = source_from_memory("navi31", elf, get_le32(elf - sizeof(u32)));
	struct kernel_resources shader = resources_of(&source, "_amdgpu_cs_main");

	assert_int_equal(shader.vgprs, 12);
	assert_int_equal(shader.sgprs, 108);
	assert_int_equal(shader.wave_size, 64);
}

/* Gives a key of the note another name of the same length. */
static void rename_key(struct buffer *file, const char *from, const char *to)
{
	u8 *key = memmem(file->bytes, file->size, from, strlen(from));

	assert_non_null(key);
	memcpy(key, to, strlen(from));
}

static void mesa_states_scratch_for_a_wave(void **state __maybe_unused)
{
	struct buffer file = { 0 };
	struct source source;

	add_relocatable(&file, 0, 64, 0xab);
	source = source_from_memory("shader", file.bytes, file.size);
	assert_int_equal(resources_of(&source, "_amdgpu_cs_main").scratch_bytes, 2048 / 64);
	rename_key(&file, ".something", ".registers");
	assert_int_equal(resources_of(&source, "_amdgpu_cs_main").scratch_bytes, 2048);
	buffer_free(&file);
}

/* Those of the square root, which is inlined twice over. */
static u32 find_frames(struct code_image *image, struct line_table *table,
		       struct source_frame *frames)
{
	const struct code_symbol *symbol = symbol_named(image, "tiled");

	for (u64 at = symbol->vaddr; at < symbol->vaddr + symbol->size; at += 4) {
		if (lines_at(table, at, frames, 1) == 1 && !strcmp(frames->function, "root"))
			return lines_at(table, at, frames, SOURCE_FRAMES_MAX);
	}
	return 0;
}

static void inlined_calls_are_frames(void **state __maybe_unused)
{
	static const char *const names[] = { "gfx942", "gfx1100", "gfx1100-dwarf4",
					     "gfx1100-compressed" };
	static const char *const expected[][3] = { { "root", "/scale.cl", "the root" },
						   { "scale", "/scale.cl", "calls root" },
						   { "tiled", "/kernels.cl", "calls scale" } };
	struct source_frame frames[SOURCE_FRAMES_MAX] = { 0 };
	struct listings listings = { 0 };
	struct diag diag = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct source source = fixture_source(names[i]);
		struct code_image *image = open_image(&source);
		struct line_table *table;

		assert_ok(lines_open(image, &table, &diag), &diag);
		assert_int_equal(find_frames(image, table, frames), ARRAY_SIZE(expected));
		for (size_t n = 0; n < ARRAY_SIZE(expected); n++) {
			assert_string_equal(frames[n].function, expected[n][0]);
			assert_int_equal(!frames[n].md5, ends_with(names[i], "dwarf4"));
			assert_true(starts_with(frames[n].file, "/") &&
				    ends_with(frames[n].file, expected[n][1]));
			assert_contains(listings_line(&listings, &frames[n], &diag) ?: "",
					expected[n][2]);
		}
		assert_int_equal(lines_at(table, 0, frames, SOURCE_FRAMES_MAX), 0);
		lines_close(table);
		image_close(image);
	}
	listings_free(&listings);
}

static void no_dwarf_is_no_failure(void **state __maybe_unused)
{
	struct source source = fixture_source("gfx1100-stripped");
	struct code_address address = { 0 };
	struct inspection inspection;
	struct source_frame frame;

	inspection_open(&inspection, &source, 1);
	address.vaddr = symbol_named(code_cache_image(inspection.cache, 0), "tiled")->vaddr;
	assert_int_equal(inspect_frames(inspection.inspector, address, &frame, 1), 0);
	assert_string_equal(inspection.heard.text, "");
	inspection_close(&inspection);
}

static const char *line_of(struct listings *listings, const char *path, u32 line,
			   struct heard *heard)
{
	return listings_line(listings, &(struct source_frame){ .file = path, .line = line },
			     &heard->diag);
}

static void source_paths_are_remapped(void **state __maybe_unused)
{
	struct listings listings = { 0 };
	struct heard heard;
	char rule[256];

	heard_init(&heard);
	write_file(scratch_path("one.hip"), "first\r\n\nthird", 13);
	write_file(scratch_path("secret"), "key\n", 4);
	assert_null(line_of(&listings, scratch_path("secret"), 1, &heard));
	assert_null(line_of(&listings, "/gone/one.hip", 1, &heard));
	assert_null(line_of(&listings, "/gone/one.hip", 2, &heard));
	assert_int_equal(heard.counts[DIAG_WARNING], 2);
	assert_contains(heard.text, "/gone/one.hip: No such file");

	snprintf(rule, sizeof(rule), "/build/=%s", scratch_path("."));
	assert_ok(listings_remap(&listings, rule, &heard.diag), &heard.diag);
	assert_string_equal(line_of(&listings, "/build/one.hip", 1, &heard), "first");
	assert_string_equal(line_of(&listings, "/build/a/../one.hip", 3, &heard), "third");
	assert_null(line_of(&listings, "/build/one.hip", 4, &heard));
	assert_null(line_of(&listings, "/buildone.hip", 1, &heard));

	assert_ok(listings_remap(&listings, scratch_path("."), &heard.diag), &heard.diag);
	assert_string_equal(line_of(&listings, "/any/where/one.hip", 2, &heard), "");
	listings_free(&listings);
}

static long peak_kib(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_maxrss;
}

/* Moves the code of a small shader to the far end of a sparse .text. */
static void write_large_object(const char *path, u64 gap)
{
	struct buffer file = { 0 };
	Elf64_Shdr sections[5];
	FILE *output = fopen(path, "w");
	u8 *table;

	add_relocatable(&file, 0, 64, 0xab);
	table = file.bytes + file.size - sizeof(sections);
	memcpy(sections, table, sizeof(sections));
	sections[2].sh_size = gap + 64;
	put_le64(file.bytes + sections[3].sh_offset + sizeof(Elf64_Sym) +
			 offsetof(Elf64_Sym, st_value),
		 gap);
	memcpy(table, sections, sizeof(sections));
	fwrite(file.bytes, file.size, 1, output);
	fseek(output, (long)(sections[2].sh_offset + gap), SEEK_SET);
	fwrite(file.bytes + sections[2].sh_offset, 64, 1, output);
	assert_int_equal(fclose(output), 0);
	buffer_free(&file);
}

static void only_code_that_is_wanted_is_read(void **state __maybe_unused)
{
	const char *path = scratch_path("large.co");
	const u64 gap = MIB(200);
	struct code_image *image;
	struct diag diag = { 0 };
	struct source source;
	long before;
	size_t size;

	write_large_object(path, gap);
	assert_ok(source_from_file(&source, path, &diag), &diag);
	before = peak_kib();
	image = open_image(&source);
	assert_int_equal(*image_code_at(image, gap, &size), 0xab);
	/* A sanitizer's shadow takes an eighth. */
	assert_true((u64)(peak_kib() - before) * KIB(1) < gap / 4);

	assert_int_equal(truncate(path, KIB(64)), 0);
	assert_non_null(image_code_at(image, gap, &size));
	assert_null(image_code_at(image, gap / 2, &size));
	assert_contains(image_damage(image), "shrank");
	image_close(image);
}

static void compressed_sources_open(void **state __maybe_unused)
{
	struct source source = fixture_source("gfx1100");
	u8 packed[KIB(32)];

	source.zstd_size = ZSTD_compress(packed, sizeof(packed), read_file(source.path, NULL),
					 source.size, 1);
	source.memory = packed;
	assert_int_equal(resources_of(&source, "tiled").lds_bytes, 4096);
}

/* Asks for everything, and gives whether anything was said to be wrong. */
static bool exercise(const u8 *bytes, size_t size)
{
	struct source source = source_from_memory("bad.co", bytes, size);
	struct source_frame frames[SOURCE_FRAMES_MAX];
	struct resource_table resources = { 0 };
	const struct code_symbol *symbols;
	struct line_table *lines = NULL;
	struct code_extent extent;
	struct code_image *image;
	struct diag diag = { 0 };
	u32 count;

	image_extent(&source, &extent, &diag);
	if (image_open(&source, &image, &diag)) {
		assert_contains(diag.error, "bad.co: offset ");
		return true;
	}
	resources_read(image, &resources, &diag);
	if (image_may_have_dwarf(image))
		lines_open(image, &lines, &diag);
	symbols = image_symbols(image, &count);
	for (u32 i = 0; i < count; i++) {
		for (u64 at = 0; at < min(symbols[i].size, KIB(1)); at += 4) {
			const u8 *code = image_code_at(image, symbols[i].vaddr + at, &size);

			if (code && image_target(image))
				isa_decode(image_target(image), code, size);
			if (lines &&
			    lines_at(lines, symbols[i].vaddr + at, frames, SOURCE_FRAMES_MAX))
				assert_true(strlen(frames->file) + strlen(frames->function) <
					    2 * source.size);
		}
	}
	count = *diag.error || image_damage(image);
	lines_close(lines);
	resources_free(&resources);
	image_close(image);
	return count;
}

static void a_cut_file_is_always_reported(void **state __maybe_unused)
{
	struct source source = fixture_source("gfx1100");
	const u8 *bytes = read_file(source.path, NULL);
	struct code_image *image = open_image(&source);
	u64 vaddr = symbol_named(image, "tiled")->vaddr;
	size_t size;

	image_close(image);
	assert_false(exercise(bytes, source.size));
	for (size = 0; size < source.size; size++)
		assert_true(exercise(bytes, size));

	source.size -= 1;
	image = open_image(&source);
	assert_non_null(image_code_at(image, vaddr, &size));
	assert_contains(image_damage(image), "ends before its section table");
	image_close(image);
}

static void changed_bytes_never_crash(void **state __maybe_unused)
{
	struct buffer files[3] = { 0 };
	u32 reported = 0;
	u64 seed = 1;

	for (size_t i = 0; i < 2; i++) {
		struct source source = fixture_source(i ? "gfx1100-dwarf4" : "gfx942");

		buffer_add(&files[i], read_file(source.path, NULL), source.size);
	}
	add_relocatable(&files[2], 0, 64, 0);
	for (u32 round = 0; round < 6000; round++) {
		const struct buffer *file = &files[round % ARRAY_SIZE(files)];
		u8 *copy = memcpy(malloc(file->size), file->bytes, file->size);

		for (u32 changes = 1 + random_below(&seed, 12); changes; changes--) {
			u32 at = random_below(&seed, (u32)(file->size - sizeof(u64)));

			if (random_below(&seed, 4))
				copy[at] = (u8)random_next(&seed);
			else
				put_le64(copy + (at & ~7U), UINT64_MAX >> random_below(&seed, 64));
		}
		reported += exercise(copy, file->size);
		free(copy);
	}
	assert_in_range(reported, 500, 5500);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		buffer_free(&files[i]);
}

static void other_files_are_told_apart(void **state __maybe_unused)
{
	struct source source = source_from_memory("note", "text", 4);
	const struct target *target;
	struct diag diag = { 0 };

	assert_int_equal(image_identify(&source, &target, &diag), -ENOEXEC);
	assert_ok(source_from_file(&source, "/proc/self/exe", &diag), &diag);
	assert_int_equal(image_identify(&source, &target, &diag), -ENOEXEC);
	source = fixture_source("gfx942");
	assert_ok(image_identify(&source, &target, &diag), &diag);
	assert_string_equal(target->name, "gfx942");
}

static void a_link_cannot_pass_a_file_off_as_source(void **state __maybe_unused)
{
	struct listings listings = { 0 };
	struct heard heard;
	const char *line;

	heard_init(&heard);
	write_file(scratch_path("shadow"), "key\n", 4);
	write_file(scratch_path("real.hip"), "text\n", 5);
	assert_int_equal(symlink("shadow", scratch_path("planted.hip")), 0);
	assert_int_equal(symlink("real.hip", scratch_path("linked.hip")), 0);
	assert_null(line_of(&listings, scratch_path("planted.hip"), 1, &heard));
	assert_contains(heard.text, "planted.hip: a link to");

	line = line_of(&listings, scratch_path("linked.hip"), 1, &heard);
	assert_string_equal(line, "text");
	assert_ptr_equal(line_of(&listings, scratch_path(".//real.hip"), 1, &heard), line);
	listings_free(&listings);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_code_that_is_wanted_is_read),
		cmocka_unit_test(symbols_cover_their_code),
		cmocka_unit_test(resources_are_those_compiled),
		cmocka_unit_test(relocatable_files_start_at_their_text),
		cmocka_unit_test(mesa_objects_have_resources),
		cmocka_unit_test(mesa_states_scratch_for_a_wave),
		cmocka_unit_test(inlined_calls_are_frames),
		cmocka_unit_test(no_dwarf_is_no_failure),
		cmocka_unit_test(source_paths_are_remapped),
		cmocka_unit_test(a_link_cannot_pass_a_file_off_as_source),
		cmocka_unit_test(compressed_sources_open),
		cmocka_unit_test(a_cut_file_is_always_reported),
		cmocka_unit_test(changed_bytes_never_crash),
		cmocka_unit_test(other_files_are_told_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
