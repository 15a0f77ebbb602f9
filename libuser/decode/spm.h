/* SPDX-License-Identifier: MIT */
/* A counter set as samples in time order, whether it is the hardware's ring or a file's arrays. */
#ifndef DECODE_SPM_H
#define DECODE_SPM_H

#include "capture/capture.h"

struct spm_reader;

int spm_open(const struct capture *capture, u32 counter_set, struct spm_reader **reader,
	     struct diag *diag);
void spm_close(struct spm_reader *reader);

u32 spm_sample_count(const struct spm_reader *reader);

/* Whether the ring wrapped, so that its oldest samples are gone. */
bool spm_wrapped(const struct spm_reader *reader);

/* Sample 0 is the oldest. @series indexes the set's series. */
u64 spm_timestamp(const struct spm_reader *reader, u32 sample);
u32 spm_value(const struct spm_reader *reader, u32 series, u32 sample);

#endif
