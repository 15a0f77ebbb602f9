/* SPDX-License-Identifier: MIT */
/* The PC samples in what "rocprofv3 --output-format json" writes. */
#ifndef FORMAT_ROCPROF_RESULTS_H
#define FORMAT_ROCPROF_RESULTS_H

#include "format/reader.h"

#define ROCPROF_JSON_SUFFIX "results.json"

/* Whether @head is the start of such a file. */
bool rocprof_json_detect(const u8 *head, size_t size);

/*
 * Adds an origin of its own, with the code objects that lie beside the file.
 * -ENODATA, with nothing added, if the file is sound but holds no samples.
 */
int rocprof_json_read(struct reading *reading, const struct source *source);

#endif
