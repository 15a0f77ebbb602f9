/* SPDX-License-Identifier: MIT */
/* A counter set as samples in time order, whether it is the hardware's ring or a file's arrays. */
#ifndef DECODE_SPM_H
#define DECODE_SPM_H

#include "capture/capture.h"

/* A reader loads its whole set into memory, so a larger one is refused. */
#define SPM_MAX_SIZE GIB(1)

struct spm_reader;

/* A set that is cut short, or whose write pointer is wild, gives what is intact and says so. */
int spm_open(const struct capture *capture, u32 counter_set, struct spm_reader **opened,
	     struct diag *diag);

/* Like spm_open(), for callers that output the values: it reports a wrapped ring as damage too. */
int spm_open_to_show(const struct capture *capture, u32 counter_set, struct spm_reader **opened,
		     struct diag *diag);

void spm_close(struct spm_reader *reader);

u32 spm_sample_count(const struct spm_reader *reader);

/* Whether the ring wrapped, so that its oldest samples are gone. */
bool spm_wrapped(const struct spm_reader *reader);

/* Sample 0 is the oldest. @index is that of one of the set's series. */
u64 spm_timestamp(const struct spm_reader *reader, u32 sample);
u32 spm_value(const struct spm_reader *reader, u32 index, u32 sample);

#endif
