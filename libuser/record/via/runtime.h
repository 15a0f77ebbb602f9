/* SPDX-License-Identifier: MIT */
/* What differs between the runtimes, and what they share. */
#ifndef RECORD_VIA_RUNTIME_H
#define RECORD_VIA_RUNTIME_H

#include "record/via/via.h"

struct runtime {
	const char *(*problem)(const struct via_request *request);
	/* Makes the folder, and adds the variables and what goes before the command. */
	int (*prepare)(struct via *via, struct diag *diag);
	/* As via_collect(), for a route that has no files to merge; it needs nothing below. */
	int (*collect)(struct via *via, struct capture *capture, struct diag *diag);
	/* Lists the files to read. Fails with -ENODATA and the likely cause if there are none. */
	int (*gather)(struct via *via, struct diag *diag);
	/* Whether each input is one window, with its own copy of all the code. */
	bool repeats_code;
	/* The likely cause if the inputs are sound, but hold nothing. */
	const char *when_empty;
};

extern const struct runtime rocm_runtime, mesa_runtime, rocprofv3_runtime;

/* A failure sets @via->out_of_memory. */
void via_add_word(struct via *via, struct word_list *list, char *word);
#define set_variable(via, ...) \
	via_add_word(via, &(via)->environment, pool_printf(&(via)->pool, __VA_ARGS__))
void via_add_input(struct via *via, const char *path);

/*
 * Makes @via->folder, named @prefix and a random ending. With NULL it lies beside the capture, as
 * traces are too large for a /tmp in memory.
 */
int via_make_folder(struct via *via, const char *prefix, struct diag *diag);

/* Reads the inputs into @capture, leaving out damaged ones. -ENODATA if all are empty. */
int via_merge(const struct via *via, const struct runtime *runtime, struct capture *capture,
	      struct diag *diag);

#endif
