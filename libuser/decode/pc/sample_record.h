/* SPDX-License-Identifier: MIT */
/* The layouts of 64-byte PC sample records. */
#ifndef DECODE_PC_SAMPLE_RECORD_H
#define DECODE_PC_SAMPLE_RECORD_H

#include "decode/pc/sample.h"

/* Fills all of @sample but its process and address, which need the capture. */
void sample_unpack(struct sample *sample, const u8 *record, enum sample_format format,
		   const struct target *target);

/* The address space of a SAMPLES_MODULE record, or 0. */
u32 sample_pasid(const u8 *record);

/* Writes a SAMPLES_RESOLVED record. */
void sample_pack(u8 *record, const struct sample *sample);

#endif
