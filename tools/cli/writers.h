/* SPDX-License-Identifier: MIT */
/* The formats that a capture can be written in, for "convert" and "record -o" alike. */
#ifndef TOOLS_CLI_WRITERS_H
#define TOOLS_CLI_WRITERS_H

#include "analyze/profile.h"
#include "cli/inputs.h"
#include "format/rgp/rgp.h"

enum writer_flag {
	/* The options that only some formats take. */
	TAKES_WINDOW = BIT(0),
	TAKES_SPM = BIT(1),
	TAKES_FILTER = BIT(2),

	/* What a format can show besides thread traces. */
	HOLDS_SAMPLES = BIT(3),
	HOLDS_COUNTERS = BIT(4),

	IS_FOLDER = BIT(5),
	/* sqtrace's own. Every other is made for sharing: see format/sharing.h. */
	IS_NATIVE = BIT(6),
};

/* All zeros but for @path gives the defaults. */
struct write_request {
	const char *path;
	struct profile_filter filter;
	struct selection windows;
	enum rgp_spm spm;
};

struct writer {
	const char *name;   /* for --to */
	const char *ending; /* that implies it */
	const char *noun;   /* for messages */
	u32 flags;
	int (*write)(struct inputs *inputs, const struct write_request *request);
};

/* In the same order. The names end with NULL. */
extern const struct writer writers[];
extern const char *const writer_names[];

/* By the ending of @path, in any letter case. NULL if that implies no format. */
const struct writer *writer_for_path(const char *path);

/* Writes @inputs, which are open. */
int writer_run(const struct writer *writer, struct inputs *inputs,
	       const struct write_request *request);

#endif
