/* SPDX-License-Identifier: MIT */
/* The trace language of docs/internals/trace-language.md: text in, .att files and code out. */
#ifndef TRACES_ASSEMBLER_H
#define TRACES_ASSEMBLER_H

#include "base/diag.h"

/*
 * Creates @folder if need be. @name is the text's file name, for messages and for the files
 * that it names. @target, unless NULL, overrides the text's.
 * The assembler shares no table with the decoders, but it can share their misreadings.
 */
int assemble_trace(const char *name, const char *text, const char *target, const char *folder,
		   struct diag *diag);

#endif
