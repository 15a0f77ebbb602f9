// SPDX-License-Identifier: MIT
#include <libiberty/demangle.h>
#include <setjmp.h>

/* libiberty has one too. */
#undef ARRAY_SIZE

#include "code/helper/services.h"

#define DEMANGLED_MAX MIB(1)

static jmp_buf too_long;

/* The demangler allocates nothing, so jumping out of it loses nothing. */
static void add_text(const char *text, size_t length, void *context)
{
	struct buffer *reply = context;

	if (reply->size + length >= DEMANGLED_MAX)
		longjmp(too_long, 1);
	buffer_add(reply, text, length);
}

int serve_name(struct cursor request, struct buffer *reply, struct diag *diag)
{
	/* libiberty's own guard refuses names over 1 KiB, which real kernels exceed. */
	const int options = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;

	if (setjmp(too_long))
		return diag_fail(diag, EFBIG, "it expands past the limit");
	if (!cplus_demangle_v3_callback((const char *)request.at, options, add_text, reply))
		return diag_fail(diag, EBADMSG, "it is no C++ name");
	return 0;
}
