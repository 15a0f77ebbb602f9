/* SPDX-License-Identifier: MIT */
/* For the targets whose input is a sqtrace.data. Linking records.c also sets their mutator. */
#ifndef FUZZ_RECORDS_H
#define FUZZ_RECORDS_H

#include "base/util.h"

/* A copy of @data, for free(). A forger can set checksums right, so most copies have that done. */
u8 *records_forge(const u8 *data, size_t size);

#endif
