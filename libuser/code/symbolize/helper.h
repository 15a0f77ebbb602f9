/* SPDX-License-Identifier: MIT */
/*
 * The process that demangles, disassembles and reads DWARF for one capture: see code/helper/main.c.
 * It is started when it is first needed, and again after a crash. Any thread may use it.
 */
#ifndef CODE_SYMBOLIZE_HELPER_H
#define CODE_SYMBOLIZE_HELPER_H

#include "base/diag.h"
#include "code/helper/protocol.h"

struct helper;

/* NULL without memory. */
struct helper *helper_new(void);
void helper_free(struct helper *helper);

/*
 * Replaces the request in @message by its reply. @input_size, the bytes of the capture that it is
 * about, sets the limits. Besides the service's own failures there are -ECHILD, if this request
 * ended the process, and -ESRCH, if asking this service again is of no use.
 */
int helper_ask(struct helper *helper, enum service service, u64 input_size, struct buffer *message,
	       struct diag *diag);

/* Sends a request and does not wait. Its reply is dropped, and so is any failure. */
void helper_tell(struct helper *helper, enum service service, const struct buffer *message);

#endif
