// SPDX-License-Identifier: MIT
#include "unit/captures.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/budget.h"
#include "format/att/att.h"
#include "format/data/data.h"
#include "format/data/layout.h"

static struct capture original;
static char *original_text;
static struct buffer file;

static int set_up(void **state __maybe_unused)
{
	const char *path = scratch_path("whole.data");
	struct diag diag = { 0 };
	const u8 *bytes;
	size_t size;

	build_capture(&original);
	original_text = describe_capture(&original);
	assert_ok(data_write(&original, path, &diag), &diag);
	bytes = read_file(path, &size);
	buffer_add(&file, bytes, size);
	return 0;
}

static int tear_down(void **state __maybe_unused)
{
	capture_free(&original);
	free(original_text);
	buffer_free(&file);
	return 0;
}

static void open_path(struct capture *capture, const char *path, struct heard *heard)
{
	*capture = (struct capture){ 0 };
	heard_init(heard);
	assert_ok(capture_read(capture, path, &(struct input_hints){ 0 }, &heard->diag),
		  &heard->diag);
}

static void assert_original(struct capture *capture)
{
	char *text = describe_capture(capture);

	assert_string_equal(text, original_text);
	free(text);
	capture_free(capture);
}

/* Counts the items that are as they were. Any other must be a stand-in, or known to be unreadable. */
static u32 count_intact(struct capture *capture)
{
	char *text = describe_capture(capture), *rest = text;
	u32 count = 0;

	for (char *line; (line = strsep(&rest, "\n"));) {
		size_t length = strlen(line);

		if (length && strstr(original_text, line))
			count++;
		else if (length && strncmp(line, "origin input", strlen("origin input")) != 0)
			assert_string_equal(line + length - strlen(" 0"), " 0");
	}
	free(text);
	capture_free(capture);
	return count;
}

static u32 item_count(void)
{
	u32 count = 0;

	for (const char *at = original_text + 1; *at; at++)
		count += *at == '\n';
	return count;
}

static u64 find_record(enum record_type type, struct record_header *header)
{
	u64 at = DATA_HEADER_SIZE;

	while (!record_header_get(file.bytes + at, header, at) || header->type != type)
		assert_true(++at + RECORD_HEADER_SIZE <= file.size);
	return at;
}

static void every_field_comes_back(void **state __maybe_unused)
{
	struct capture capture;
	struct heard heard;

	assert_ok(read_bytes(&capture, file.bytes, file.size, &heard), &heard.diag);
	assert_string_equal(heard.text, "");
	assert_original(&capture);
}

/* It holds build_capture() as it then was. It must open for ever, and never be rewritten. */
static void a_file_of_version_1_opens_whole(void **state __maybe_unused)
{
	const char *want = (const char *)read_file(tree_path("selftests/unit/data/version1.txt"),
						   NULL);
	struct capture capture;
	struct heard heard;
	char *text;

	open_path(&capture, tree_path("selftests/unit/data/version1.data"), &heard);
	assert_ok(capture_verify(&capture, &heard.diag), &heard.diag);
	assert_string_equal(heard.text, "");
	text = describe_capture(&capture);
	assert_string_equal(text + 1, want);
	free(text);
	capture_free(&capture);
}

static void appending_gives_the_same_and_frees_the_memory(void **state __maybe_unused)
{
	const char *path = scratch_path("grown.data");
	struct data_writer *writer;
	struct capture capture, whole, early;
	struct heard heard;

	heard_init(&heard);
	build_capture(&capture);
	whole = capture;
	capture.streams.count = capture.queue_events.count = 1;
	capture.counter_sets.count = 0;
	assert_ok(data_writer_create(path, &capture, &writer, &heard.diag), &heard.diag);
	open_path(&early, path, &heard);
	assert_int_equal(early.streams.count, 1);
	capture_free(&early);
	capture_rewind(&capture, &whole);
	assert_ok(data_writer_append(writer, &capture, &heard.diag), &heard.diag);
	assert_null(capture.counter_sets.items[0].source.memory);
	assert_string_equal(capture.counter_sets.items[0].source.path, path);
	assert_original(&capture);

	/* This is what a killed recorder leaves. */
	open_path(&capture, path, &heard);
	assert_contains(heard.text, "cut short: the recorder was killed");
	assert_original(&capture);

	assert_ok(data_writer_close(writer, true, &heard.diag), &heard.diag);
	open_path(&capture, path, &heard);
	assert_string_equal(heard.text, "");
	assert_original(&capture);
}

static void equal_code_is_stored_once_for_many(void **state __maybe_unused)
{
	const char *path = scratch_path("ranks.data");
	struct capture capture;
	struct heard heard;
	char *want, *got;
	u32 copies = 0;

	heard_init(&heard);
	build_capture(&capture);
	for (u32 i = 0; i < BUDGET_FACTOR + 9; i++) {
		struct code_object *twin = vec_push(&capture.objects);

		*twin = capture.objects.items[1];
		twin->number = 10 + i;
	}
	want = describe_capture(&capture);
	assert_ok(data_write(&capture, path, &heard.diag), &heard.diag);
	capture_free(&capture);
	open_path(&capture, path, &heard);
	got = describe_capture(&capture);
	assert_string_equal(got, want);
	for (u32 i = 2; i < capture.objects.count; i++)
		copies += capture.objects.items[i].source.offset !=
			  capture.objects.items[i - 1].source.offset;
	assert_int_equal(copies, 1);
	free(want);
	free(got);
	capture_free(&capture);
}

static void any_cut_gives_what_is_whole(void **state __maybe_unused)
{
	u32 before = 0;

	for (size_t size = 0; size < file.size; size++) {
		struct capture capture;
		struct heard heard;
		int err = read_bytes(&capture, file.bytes, size, &heard);
		u32 count = count_intact(&capture);

		assert_contains(err ? heard.diag.error : heard.text, "input: offset ");
		assert_true(err || heard.counts[DIAG_DAMAGE] == 1);
		assert_true(count >= before);
		before = count;
	}
	assert_int_equal(before, item_count());
}

static void any_changed_byte_is_reported(void **state __maybe_unused)
{
	u64 seed = 1;

	for (size_t at = 0; at < file.size; at++) {
		u8 flip = (u8)BIT(random_below(&seed, 8));
		struct capture capture;
		struct heard heard;

		file.bytes[at] ^= flip;
		assert_ok(read_bytes(&capture, file.bytes, file.size, &heard), &heard.diag);
		assert_ok(capture_verify(&capture, &heard.diag), &heard.diag);
		assert_true(heard.counts[DIAG_DAMAGE]);
		assert_contains(heard.text, "input: offset ");
		assert_true(count_intact(&capture));
		file.bytes[at] ^= flip;
	}
}

static void a_lost_record_costs_only_its_dependants(void **state __maybe_unused)
{
	static const struct {
		enum record_type type;
		u32 lost;
	} cases[] = {
		{ RECORD_ORIGIN, 1 }, { RECORD_STREAM, 1 },
		{ RECORD_END, 0 },    { RECORD_QUEUE, 2 }, /* with its event */
		{ RECORD_OBJECT, 3 },			   /* with its load and its pipeline */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct record_header header;
		u64 at = find_record(cases[i].type, &header);
		struct capture capture;
		struct heard heard;

		file.bytes[at + 17] ^= 1;
		assert_ok(read_bytes(&capture, file.bytes, file.size, &heard), &heard.diag);
		assert_int_equal(count_intact(&capture), item_count() - cases[i].lost);
		file.bytes[at + 17] ^= 1;
	}
}

static void read_around_third_block(const struct source *source, const u8 *want)
{
	u8 *got = malloc(source->size);
	struct diag diag = { 0 };
	u64 seed = 4;

	for (u32 i = 0; i < 200; i++) {
		u32 from = random_below(&seed, (u32)source->size);
		u32 length = 1 + random_below(&seed, (u32)source->size - from);
		struct source part = source_slice(source, from / 2, UINT64_MAX);
		int err = source_peek(&part, from - from / 2, got, length, &diag);
		bool spoilt = from < 3 * SOURCE_BLOCK_SIZE && from + length > 2 * SOURCE_BLOCK_SIZE;

		assert_int_equal(err, spoilt ? -EBADMSG : 0);
		if (!spoilt)
			assert_memory_equal(got, want + from, length);
	}
	free(got);
}

static void payloads_are_checked_when_read_and_not_before(void **state __maybe_unused)
{
	static u8 payload[3 * SOURCE_BLOCK_SIZE + 100];
	const char *path = scratch_path("long.data");
	struct capture capture;
	struct heard heard;
	u64 seed = 2, start;
	size_t size;
	u8 *bytes;

	heard_init(&heard);
	random_fill(&seed, payload, sizeof(payload));
	build_capture(&capture);
	capture.streams.items[0].source = source_from_memory("memory", payload, sizeof(payload));
	assert_ok(data_write(&capture, path, &heard.diag), &heard.diag);
	capture_free(&capture);
	bytes = (u8 *)read_file(path, &size);
	start = (u64)((u8 *)memmem(bytes, size, payload, 64) - bytes);
	bytes[start + 2 * SOURCE_BLOCK_SIZE + 5] ^= 1;

	assert_ok(read_bytes(&capture, bytes, size, &heard), &heard.diag);
	assert_string_equal(heard.text, "");
	read_around_third_block(&capture.streams.items[0].source, payload);

	/* A copy must not make it look sound. */
	assert_ok(data_write(&capture, path, &heard.diag), &heard.diag);
	assert_contains(heard.text, "do not match their checksum");
	capture_free(&capture);
	open_path(&capture, path, &heard);
	assert_ok(capture_verify(&capture, &heard.diag), &heard.diag);
	assert_int_equal(heard.counts[DIAG_DAMAGE], 1);
	capture_free(&capture);
}

static void add_record(struct buffer *to, u32 type, const void *fields, u32 size)
{
	struct record_header header = { type, 9, size, 0, source_checksum(fields, size) };
	u64 at = to->size;

	record_header_put(buffer_extend(to, RECORD_HEADER_SIZE), &header, at);
	buffer_add(to, fields, size);
}

/* Reads the file with one more record before its end. */
static void read_with_record(struct capture *capture, u32 type, const u32 *fields, u32 size,
			     struct heard *heard)
{
	struct buffer longer = { 0 };

	buffer_add(&longer, file.bytes, file.size - RECORD_HEADER_SIZE);
	add_record(&longer, type, fields, size);
	add_record(&longer, RECORD_END, "", 0);
	assert_ok(read_bytes(capture, longer.bytes, longer.size, heard), &heard->diag);
	pool_adopt(&capture->pool, longer.bytes);
}

static void the_format_can_grow(void **state __maybe_unused)
{
	const u32 process[] = { 1, 77, 0, 0xfeed, 0xface };
	struct capture capture;
	struct heard heard;

	read_with_record(&capture, 1000, process, sizeof(process), &heard);
	assert_contains(heard.text, "skipped 1 record that only a newer sqtrace can read");
	assert_int_equal(heard.counts[DIAG_DAMAGE], 0);
	assert_original(&capture);

	for (u32 words = 2; words <= ARRAY_SIZE(process); words++) {
		read_with_record(&capture, RECORD_PROCESS, process, words * sizeof(u32), &heard);
		assert_string_equal(heard.text, "");
		assert_int_equal(vec_last(&capture.processes)->pid, 77);
		assert_string_equal(vec_last(&capture.processes)->command, "");
		capture_free(&capture);
	}
}

/* Type 16 holds one text. A file may have any number, but few are kept. */
static void losses_are_remembered(void **state __maybe_unused)
{
	const u32 fields[] = { 4, get_le32("gone") };
	struct buffer many = { 0 };
	struct capture capture;
	struct heard heard;

	read_with_record(&capture, 16, fields, sizeof(fields), &heard);
	assert_string_equal(heard.text, "input: made from a damaged input: gone\n");
	assert_int_equal(heard.counts[DIAG_DAMAGE], 1);
	assert_int_equal(capture.losses.list.count, 1);
	assert_original(&capture);

	buffer_add(&many, file.bytes, file.size - RECORD_HEADER_SIZE);
	for (u32 i = 0; i < 1000; i++)
		add_record(&many, RECORD_LOSS, fields, sizeof(fields));
	assert_ok(read_bytes(&capture, many.bytes, many.size, &heard), &heard.diag);
	assert_int_equal(capture.losses.list.count, LOSSES_MAX);
	capture_free(&capture);
	buffer_free(&many);
}

static void a_folder_remembers_a_faulty_stream(void **state __maybe_unused)
{
	const char *path = scratch_path("faulty");
	struct capture capture;
	struct heard heard;

	heard_init(&heard);
	build_capture(&capture);
	capture.streams.items[1].verdict = VERDICT_FULL;
	assert_ok(att_write(&capture, path, &(struct att_options){ 0 }, &heard.diag), &heard.diag);
	capture_free(&capture);
	assert_string_equal(read_file(scratch_path("faulty/" ATT_LOSS_LIST), NULL),
			    "d7_se1.att: the status of its buffer was \"full\"\n");
	open_path(&capture, path, &heard);
	assert_int_equal(heard.counts[DIAG_DAMAGE], 1);
	capture_free(&capture);
}

static void a_later_version_is_named(void **state __maybe_unused)
{
	u8 header[DATA_HEADER_SIZE] = DATA_MAGIC "\0\2\0\0\0\xfd\xff\xff\xff";
	struct capture capture;
	struct heard heard;

	assert_int_equal(read_bytes(&capture, header, sizeof(header), &heard), -EOPNOTSUPP);
	assert_string_equal(heard.diag.error, "input: format version 2 needs a newer sqtrace");
	capture_free(&capture);
}

static void sound_records_with_wild_fields_are_left_out(void **state __maybe_unused)
{
	static const struct {
		enum record_type type;
		u32 fields[12];
		const char *fault;
	} cases[] = {
		{ RECORD_PROCESS, { 1, 5, UINT32_MAX }, "a name runs past its end" },
		{ RECORD_PROCESS, { 6, 5 }, "depended on a lost one" },
		{ RECORD_STREAM, { 1, 70000 }, "no GPU has such an engine" },
		{ RECORD_QUEUE_EVENT, { 1, 99 }, "a kind that this version does not know" },
		{ RECORD_DERIVED_SET, { 1, 1, 0, 0, 0, 0, 0, UINT32_MAX }, "a list runs past" },
		{ RECORD_DERIVED_SET, { 1, 1, UINT32_MAX }, "do not fit their values" },
		{ RECORD_DEVICE, { 4, 0x39786667 }, "not one that this version knows" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct capture capture;
		struct heard heard;

		read_with_record(&capture, cases[i].type, cases[i].fields, sizeof(cases[i].fields),
				 &heard);
		assert_contains(heard.text, cases[i].fault);
		assert_original(&capture);
	}
}

static void an_earlier_file_is_kept_and_a_link_is_not_followed(void **state __maybe_unused)
{
	const char *path = scratch_path("kept.data"), *victim = scratch_path("victim");
	struct data_writer *writer;
	struct diag diag = { 0 };
	struct stat status;
	struct capture empty = { 0 };

	write_file(victim, "precious", 8);
	write_file(path, "earlier", 7);
	assert_int_equal(symlink(victim, scratch_path("kept.data.old")), 0);
	assert_ok(data_write(&original, path, &diag), &diag);
	assert_string_equal(read_file(scratch_path("kept.data.old"), NULL), "earlier");

	assert_int_equal(unlink(path) || symlink(victim, path), 0);
	assert_ok(data_writer_create(path, &empty, &writer, &diag), &diag);
	assert_ok(data_writer_close(writer, true, &diag), &diag);
	assert_string_equal(read_file(victim, NULL), "precious");
	assert_int_equal(lstat(path, &status), 0);
	assert_int_equal(status.st_mode, S_IFREG | 0600);

	assert_int_equal(data_writer_create("/dev/null", &empty, &writer, &diag), -EINVAL);
	capture_free(&empty);
}

static void a_full_disk_loses_nothing_that_existed(void **state __maybe_unused)
{
	const char *path = scratch_path("full.data"), *other = scratch_path("other.data");
	struct record_header header;
	struct rlimit usual, small;
	struct data_writer *writer;
	struct capture capture, whole;
	struct heard heard;
	int appended, closed, written;

	heard_init(&heard);
	build_capture(&capture);
	write_file(other, "earlier", 7);
	whole = capture;
	capture_rewind(&capture, &(struct capture){ 0 });
	assert_ok(data_writer_create(path, &capture, &writer, &heard.diag), &heard.diag);
	capture_rewind(&capture, &whole);
	getrlimit(RLIMIT_FSIZE, &usual);
	small = (struct rlimit){ find_record(RECORD_SNAPSHOT, &header) + 10, usual.rlim_max };
	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &small);
	written = data_write(&capture, other, &heard.diag);
	appended = data_writer_append(writer, &capture, &heard.diag);
	setrlimit(RLIMIT_FSIZE, &usual);
	closed = data_writer_close(writer, true, &heard.diag);
	capture_free(&capture);

	assert_true(written == -EFBIG && appended == -EFBIG && closed == -EFBIG);
	assert_string_equal(read_file(other, NULL), "earlier");
	open_path(&capture, path, &heard);
	assert_contains(heard.text, "cut short");
	assert_int_equal(capture.streams.count, 2);
	assert_int_equal(capture.snapshots.count, 0);
	capture_free(&capture);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_field_comes_back),
		cmocka_unit_test(a_file_of_version_1_opens_whole),
		cmocka_unit_test(appending_gives_the_same_and_frees_the_memory),
		cmocka_unit_test(equal_code_is_stored_once_for_many),
		cmocka_unit_test(any_cut_gives_what_is_whole),
		cmocka_unit_test(any_changed_byte_is_reported),
		cmocka_unit_test(a_lost_record_costs_only_its_dependants),
		cmocka_unit_test(payloads_are_checked_when_read_and_not_before),
		cmocka_unit_test(the_format_can_grow),
		cmocka_unit_test(losses_are_remembered),
		cmocka_unit_test(a_folder_remembers_a_faulty_stream),
		cmocka_unit_test(a_later_version_is_named),
		cmocka_unit_test(sound_records_with_wild_fields_are_left_out),
		cmocka_unit_test(an_earlier_file_is_kept_and_a_link_is_not_followed),
		cmocka_unit_test(a_full_disk_loses_nothing_that_existed),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
