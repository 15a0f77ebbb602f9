/* SPDX-License-Identifier: MIT */
/* The work of the helper program. Any of it may crash, exit, or be ended by a limit. */
#ifndef CODE_HELPER_SERVICES_H
#define CODE_HELPER_SERVICES_H

#include "base/diag.h"
#include "code/helper/protocol.h"

/* One for each enum service, which gives the layouts. */
int serve_name(struct cursor request, struct buffer *reply, struct diag *diag);
int serve_text(struct cursor request, struct buffer *reply, struct diag *diag);
int serve_lines(struct cursor request, struct buffer *reply, struct diag *diag);
int serve_host(struct cursor request, struct buffer *reply, struct diag *diag);

/* Lets the process grow by @bytes from now on, and gives the size that it has now. */
u64 limit_growth(u64 bytes);

#endif
