/* SPDX-License-Identifier: MIT */
/* The tokens that go into a trace on its way to RGP. All but a time token have a delta of 0. */
#ifndef DECODE_RDNA_ENCODE_H
#define DECODE_RDNA_ENCODE_H

#include "decode/marker.h"
#include "decode/rdna/format.h"

/* Moves the clock by @cycles, which is at most rdna_longest_time(). */
u64 rdna_encode_time(const struct rdna_format *format, u64 cycles);
u64 rdna_longest_time(const struct rdna_format *format);

/* @write.reg is a dword address, or with @is_compute counts from COMPUTE_DISPATCH_INITIATOR. */
u64 rdna_encode_register(const struct rdna_format *format, struct user_data write, bool is_compute);
u64 rdna_encode_dispatch(const struct rdna_format *format, u32 me, u32 pipe, bool is_wave32);
u64 rdna_encode_event(const struct rdna_format *format, u32 me, u32 pipe, u32 number);

#endif
