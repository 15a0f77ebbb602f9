// SPDX-License-Identifier: MIT
/* Writes the files that the fuzzers of containers start from: FOLDER/{data,rgp,rdf}/. */
#include "unit/captures.h"

#include <elf.h>
#include <stdio.h>

#include "format/data/data.h"
#include "format/rgp/rgp.h"

static void write_rdf(const struct capture *capture, const char *path, bool compress)
{
	struct buffer file = { 0 };

	build_rdf(&file, capture, compress);
	write_file(path, file.bytes, file.size);
	buffer_free(&file);
}

/* As a graphics driver's: its metadata holds the hash by which load events name it. */
static void make_pal_style(struct capture *capture, struct code_object *object)
{
	static const char metadata[] = "\xb7.internal_pipeline_hash\x92\x01\xcd\x02\x03";
	struct buffer bytes = { 0 };
	struct diag diag = { 0 };
	u8 *elf;

	assert_ok(source_load(&object->source, MIB(1), &elf, &diag), &diag);
	elf[EI_OSABI] = OSABI_AMDGPU_PAL;
	buffer_add(&bytes, elf, object->source.size);
	free(elf);
	object->driver_hash = (struct hash){ 0x1, 0x203 };
	buffer_add(&bytes, metadata, strlen(metadata));
	object->source = source_from_memory("pal", pool_adopt(&capture->pool, bytes.bytes),
					    bytes.size);
}

int main(int argc, char **argv)
{
	struct capture capture;
	struct pool *pool = &capture.pool;
	struct diag diag = { 0 };
	int err;

	if (argc != 2) {
		fprintf(stderr, "usage: %s FOLDER\n", argv[0]);
		return EXIT_FAILURE;
	}
	build_capture(&capture);
	make_pal_style(&capture, vec_last(&capture.objects));
	write_rdf(&capture, pool_printf(pool, "%s/rdf/plain.rgp", argv[1]), false);
	write_rdf(&capture, pool_printf(pool, "%s/rdf/zstd.rgp", argv[1]), true);
	err = data_write(&capture, pool_printf(pool, "%s/data/all.data", argv[1]), &diag);
	err = err
		      ?: rgp_write(&capture, pool_printf(pool, "%s/rgp/all.rgp", argv[1]),
				   &(struct rgp_options){ 0 }, &diag);

	/* Code that no driver has named gets hashes of our own. */
	capture.pipelines.count = capture.derived_sets.count = 0;
	vec_for_each(object, &capture.objects)
		object->driver_hash = (struct hash){ 0 };
	err = err
		      ?: rgp_write(&capture, pool_printf(pool, "%s/rgp/made.rgp", argv[1]),
				   &(struct rgp_options){ .spm = RGP_SPM_DERIVED }, &diag);
	capture_free(&capture);
	if (err)
		fprintf(stderr, "%s\n", diag.error);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}
