// SPDX-License-Identifier: MIT
/*
 * A mangled name is a compressed tree: a short one can ask for gigabytes of text, for exponential
 * time with no text at all, or for a stack frame for each of its bytes. libiberty's own guard only
 * refuses names over 1 KiB, which real kernels exceed. So it runs on a thread whose stack fits the
 * name, and which is cancelled if it overruns. That is safe because it takes no lock and
 * allocates nothing.
 *
 * A file can hold thousands of such names, so what each takes beyond a fair share for its length
 * comes out of one reserve.
 */
#include <libiberty/demangle.h>
#include <pthread.h>
#include <string.h>
#include <time.h>

/* libiberty has one too. */
#undef ARRAY_SIZE

#include "base/clock.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/text.h"
#include "code/symbolize/names.h"

#define MANGLED_MAX KIB(64)
#define DEMANGLED_MAX MIB(1)
#define STACK_BASE MIB(2)
#define STACK_PER_BYTE 512
/* Some fifty times what the longest name that fits needs. */
#define CPU_TIME_MAX (100 * NSEC_PER_MSEC)
#define POLL_INTERVAL (10 * NSEC_PER_MSEC)
#define FAIR_TIME_BASE (200 * 1000UL) /* ns */
#define FAIR_TIME_PER_BYTE 1000
#define FAIR_TEXT_PER_BYTE 32
#define RESERVE_TIME (400 * NSEC_PER_MSEC)
#define RESERVE_TEXT MIB(16)

struct demangler {
	pthread_mutex_t lock;
	VEC(const char *) results;
	struct map by_name; /* its hash */
	struct pool pool;
	u64 excess_time, excess_text;
	bool gave_up;
};

struct job {
	const char *name;
	char *text;
	size_t length;
	u64 cpu_time; /* stays at the limit if the thread is cancelled */
	bool succeeded;
};

static void add_text(const char *text, size_t length, void *context)
{
	struct job *job = context;

	if (length >= DEMANGLED_MAX - job->length) {
		pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, NULL);
		job->cpu_time = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		pthread_exit(NULL);
	}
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
	job->cpu_time = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	return NULL;
}

/* The limit is on CPU time, so that a busy machine gives the same names as an idle one. */
static void finish_job(pthread_t thread)
{
	for (;;) {
		u64 next = clock_ns(CLOCK_REALTIME) + POLL_INTERVAL;
		struct timespec deadline = { (time_t)(next / NSEC_PER_SEC),
					     (long)(next % NSEC_PER_SEC) };
		clockid_t clock;

		if (!pthread_timedjoin_np(thread, NULL, &deadline))
			return;
		if (!pthread_getcpuclockid(thread, &clock) && clock_ns(clock) > CPU_TIME_MAX)
			break;
	}
	pthread_cancel(thread);
	pthread_join(thread, NULL);
}

static u64 excess(u64 used, u64 fair)
{
	return used - min(used, fair);
}

static const char *demangle_once(struct demangler *demangler, const char *name, size_t length)
{
	struct job job = { .name = name, .text = malloc(DEMANGLED_MAX), .cpu_time = CPU_TIME_MAX };
	pthread_attr_t attributes;
	const char *result;
	pthread_t thread;

	if (!job.text)
		return NULL;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BASE + STACK_PER_BYTE * length);
	if (!pthread_create(&thread, &attributes, run_job, &job))
		finish_job(thread);
	pthread_attr_destroy(&attributes);

	demangler->excess_time += excess(job.cpu_time,
					 FAIR_TIME_BASE + FAIR_TIME_PER_BYTE * length);
	demangler->excess_text += excess(job.length, FAIR_TEXT_PER_BYTE * length);
	result = job.succeeded ? pool_strndup(&demangler->pool, job.text, job.length)
			       : pool_strdup(&demangler->pool, name);
	free(job.text);
	return result;
}

static const char *find_or_demangle(struct demangler *demangler, const char *name, size_t length)
{
	struct hash key = hash_bytes(name, length);
	u32 index = map_get(&demangler->by_name, key.low, key.high);
	const char *result;

	if (index != NO_INDEX)
		return demangler->results.items[index];
	if (demangler->excess_time > RESERVE_TIME || demangler->excess_text > RESERVE_TEXT) {
		demangler->gave_up = true;
		return name;
	}
	result = demangle_once(demangler, name, length);
	if (!result || !vec_push(&demangler->results))
		return NULL;
	*vec_last(&demangler->results) = result;
	if (map_set(&demangler->by_name, key.low, key.high, demangler->results.count - 1))
		return NULL;
	return result;
}

const char *name_demangle(struct demangler *demangler, const char *name)
{
	size_t length = strnlen(name, MANGLED_MAX);

	if (!starts_with(name, "_Z") || length == MANGLED_MAX)
		return name;
	pthread_mutex_lock(&demangler->lock);
	name = find_or_demangle(demangler, name, length);
	pthread_mutex_unlock(&demangler->lock);
	return name;
}

void demangler_report(struct demangler *demangler, struct diag *diag)
{
	pthread_mutex_lock(&demangler->lock);
	if (demangler->gave_up)
		diag_warn(diag, "some C++ names expand past the limit, so later ones stay mangled");
	demangler->gave_up = false;
	pthread_mutex_unlock(&demangler->lock);
}

struct demangler *demangler_new(void)
{
	struct demangler *demangler = calloc(1, sizeof(*demangler));

	if (demangler)
		pthread_mutex_init(&demangler->lock, NULL);
	return demangler;
}

void demangler_free(struct demangler *demangler)
{
	if (!demangler)
		return;
	pthread_mutex_destroy(&demangler->lock);
	vec_free(&demangler->results);
	map_free(&demangler->by_name);
	pool_free(&demangler->pool);
	free(demangler);
}
