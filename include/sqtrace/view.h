/* SPDX-License-Identifier: MIT */
/*
 * What a capture means: the tables of "sqtrace report", and its instructions as the analysis sees
 * them. An analysis reads the capture once, and any number of views are then opened on it. An
 * analysis and its views are for one thread at a time.
 */
#ifndef SQTRACE_VIEW_H
#define SQTRACE_VIEW_H

#include <sqtrace/decode.h>

#ifdef __cplusplus
extern "C" {
#endif

struct sqtrace_analysis;
struct sqtrace_view;

/*
 * The name of each view in turn, and NULL after the last. First come those of "report --by", whose
 * columns its manual page describes. "code" is annotate's table, for the costliest kernel. Those
 * that start with "summary." are the parts of plain "report": they are for people, and may change.
 */
SQTRACE_API const char *sqtrace_view_name(size_t index);

enum sqtrace_analysis_flags {
	SQTRACE_ASCII_PLOTS = 1 << 0, /* cells that draw a plot use no block characters */
	SQTRACE_NARROW_PLOTS = 1 << 1,
};

struct sqtrace_analysis_options {
	size_t size;
	/*
	 * The views that will be opened, and then NULL. Fewer take less time, and
	 * sqtrace_analysis_instructions() needs none. [all]
	 */
	const char *const *views;
	uint64_t threads;    /* [one for each CPU] */
	uint64_t name_width; /* of kernels' short names, in bytes; at least 16 [64] */
	uint64_t flags;	     /* enum sqtrace_analysis_flags */

	/* The filters of "report". A range leaves out its end, and an end of 0 means none. */
	const char *kernel; /* a name as any view gives it, or else a regular expression */
	const uint32_t *pids;
	size_t pid_count;
	uint64_t dispatch_begin, dispatch_end;
	uint64_t begin_ns, end_ns;
};

/*
 * Damage and caveats are told to the capture's listener. @options may be NULL.
 *
 * -ENOENT  no such view
 * -EINVAL  a bad option, or a kernel that is neither a name nor a regular expression
 * -E2BIG   a flag that this version does not know
 */
SQTRACE_API int sqtrace_analysis_open(const struct sqtrace_capture *capture,
				      const struct sqtrace_analysis_options *options,
				      struct sqtrace_analysis **analysis,
				      struct sqtrace_error *error);

/* Close its views first, and its capture afterwards. NULL is allowed. */
SQTRACE_API void sqtrace_analysis_close(struct sqtrace_analysis *analysis);

/*
 * The rows are ranked, and the first @limit are kept; 0 keeps all.
 *
 * -ENOENT   no such view
 * -EINVAL   the analysis was not opened for it, or has a filter that it cannot follow
 * -ENODATA  it is of the costliest kernel, and no kernel was traced or sampled
 */
SQTRACE_API int sqtrace_view_open(struct sqtrace_analysis *analysis, const char *name, size_t limit,
				  struct sqtrace_view **view, struct sqtrace_error *error);

/* NULL is allowed. */
SQTRACE_API void sqtrace_view_close(struct sqtrace_view *view);

/* Each text may be NULL, and lasts as long as the view. */
struct sqtrace_view_info {
	size_t size;
	size_t rows, columns;
	size_t left_out;       /* rows past the limit */
	const char *why_empty; /* if there are no rows */
	const char *warning;
	const char *const *notes;
	size_t note_count;
	/* For a part of the summary, which is not worth showing if it has no title. */
	const char *title, *subject, *footnote;
};

SQTRACE_API int sqtrace_view_info(const struct sqtrace_view *view, struct sqtrace_view_info *info,
				  struct sqtrace_error *error);

enum sqtrace_column_flags {
	SQTRACE_COLUMN_WORDS = 1 << 0, /* it is best aligned to the left */
	SQTRACE_COLUMN_CODE = 1 << 1,  /* it loads disassembly or source lines, which is slow */
};

struct sqtrace_column {
	size_t size;
	const char *name;    /* as in CSV and JSON; NULL if the column is only for people */
	const char *heading; /* NULL if it is only for programs */
	const char *meaning; /* may be NULL */
	uint64_t flags;	     /* enum sqtrace_column_flags */
};

/* -ERANGE  no such column */
SQTRACE_API int sqtrace_view_column(const struct sqtrace_view *view, size_t index,
				    struct sqtrace_column *column, struct sqtrace_error *error);

/* The index of the column with this name. SIZE_MAX if there is none, or @name is NULL. */
SQTRACE_API size_t sqtrace_view_find(const struct sqtrace_view *view, const char *name);

/* 1 if the column tells people something about this capture, else 0. It may read every row. */
SQTRACE_API int sqtrace_view_shows(struct sqtrace_view *view, size_t column);

enum sqtrace_cell_type {
	SQTRACE_CELL_NONE, /* the capture does not say, or it does not apply */
	SQTRACE_CELL_INTEGER,
	SQTRACE_CELL_REAL,
	SQTRACE_CELL_TEXT,
};

struct sqtrace_cell {
	size_t size;
	uint64_t type; /* enum sqtrace_cell_type */
	uint64_t integer;
	double real;
	const char *text; /* lasts until the view's next cell is read */
};

/* -ERANGE  no such row or column */
SQTRACE_API int sqtrace_view_cell(struct sqtrace_view *view, size_t row, size_t column,
				  struct sqtrace_cell *cell, struct sqtrace_error *error);

/*
 * The cell as people read it, such as "12.3 ms", or "" if it has no value. It lasts until the
 * view's next cell is read. NULL outside the table, or without memory.
 */
SQTRACE_API const char *sqtrace_view_text(struct sqtrace_view *view, size_t row, size_t column);

/* An executed instruction. None of its pointers is NULL. */
struct sqtrace_instruction {
	uint64_t stream;
	const struct sqtrace_event *event; /* its wave, times, category and address */
	uint64_t exposed;		   /* its part of the SIMD's cycles */
	const char *kernel;		   /* the short name of its wave's */
	/* That executes it, as in the view "pipe"; else "wait", "nop", "barrier" or "end". */
	const char *unit;
	/* The bucket of "topdown" that its wave is in while it is held there, even if it never is. */
	const char *state;
	/* Its disassembly; its class and words without LLVM; "" without code. */
	const char *text;
};

/*
 * Reads the capture again, and gives @visit each instruction that the analysis's filters let
 * through, stream by stream. A batch lasts until @visit returns, and anything but 0 stops it.
 *
 * -EINVAL     the analysis was opened for the view "counter" alone
 * -ECANCELED  @visit stopped it
 */
SQTRACE_API int sqtrace_analysis_instructions(
	struct sqtrace_analysis *analysis,
	int (*visit)(void *context, const struct sqtrace_instruction *const *batch, size_t count),
	void *context, struct sqtrace_error *error);

#ifdef __cplusplus
}
#endif

#endif
