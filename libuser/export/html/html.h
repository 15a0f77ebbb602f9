/* SPDX-License-Identifier: MIT */
/* The page's data, which is JSON that report.js draws. */
#ifndef EXPORT_HTML_HTML_H
#define EXPORT_HTML_HTML_H

#include "export/export.h"

/* Each writes a value and a comma, and json_close() takes the last comma back. */
void json_text(struct output *output, const char *text);
void json_u64(struct output *output, u64 value);
void json_real(struct output *output, double value);
void json_share(struct output *output, struct share share);
void json_close(struct output *output, char bracket);

static inline struct output *json_key(struct output *output, const char *key)
{
	output_printf(output, "\"%s\":", key);
	return output;
}

/* The members "kernels" and "frames", cut so that the page stays small. */
int html_write_kernels(const struct exporter *exporter);

#endif
