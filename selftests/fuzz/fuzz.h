/* SPDX-License-Identifier: MIT */
/* What the fuzz targets share. Each *_fuzz.c is one libFuzzer program. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include <stdlib.h>

#include "base/bytes.h"
#include "format/input.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* A broken promise counts as a crash. */
#define check(condition) ((condition) ? (void)0 : abort())

/* Spends one byte of the input on the choice. */
const struct target *fuzz_pick_target(struct cursor *input);

/* Gives @capture one origin, device, process and window. */
void fuzz_begin_capture(struct capture *capture, const struct target *target);

/* Decodes all that @capture holds, checks what decoders promise, and frees it. */
void fuzz_exercise(struct capture *capture);

/* Reads @data as a file, and exercises that. */
void fuzz_file(const u8 *data, size_t size);

/*
 * Cuts @data into the files @names, reads their folder, and exercises that. A NUL ends each but the
 * last, and an empty one is left out. The first call makes the folder from the template @folder.
 */
void fuzz_folder(char *folder, const char *const *names, size_t count, const u8 *data, size_t size);

/* Makes a capture whose one stream is @data, with the sample kernel as it was built for @chip. */
void fuzz_begin_stream(struct capture *capture, const char *chip, const u8 *data, size_t size);

/* Exercises such a capture. */
void fuzz_stream(const char *chip, const u8 *data, size_t size);

#endif
