/* SPDX-License-Identifier: MIT */
/* What the tests of RGP's two containers share. */
#ifndef UNIT_FORMAT_RGP_SUPPORT_H
#define UNIT_FORMAT_RGP_SUPPORT_H

#include "format/rgp/layout.h"
#include "format/rgp/rgp.h"
#include "unit/captures.h"

void write_rgp(struct buffer *file, const struct capture *capture, enum rgp_spm spm,
	       struct heard *heard);

/* A classic file of build_capture()'s, and where its first chunk of @type lies. */
void build_rgp(struct buffer *file);
u32 chunk_at(const struct buffer *file, enum rgp_chunk_type type);

/* Takes over @file's bytes. */
void read_back(struct capture *capture, struct buffer *file, struct heard *heard);

/* Replaces @capture by what comes back from a classic file, whose reader says @messages, or nothing. */
void through_rgp_saying(struct capture *capture, enum rgp_spm spm, const char *messages);
void through_rgp(struct capture *capture, enum rgp_spm spm);

/* What both containers hold of build_capture()'s. */
void assert_contents(const struct capture *capture);
void assert_counters(const struct capture *capture);

/* Whatever comes of a changed byte must be fit to be read through. Frees @file. */
void change_each_byte(struct buffer *file);

#endif
