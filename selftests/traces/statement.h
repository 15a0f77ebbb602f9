/* SPDX-License-Identifier: MIT */
/* One line of the trace language, taken apart, and the state that lines act on. */
#ifndef TRACES_STATEMENT_H
#define TRACES_STATEMENT_H

#include "traces/encoder.h"
#include "traces/program.h"

#define WORDS_MAX 24

struct statement {
	const char *name;
	const char *words[WORDS_MAX + 1];	  /* those with no '=', ending with NULL */
	struct field_value fields[WORDS_MAX + 1]; /* those with one */
	const char *body;			  /* of a code block */
};

struct assembly {
	const char *source_name;
	const char *forced_target; /* or NULL */
	struct encoder encoder;	   /* its error is the whole assembly's */
	struct program program;
	const char *stream_name; /* NULL before the first */
};

/* A number, or a symbol's GPU address with an optional +offset. */
u64 assembly_value(struct assembly *assembly, const char *text);

/* Does what a directive says, or else emits the token of that name. */
void assembly_run(struct assembly *assembly, const struct statement *statement);

/* Writes the present stream's file, if there is one. */
void assembly_end_stream(struct assembly *assembly);

#endif
