// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <string.h>

#include "api/boundary.h"

/* Far above any real structure, so a larger size means that the caller did not set it. */
#define STRUCTURE_SIZE_MAX 4096

const char *sqtrace_version(void)
{
	return SQTRACE_VERSION;
}

static void pass_on(void *context, enum diag_level level, const char *text)
{
	static const enum sqtrace_level levels[] = {
		[DIAG_NOTE] = SQTRACE_NOTE,
		[DIAG_WARNING] = SQTRACE_WARNING,
		[DIAG_DAMAGE] = SQTRACE_DAMAGE,
	};
	struct api_listener *listener = context;

	if (level == DIAG_DAMAGE)
		listener->heard_damage = true;
	if (listener->function)
		listener->function(listener->context, levels[level], text);
}

struct diag api_diag(const struct api_listener *listener)
{
	return (struct diag){ .listener = pass_on, .context = (void *)listener };
}

int api_result(int result, const struct diag *diag, struct sqtrace_error *error)
{
	if (result < 0 && error)
		snprintf(error->message, sizeof(error->message), "%s", diag->error);
	return result;
}

static int stated_size(const void *theirs, size_t *size, struct diag *diag)
{
	memcpy(size, theirs, sizeof(*size));
	if (*size < sizeof(*size) || *size > STRUCTURE_SIZE_MAX)
		return diag_fail(diag, EINVAL, "a structure's size is %zu; set it to sizeof",
				 *size);
	return 0;
}

int api_copy_in(void *ours, size_t our_size, const void *theirs, struct diag *diag)
{
	size_t size;
	int err;

	memset(ours, 0, our_size);
	if (!theirs)
		return 0;
	err = stated_size(theirs, &size, diag);
	if (err)
		return err;
	/* An option that is dropped in silence would give a wrong trace that looks right. */
	for (size_t at = our_size; at < size; at++) {
		if (((const u8 *)theirs)[at])
			return diag_fail(diag, E2BIG,
					 "an option at byte %zu needs a later libsqtrace than %s",
					 at, SQTRACE_VERSION);
	}
	memcpy(ours, theirs, min(size, our_size));
	return 0;
}

int api_copy_out(void *theirs, const void *ours, size_t our_size, struct diag *diag)
{
	size_t size;
	int err = stated_size(theirs, &size, diag);

	if (err)
		return err;
	memset(theirs, 0, size);
	memcpy(theirs, ours, min(size, our_size));
	memcpy(theirs, &size, sizeof(size));
	return 0;
}
