// SPDX-License-Identifier: MIT
/* Writes the files that the fuzzers of containers start from: FOLDER/{data,rgp,rdf}/. */
#include "unit/captures.h"

#include <stdio.h>

#include "format/data.h"
#include "format/rgp.h"

static void write_rdf(const struct capture *capture, const char *path, bool compress)
{
	struct buffer file = { 0 };

	build_rdf(&file, capture, compress);
	write_file(path, file.bytes, file.size);
	buffer_free(&file);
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
