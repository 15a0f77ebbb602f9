/* SPDX-License-Identifier: MIT */
/* Writes protocol buffers' wire format into a buffer. */
#ifndef EXPORT_PROTOBUF_H
#define EXPORT_PROTOBUF_H

#include "base/bytes.h"

void proto_number(struct buffer *buffer, u32 field, u64 value);
void proto_double(struct buffer *buffer, u32 field, double value);

/* Escaped as for a terminal: a string must be UTF-8, and readers print it. */
void proto_string(struct buffer *buffer, u32 field, const char *text);

/* What is written between the two is the field's nested message. */
size_t proto_begin(struct buffer *buffer, u32 field);
void proto_end(struct buffer *buffer, size_t begun);

#endif
