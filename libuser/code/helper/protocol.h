/* SPDX-License-Identifier: MIT */
/*
 * What the library and its helper program say to each other over a socket, the helper's standard
 * input. They are built together, so structures go as they lie in memory. The helper starts with an
 * empty reply, to show that it runs, and then gives one reply to each request.
 */
#ifndef CODE_HELPER_PROTOCOL_H
#define CODE_HELPER_PROTOCOL_H

#include "base/bytes.h"

enum service {
	/* A mangled name and its NUL. The reply is the demangled name. */
	SERVICE_NAME,
	/*
	 * A struct text_request, then instructions, each after a byte for its length. The reply has
	 * the text of each and a NUL; the text is empty where LLVM rejects the bytes.
	 */
	SERVICE_TEXT,
	/* A struct lines_request, and perhaps the object. The reply is a struct span. */
	SERVICE_LINES,
	/*
	 * A struct host_request, then a path and its NUL. The reply has for each frame, innermost first,
	 * a u32 line, then a function and a file with their NULs. Any may be 0 or empty.
	 */
	SERVICE_HOST,
	SERVICE_COUNT,
};

struct message_header {
	enum service service; /* of a request */
	int error;	      /* of a reply: 0, or a negative errno, and the body says why */
	u64 input_size;	      /* of a request: the bytes of the capture that it is about */
	u64 body_size;
};

/* Each is false once the other end has gone. Receiving leaves a NUL after the body. */
bool message_send(int socket, struct message_header header, const struct buffer *body);
bool message_receive(int socket, struct message_header *header, struct buffer *body);

struct text_request {
	u8 elf_mach;
	bool wave64;
};

/* An address in a program or library of this machine. A file with another build ID is refused. */
struct host_request {
	u64 vaddr;
	u32 build_id_size;
	u8 build_id[32];
};

/* An object's code is asked about in spans of this size, so most take one request. */
#define SPAN_SIZE KIB(64)
#define SPAN_WORD_SIZE sizeof(u32)

/* Fails with -ENODATA if the helper does not have the object, and the request does not bring it. */
struct lines_request {
	u32 object;
	u32 span_count; /* the helper keeps the object until it has given so many */
	u64 stored_size;
	u64 vaddr, size;
};

/* A source line, and the call that its function was inlined at. */
struct span_frame {
	u32 function, file, md5; /* offsets in the strings; NO_INDEX for no MD5 */
	u32 line;
	u32 caller; /* another frame, or NO_INDEX */
};

/* After the words come the frames, and then the strings. */
struct span {
	u32 word_count, frame_count;
	u32 words[]; /* the innermost frame of each word of code, or NO_INDEX */
};

#endif
