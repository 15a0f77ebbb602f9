// SPDX-License-Identifier: MIT
/*
 * ROCTx, by which a program names ranges of its run and pauses profilers. The agent is preloaded,
 * so the program's calls come here first, and are then passed on to the real library.
 */
#include <dlfcn.h>
#include <errno.h>
#include <regex.h>

#include "agent.h"

#define MAX_DEPTH 64

struct range {
	u64 id; /* of one that was started, which any thread may stop */
	char *name;
};

struct thread_ranges {
	char *names[MAX_DEPTH];
	u32 depth;    /* may pass MAX_DEPTH */
	bool matches; /* the pattern of --range */
	u64 version;  /* that @matches is for; 0 after a change */
};

static __thread struct thread_ranges pushed;

/* Under the agent's lock. Each change to the started ranges makes a new version. */
static VEC(struct range) started;
static u64 version = 1, last_id;
static regex_t pattern;

static atomic_bool paused;

/* The library may be opened privately, and then there is nothing to pass the call on to. */
#define next_call(name)                                  \
	({                                               \
		static void *_Atomic found;              \
		static atomic_bool searched;             \
		if (!searched)                           \
			found = dlsym(RTLD_NEXT, #name); \
		searched = true;                         \
		(typeof(name) *)found;                   \
	})

AGENT_EXPORT int roctxRangePushA(const char *name);
AGENT_EXPORT int roctxRangePop(void);
AGENT_EXPORT u64 roctxRangeStartA(const char *name);
AGENT_EXPORT void roctxRangeStop(u64 id);
AGENT_EXPORT int roctxProfilerPause(u64 thread);
AGENT_EXPORT int roctxProfilerResume(u64 thread);

/* NULL stands for no name. */
static char *copy_name(const char *name)
{
	return name ? strndup(name, AGENT_TEXT_MAX) : NULL;
}

int roctxRangePushA(const char *name)
{
	typeof(roctxRangePushA) *next = next_call(roctxRangePushA);
	u32 level = pushed.depth++;

	if (level < MAX_DEPTH)
		pushed.names[level] = copy_name(name);
	pushed.version = 0;
	return next ? next(name) : (int)level;
}

int roctxRangePop(void)
{
	typeof(roctxRangePop) *next = next_call(roctxRangePop);
	int level = (int)pushed.depth - 1;

	if (pushed.depth && --pushed.depth < MAX_DEPTH)
		free(pushed.names[pushed.depth]);
	pushed.version = 0;
	return next ? next() : level;
}

u64 roctxRangeStartA(const char *name)
{
	typeof(roctxRangeStartA) *next = next_call(roctxRangeStartA);
	struct range range = { next ? next(name) : 0, copy_name(name) };

	pthread_mutex_lock(&agent.lock);
	if (!next)
		range.id = ++last_id;
	if (started.count == MAX_DEPTH || vec_add(&started, range))
		free(range.name);
	version++;
	pthread_mutex_unlock(&agent.lock);
	return range.id;
}

void roctxRangeStop(u64 id)
{
	typeof(roctxRangeStop) *next = next_call(roctxRangeStop);

	pthread_mutex_lock(&agent.lock);
	for (u32 i = started.count; i--;) {
		struct range *range = &started.items[i];

		if (range->id != id)
			continue;
		free(range->name);
		memmove(range, range + 1, (--started.count - i) * sizeof(*range));
		break;
	}
	version++;
	pthread_mutex_unlock(&agent.lock);
	if (next)
		next(id);
}

int roctxProfilerPause(u64 thread)
{
	typeof(roctxProfilerPause) *next = next_call(roctxProfilerPause);

	paused = true;
	return next ? next(thread) : 0;
}

int roctxProfilerResume(u64 thread)
{
	typeof(roctxProfilerResume) *next = next_call(roctxProfilerResume);

	paused = false;
	return next ? next(thread) : 0;
}

void ranges_reset(void)
{
	version++;
	if (agent.settings.range_pattern[0] &&
	    regcomp(&pattern, agent.settings.range_pattern, REG_EXTENDED | REG_NOSUB))
		agent_fail("use the pattern of --range", EINVAL);
}

static bool matches(const char *name)
{
	return !regexec(&pattern, name ?: "", 0, NULL, 0);
}

/* A started range holds the launches of every thread. */
bool ranges_allow_tracing(void)
{
	if (paused || !agent.settings.range_pattern[0])
		return !paused;
	if (pushed.version != version) {
		pushed.version = version;
		pushed.matches = false;
		vec_for_each(range, &started)
			pushed.matches |= matches(range->name);
		for (u32 i = 0; i < min(pushed.depth, (u32)MAX_DEPTH); i++)
			pushed.matches |= matches(pushed.names[i]);
	}
	return pushed.matches;
}
