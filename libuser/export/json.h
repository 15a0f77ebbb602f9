/* SPDX-License-Identifier: MIT */
/* Writes nested JSON as it goes. */
#ifndef EXPORT_JSON_H
#define EXPORT_JSON_H

#include "base/io/output.h"

/* Each writes a value and a comma, and json_close() takes the last comma back. NULL is "". */
void json_text(struct output *output, const char *text);
void json_u64(struct output *output, u64 value);
void json_real(struct output *output, double value);
void json_digits(struct output *output, double value, int digits);
void json_close(struct output *output, char bracket);

static inline struct output *json_key(struct output *output, const char *key)
{
	output_printf(output, "\"%s\":", key);
	return output;
}

#endif
