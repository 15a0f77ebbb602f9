// SPDX-License-Identifier: MIT
/* RGP files in the RDF container. */
#include "unit/format/rgp_support.h"

#include "format/rgp/rdf.h"

#define ENTRY_SIZE 64

static const u32 trace_header[] = { 0, 0, 11, 1, 0, 0 };

static void add_trace(struct rdf_builder *builder, const void *bytes, size_t size)
{
	rdf_add(builder, "SqttData", 5, trace_header, sizeof(trace_header), bytes, size);
}

static void rdf_is_read_plain_and_compressed(void **state __maybe_unused)
{
	for (u32 compress = 0; compress < 2; compress++) {
		struct buffer file = { 0 };
		struct capture capture;
		struct heard heard;

		build_capture(&capture);
		build_rdf(&file, &capture, compress);
		capture_free(&capture);
		read_back(&capture, &file, &heard);
		assert_string_equal(heard.text, "");
		assert_int_equal(capture.origins.items[0].api, API_HIP);
		assert_contents(&capture);
		through_rgp(&capture, RGP_SPM_AS_IS);
		assert_contents(&capture);
		capture_free(&capture);
	}
}

static void any_cut_of_rdf_is_reported(void **state __maybe_unused)
{
	struct buffer file = { 0 };
	struct capture capture;
	struct heard heard;

	build_capture(&capture);
	build_rdf(&file, &capture, false);
	capture_free(&capture);
	for (size_t size = 0; size < file.size; size++) {
		int err = read_bytes(&capture, file.bytes, size, &heard);

		assert_contains(err ? heard.diag.error : heard.text, "input: offset ");
		assert_true(err || heard.counts[DIAG_DAMAGE]);
		assert_true(size < file.size - 64 || capture.streams.count == 2);
		capture_free(&capture);
	}
	buffer_free(&file);
}

static void rdf_does_not_expand_without_bound(void **state __maybe_unused)
{
	struct buffer file = { 0 };
	struct rdf_builder builder = { .file = &file, .compress = true, .full_size = MIB(40) };
	struct capture capture;
	struct heard heard;

	rdf_begin(&builder);
	for (u32 i = 0; i < 3; i++)
		add_trace(&builder, "", 1);
	rdf_end(&builder);
	read_back(&capture, &file, &heard);
	assert_int_equal(capture.streams.count, 1);
	assert_contains(heard.text, "would make the file expand past the limit");
	assert_ok(capture_verify(&capture, &heard.diag), &heard.diag);
	assert_contains(heard.text, "it holds less than its stated size");
	capture_free(&capture);
}

static void amds_own_container_is_read(void **state __maybe_unused)
{
	const char *path = reference_path("corpus/rdf-containers/test.rdf");
	struct rdf_index index = { 0 };
	struct diag diag = { 0 };
	struct source file;
	char text[16] = "";

	assert_ok(source_from_file(&file, path, &diag), &diag);
	assert_ok(rdf_read_index(&index, &file, &diag), &diag);
	assert_int_equal(index.chunks.count, 4);
	assert_string_equal(index.chunks.items[2].name, "chunk1");
	assert_int_equal(index.chunks.items[2].version, 3);
	assert_true(index.chunks.items[0].data.zstd_size);
	assert_ok(source_peek(&index.chunks.items[0].header, 0, text, 5, &diag), &diag);
	assert_ok(source_peek(&index.chunks.items[0].data, 0, text + 5, 9, &diag), &diag);
	assert_string_equal(text, "firstsome data");
	vec_free(&index.chunks);
}

static void chunks_cannot_all_name_the_same_bytes(void **state __maybe_unused)
{
	static const u8 trace[KIB(64)];
	struct buffer file = { 0 };
	struct rdf_builder builder = { .file = &file };
	struct capture capture;
	struct heard heard;
	u8 entry[ENTRY_SIZE];

	rdf_begin(&builder);
	add_trace(&builder, trace, sizeof(trace));
	memcpy(entry, builder.index.bytes, sizeof(entry));
	for (u32 i = 0; i < 20; i++)
		buffer_add(&builder.index, entry, sizeof(entry));
	rdf_end(&builder);
	read_back(&capture, &file, &heard);
	assert_contains(heard.text, "shares its bytes with others");
	assert_int_equal(capture.streams.count, 2);
	capture_free(&capture);
}

static void changed_bytes_do_no_harm(void **state __maybe_unused)
{
	struct buffer file = { 0 };
	struct capture capture;

	build_capture(&capture);
	build_rdf(&file, &capture, false);
	change_each_byte(&file);
	capture_free(&capture);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rdf_is_read_plain_and_compressed),
		cmocka_unit_test(any_cut_of_rdf_is_reported),
		cmocka_unit_test(rdf_does_not_expand_without_bound),
		cmocka_unit_test(amds_own_container_is_read),
		cmocka_unit_test(chunks_cannot_all_name_the_same_bytes),
		cmocka_unit_test(changed_bytes_do_no_harm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
