// SPDX-License-Identifier: MIT
#include <pthread.h>

#include "base/budget.h"
#include "base/text.h"
#include "code/object/image.h"
#include "code/symbolize/helper.h"
#include "code/symbolize/memo.h"
#include "code/symbolize/names.h"

#define MANGLED_MAX KIB(64)

struct demangler {
	struct helper *helper;
	pthread_mutex_t lock;
	struct memo names;
	u64 size_max;
	struct diag failure; /* the first */
	bool reported;
};

static void note_failure(struct demangler *demangler, const char *name, const char *cause)
{
	if (!*demangler->failure.error)
		diag_set(&demangler->failure, "%.64s...: %s", name, cause);
}

static const char *demangle(struct demangler *demangler, const char *name, size_t size,
			    struct hash key)
{
	struct buffer message = { 0 };
	struct diag diag = { 0 };
	int err;

	if (demangler->names.size > demangler->size_max) {
		note_failure(demangler, name, "together they expand past the limit");
		return name;
	}
	buffer_add(&message, name, size);
	err = helper_ask(demangler->helper, SERVICE_NAME, size, &message, &diag);
	/* A name of another language may start as those of C++ do. */
	if (err && err != -EBADMSG)
		note_failure(demangler, name, diag.error);
	name = err ? memo_put(&demangler->names, key, name, size)
		   : memo_put(&demangler->names, key, message.bytes, message.size + 1);
	buffer_free(&message);
	return name;
}

const char *name_demangle(struct demangler *demangler, const char *name)
{
	size_t length = strnlen(name, MANGLED_MAX);
	struct hash key;

	if (!starts_with(name, "_Z") || length == MANGLED_MAX)
		return name;
	key = hash_bytes(name, length);
	pthread_mutex_lock(&demangler->lock);
	name = memo_get(&demangler->names, key) ?: demangle(demangler, name, length + 1, key);
	pthread_mutex_unlock(&demangler->lock);
	return name;
}

void demangler_report(struct demangler *demangler, struct diag *diag)
{
	pthread_mutex_lock(&demangler->lock);
	if (*demangler->failure.error && !demangler->reported)
		diag_warn(diag, "some C++ names stay mangled, such as %s",
			  demangler->failure.error);
	demangler->reported = *demangler->failure.error;
	pthread_mutex_unlock(&demangler->lock);
}

struct demangler *demangler_new(struct helper *helper, u64 stored_size)
{
	struct demangler *demangler = calloc(1, sizeof(*demangler));

	if (!demangler)
		return NULL;
	demangler->helper = helper;
	demangler->size_max = budget_for(stored_size) / NAME_COPIES;
	pthread_mutex_init(&demangler->lock, NULL);
	return demangler;
}

void demangler_free(struct demangler *demangler)
{
	if (!demangler)
		return;
	pthread_mutex_destroy(&demangler->lock);
	memo_free(&demangler->names);
	free(demangler);
}
