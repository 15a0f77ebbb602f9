// SPDX-License-Identifier: MIT
/*
 * A mangled name is a compressed tree: a short one can ask for gigabytes of text, for exponential
 * time with no text at all, or for a stack frame for each of its bytes. libiberty's own guard only
 * refuses names over 1 KiB, which real kernels exceed. So it runs on a thread whose stack fits the
 * name, and which is cancelled if it overruns. That is safe because it takes no lock and
 * allocates nothing.
 */
#include <libiberty/demangle.h>
#include <pthread.h>
#include <string.h>
#include <time.h>

/* libiberty has one too. */
#undef ARRAY_SIZE

#include "base/text.h"
#include "code/names.h"

#define MANGLED_MAX KIB(64)
#define DEMANGLED_MAX MIB(1)
#define STACK_BASE MIB(2)
#define STACK_PER_BYTE 512
/* Some fifty times what the longest name that fits needs. */
#define CPU_TIME_MAX (100 * NSEC_PER_MSEC)
#define POLL_INTERVAL (10 * NSEC_PER_MSEC)

struct job {
	const char *name;
	char *text;
	size_t length;
	bool succeeded;
};

static void add_text(const char *text, size_t length, void *context)
{
	struct job *job = context;

	if (length >= DEMANGLED_MAX - job->length)
		pthread_exit(NULL);
	for (size_t i = 0; i < length; i++)
		job->text[job->length++] = text[i];
}

static void *run_job(void *context)
{
	struct job *job = context;

	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	job->succeeded = cplus_demangle_v3_callback(job->name,
						    DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT,
						    add_text, job);
	pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, NULL);
	return NULL;
}

static u64 read_clock(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return (u64)now.tv_sec * NSEC_PER_SEC + (u64)now.tv_nsec;
}

/* The limit is on CPU time, so that a busy machine gives the same names as an idle one. */
static void finish_job(pthread_t thread)
{
	for (;;) {
		u64 next = read_clock(CLOCK_REALTIME) + POLL_INTERVAL;
		struct timespec deadline = { (time_t)(next / NSEC_PER_SEC),
					     (long)(next % NSEC_PER_SEC) };
		clockid_t clock;

		if (!pthread_timedjoin_np(thread, NULL, &deadline))
			return;
		if (!pthread_getcpuclockid(thread, &clock) && read_clock(clock) > CPU_TIME_MAX)
			break;
	}
	pthread_cancel(thread);
	pthread_join(thread, NULL);
}

char *name_demangle(const char *name)
{
	size_t length = strnlen(name, MANGLED_MAX);
	struct job job = { .name = name };
	pthread_attr_t attributes;
	pthread_t thread;
	char *result;

	if (!starts_with(name, "_Z") || length == MANGLED_MAX)
		return strdup(name);
	job.text = malloc(DEMANGLED_MAX);
	if (!job.text)
		return NULL;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BASE + STACK_PER_BYTE * length);
	if (!pthread_create(&thread, &attributes, run_job, &job))
		finish_job(thread);
	pthread_attr_destroy(&attributes);

	result = job.succeeded ? strndup(job.text, job.length) : strdup(name);
	free(job.text);
	return result;
}
