/* SPDX-License-Identifier: MIT */
/* Taking a demangled C++ name apart. Any other text passes through unharmed. */
#ifndef CODE_SYMBOLIZE_SIGNATURE_H
#define CODE_SYMBOLIZE_SIGNATURE_H

#include "base/util.h"

/* Each edits @name in place, and never makes it longer. */
void signature_keep_name(char *name);	/* drops the return type and the parameters */
void signature_drop_scopes(char *name); /* drops namespaces, and enclosing functions' parameters */

/* The length of the identifier or number at @text. */
size_t word_length(const char *text);

#endif
