// SPDX-License-Identifier: MIT
/* Small files of each format that claim much, given to the command under a cap on its memory. */
#include "unit/format/rgp_support.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/budget.h"
#include "code/cache.h"
#include "format/att/att.h"
#include "format/data/data.h"
#include "format/data/layout.h"
#include "format/input.h"
#include "traces/assembler.h"

#define MEMORY_CAP MIB(256)
#define SMALL MIB(2)
#define EXIT_CHECK_FAILED 3

/* Where fields lie in an entry of RDF's index. */
#define ENTRY_SIZE 64
#define ENTRY_COMPRESSION 16
#define ENTRY_FULL_SIZE 56

/* Of a chunk of RDF that holds a gfx11 trace. */
static const u32 trace_header[] = { 0, 0, 11, 1, 0, 0 };

/* Gives the exit status, and what it printed. Sanitizers need more address space than the cap. */
static int run_capped(const char *input, const char *command, const char *option, const char **text)
{
	const char *program = build_path("sqtrace"), *log = scratch_path("log");
	pid_t child = fork();
	int status;

	if (!child) {
		int fd = open(log, O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);

		dup2(fd, STDOUT_FILENO);
		dup2(fd, STDERR_FILENO);
		if (*(getenv("SANITIZE") ?: "") ||
		    !setrlimit(RLIMIT_AS, &(struct rlimit){ MEMORY_CAP, MEMORY_CAP }))
			execl(program, program, command, "-j", "1", "-i", input, option, NULL);
		_exit(EXIT_FAILURE);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFEXITED(status));
	*text = (const char *)read_file(log, NULL);
	if (strstr(*text, "out of memory") || strstr(*text, strerror(ENOMEM)))
		fail_msg("%s: %s", command, *text);
	return WEXITSTATUS(status);
}

/* The check names @cause, and other commands do not run out of memory either. */
static void assert_refused(const char *input, const char *cause)
{
	const char *text;
	int status = run_capped(input, "info", "--check", &text);

	assert_contains(text, input);
	assert_contains(text, cause);
	assert_int_equal(status, EXIT_CHECK_FAILED);
	run_capped(input, "report", NULL, &text);
	for (u32 i = 0; i < 2; i++) {
		struct buffer option = { 0 };

		buffer_printf(&option, "--output=%s", scratch_path(i ? "copy.rgp" : "copy.data"));
		assert_in_range(run_capped(input, "convert", (char *)option.bytes, &text), 0, 1);
		buffer_free(&option);
	}
}

/* Frees @file. */
static void assert_file_refused(struct buffer *file, const char *cause)
{
	assert_in_range(file->size, 1, SMALL);
	write_file(scratch_path("claim"), file->bytes, file->size);
	buffer_free(file);
	assert_refused(scratch_path("claim"), cause);
}

static void classic_rgp(void **state __maybe_unused)
{
	static const struct {
		enum rgp_chunk_type type;
		u32 field;
	} counts[] = {
		{ CHUNK_CODE, 28 },	   { CHUNK_CODE, 32 },	      { CHUNK_LOADS, 28 },
		{ CHUNK_PIPELINES, 28 },   { CHUNK_QUEUES, 16 },      { CHUNK_QUEUES, 24 },
		{ CHUNK_SPM, 24 },	   { CHUNK_SPM, 28 },	      { CHUNK_DERIVED_SPM, 24 },
		{ CHUNK_DERIVED_SPM, 28 }, { CHUNK_DERIVED_SPM, 32 }, { CHUNK_DERIVED_SPM, 36 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		struct buffer file = { 0 };

		build_rgp(&file);
		put_le32(file.bytes + chunk_at(&file, counts[i].type) + counts[i].field, INT32_MAX);
		assert_file_refused(&file, " not fit ");
	}
}

/* Its checksums are right, as a forger would make them. */
static void assert_data_refused(struct capture *capture, const char *cause)
{
	const char *path = scratch_path("claim.data");
	struct diag diag = { 0 };

	assert_ok(data_write(capture, path, &diag), &diag);
	capture_free(capture);
	assert_refused(path, cause);
}

static void data_counters(void **state __maybe_unused)
{
	static struct counter_series overlapping[16384];
	static const u8 values[KIB(512)];
	struct counter_set *set;
	struct capture capture;

	build_capture(&capture);
	capture.counter_sets.items[0].sample_count = UINT32_MAX;
	assert_data_refused(&capture, "3 of 4294967295 samples");

	build_capture(&capture);
	capture.derived_sets.items[0].sample_count = UINT32_MAX;
	assert_data_refused(&capture, "its counters do not fit their values");

	/* A megabyte that stands for a thousand million values. */
	for (size_t i = 0; i < ARRAY_SIZE(overlapping); i++)
		overlapping[i] = (struct counter_series){ .width = 2, .stride = 2 };
	build_capture(&capture);
	set = capture.counter_sets.items;
	set->source = source_from_memory("values", values, sizeof(values));
	set->sample_count = sizeof(values) / sizeof(u64);
	set->series = overlapping;
	set->series_count = ARRAY_SIZE(overlapping);
	assert_data_refused(&capture, "16384 counters cannot fit");
}

static void data_sizes(void **state __maybe_unused)
{
	const struct record_header headers[] = {
		{ .type = RECORD_ORIGIN, .fields_size = UINT32_MAX },
		{ .type = RECORD_STREAM, .payload_size = GIB(1) },
		{ .type = RECORD_OBJECT, .payload_size = UINT64_MAX },
	};

	for (size_t i = 0; i < ARRAY_SIZE(headers); i++) {
		struct buffer file = { 0 };
		size_t size, end;
		const u8 *bytes = read_file(tree_path("selftests/unit/data/version1.data"), &size);

		buffer_add(&file, bytes, size);
		end = size - RECORD_HEADER_SIZE;
		record_header_put(file.bytes + end, &headers[i], end);
		assert_file_refused(&file, "cut short: the recorder was killed");
	}
}

/* A sound zstd frame of @size zeros, in blocks that each repeat one byte. */
static void add_frame(struct buffer *frame, u32 window_log, u64 size)
{
	const u32 magic = 0xfd2fb528, least_window_log = 10, repeats = 1 << 1;
	const u32 block = KIB(128);

	buffer_u32(frame, magic);
	buffer_u8(frame, 0);
	buffer_u8(frame, (u8)((window_log - least_window_log) << 3));
	for (u64 left = size; left; left -= block)
		buffer_u32(frame, block << 3 | repeats | (left == block));
}

static void rdf_frames(void **state __maybe_unused)
{
	static const struct {
		const char *chunk;
		u32 version, window_log;
		u64 size;
		const char *cause;
	} cases[] = {
		{ "SqttData", 5, 17, GIB(4), "would make the file expand past the limit" },
		{ "SqttData", 5, 27, MIB(1), "bad zstd data: Frame requires too much memory" },
		{ "CodeObject", 2, 17, MIB(250), "\"CodeObject\", which would make" },
		{ "SpmSession", 2, 17, MIB(250), "\"SpmSession\", which would make" },
		{ "COLoadEvent", 3, 17, MIB(250), "\"COLoadEvent\", which would make" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct buffer file = { 0 }, frame = { 0 };
		struct rdf_builder builder = { .file = &file };
		u8 *entry;

		add_frame(&frame, cases[i].window_log, cases[i].size);
		rdf_begin(&builder);
		/* Padding buys a chunk nothing. */
		buffer_extend(&file, MIB(1));
		rdf_add(&builder, "SqttData", 5, trace_header, sizeof(trace_header), "", 0);
		rdf_add(&builder, cases[i].chunk, cases[i].version, trace_header,
			sizeof(trace_header), frame.bytes, frame.size);
		entry = builder.index.bytes + ENTRY_SIZE;
		entry[ENTRY_COMPRESSION] = true;
		put_le64(entry + ENTRY_FULL_SIZE, cases[i].size);
		rdf_end(&builder);
		buffer_free(&frame);
		assert_file_refused(&file, cases[i].cause);
	}
}

/* Gives what "report --by marker" says of a file with @size bytes of @tokens over and over. */
static const char *report_repeated(const char *tokens, u64 size, bool compress)
{
	struct buffer text = { 0 }, trace = { 0 }, file = { 0 };
	struct rdf_builder builder = { .file = &file, .compress = compress };
	struct diag diag = { 0 };
	const char *said;
	const u8 *piece;
	size_t length;

	buffer_printf(&text, "target gfx1100\nstream d1_se0\nrepeat 100 {\n%s\n}\n", tokens);
	assert_ok(assemble_trace("piece", (char *)text.bytes, NULL, scratch_path("piece"), &diag),
		  &diag);
	piece = read_file(scratch_path("piece/d1_se0.att"), &length);
	while (trace.size + length <= size)
		buffer_add(&trace, piece, length);
	rdf_begin(&builder);
	rdf_add(&builder, "SqttData", 5, trace_header, sizeof(trace_header), trace.bytes,
		trace.size);
	rdf_end(&builder);
	write_file(scratch_path("claim"), file.bytes, file.size);
	buffer_free(&text);
	buffer_free(&trace);
	buffer_free(&file);
	assert_int_equal(run_capped(scratch_path("claim"), "report", "--by=marker", &said), 0);
	return said;
}

/* Each would be 2 KB that take hundreds of megabytes. */
static void rdf_dispatches_and_markers(void **state __maybe_unused)
{
	static const char dispatch[] =
		"initiator me=1 type=2 value=1\n+1 start wgp=1\n+9 end wgp=1";
	static const char barrier[] = "+1 user_data 0x383 0", cause[] = "too many dispatches";

	assert_contains(report_repeated(dispatch, MIB(16), true), cause);
	assert_contains(report_repeated(barrier, MIB(20), true), cause);
	assert_null(strstr(report_repeated(dispatch, KIB(256), true), cause));
	assert_null(strstr(report_repeated(dispatch, KIB(512), false), cause));
}

/* One wave runs through a megabyte of code that is all the same. */
static void rdf_code(void **state __maybe_unused)
{
	static const char text[] = "target gfx1100\n"
				   "code {\nkernel:\n.fill 300000, 4, 0x7e020300\ns_endpgm\n}\n"
				   "stream d1_se0\ndispatch kernel\n+1 start\n"
				   "repeat 300000 {\n+1 valu\n}\n+9 end\n";
	const char *folder = scratch_path("long"), *said;
	struct capture capture = { 0 };
	struct buffer file = { 0 };
	struct diag diag = { 0 };

	assert_ok(assemble_trace("long", text, NULL, folder, &diag), &diag);
	assert_int_equal(run_capped(folder, "info", "--check", &said), 0);
	assert_ok(capture_read(&capture, folder, &(struct input_hints){ 0 }, &diag), &diag);
	build_rdf(&file, &capture, true);
	capture_free(&capture);
	write_file(scratch_path("claim"), file.bytes, file.size);
	buffer_free(&file);
	for (u32 i = 0; i < 2; i++) {
		assert_int_equal(
			run_capped(scratch_path("claim"), "report", i ? "-j4" : NULL, &said), 1);
		assert_contains(said, "claim: too many different instructions ran");
	}
}

/* The budget counts each instruction once, however many threads follow it and in whatever order. */
static void followed_instructions_count_once(void **state __maybe_unused)
{
	const u64 allowed = budget_for(1) / 512;
	struct capture capture = { 0 };
	struct code_cache *cache;

	vec_push(&capture.objects)->source = (struct source){ .size = MIB(1), .zstd_size = 1 };
	cache = code_cache_new(&capture);
	for (u64 i = 0; i < 2 * allowed; i++)
		assert_true(code_cache_admit(cache, (struct code_address){ 0, i % allowed * 4 }));
	assert_false(code_cache_admit(cache, (struct code_address){ 0, allowed * 4 }));
	code_cache_free(cache);
	capture_free(&capture);
}

/* JSON states no counts, but can nest, repeat and give sizes. */
static void rocprof_json(void **state __maybe_unused)
{
	static const struct {
		const char *start, *repeated, *end, *cause;
	} cases[] = {
		{ "\"x\":", "[{\"\":", "", "bad JSON" },
		{ "\"agents\":[", "{},", "", "bad JSON" },
		{ "\"buffer_records\":{\"pc_sample_host_trap\":{\"record\":[", "{},", "",
		  "bad JSON" },
		{ "\"buffer_records\":{\"pc_sample_host_trap\":{\"record\":{\"x\":[", "{},", "",
		  "a record is over the limit" },
		{ "\"metadata\":{\"pid\":", "9", "}", "pid: not an integer in its range" },
		{ "\"code_objects\":{\"code_object_id\":1,\"load_size\":9000000000000000000},"
		  "\"kernel_symbols\":{\"code_object_id\":1,\"kernel_name\":\"k\","
		  "\"kernel_code_entry_byte_offset\":256},"
		  "\"buffer_records\":{\"pc_sample_host_trap\":{\"record\":{\"pc\":"
		  "{\"code_object_id\":1,\"code_object_offset\":256}}}}",
		  " ", "}}", "address" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct buffer file = { 0 };

		buffer_printf(&file,
			      "{\"rocprofiler-sdk-tool\":{\"agents\":{\"name\":\"gfx942\"},%s",
			      cases[i].start);
		while (file.size < MIB(1))
			buffer_add(&file, cases[i].repeated, strlen(cases[i].repeated));
		buffer_printf(&file, "%s", cases[i].end);
		assert_file_refused(&file, cases[i].cause);
	}
}

/* The code and the symbols each claim a gigabyte, then the header all the sections it can. */
static void code_in_a_folder(void **state __maybe_unused)
{
	const char *folder = scratch_path("run"), *path = scratch_path("run/code_object_1.out");
	struct buffer file = { 0 };
	struct diag diag = { 0 };
	struct capture capture;
	u32 sections = 0;
	const u8 *bytes;
	Elf64_Ehdr header;
	size_t size;

	build_capture(&capture);
	assert_ok(att_write(&capture, folder, &(struct att_options){ 0 }, &diag), &diag);
	capture_free(&capture);
	bytes = read_file(path, &size);
	memcpy(&header, bytes, sizeof(header));
	for (u32 i = 0; i < header.e_shnum; i++) {
		u64 at = header.e_shoff + i * sizeof(Elf64_Shdr);
		Elf64_Shdr section;

		memcpy(&section, bytes + at, sizeof(section));
		if (section.sh_type != SHT_SYMTAB && !(section.sh_flags & SHF_EXECINSTR))
			continue;
		file.size = 0;
		buffer_add(&file, bytes, size);
		put_le64(file.bytes + at + offsetof(Elf64_Shdr, sh_size), GIB(1));
		write_file(path, file.bytes, size);
		assert_refused(folder, "code_object_1.out: offset ");
		sections++;
	}
	assert_int_equal(sections, 2);

	file.size = 0;
	buffer_add(&file, bytes, size);
	put_le16(file.bytes + offsetof(Elf64_Ehdr, e_shnum), SHN_LORESERVE - 1);
	write_file(path, file.bytes, size);
	assert_refused(folder, "code_object_1.out: offset ");
	buffer_free(&file);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(classic_rgp),
		cmocka_unit_test(data_counters),
		cmocka_unit_test(data_sizes),
		cmocka_unit_test(rdf_frames),
		cmocka_unit_test(rdf_dispatches_and_markers),
		cmocka_unit_test(rdf_code),
		cmocka_unit_test(followed_instructions_count_once),
		cmocka_unit_test(rocprof_json),
		cmocka_unit_test(code_in_a_folder),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
