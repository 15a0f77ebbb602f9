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
/* A program may number each of its steps. Names after so many are gathered under one. */
#define RANGES_MAX 65536
#define OTHER_RANGES_NAME "[other ranges]"

struct range {
	u64 id; /* of one that was started, which any thread may stop */
	char *name;
	u64 order; /* how many had been started when it began, itself included */
};

struct thread_ranges {
	struct range ranges[MAX_DEPTH];
	u32 depth;    /* may pass MAX_DEPTH */
	bool matches; /* the pattern of --range */
	u32 innermost;
	u64 version; /* that those two are for; 0 after a change */
};

static __thread struct thread_ranges pushed;

/* Under the agent's lock. Each change to the started ranges makes a new version. */
static VEC(struct range) started;
static u64 version = 1;
static struct map range_of; /* by its name and the range around it */
static regex_t pattern;

static _Atomic u64 start_count;
static atomic_bool paused;

/*
 * Python opens libraries privately, and then ROCTx is found only by its name. Whichever library has
 * the call is kept open, since the program's dlclose() would leave us a pointer to nothing.
 */
static void *find_next(const char *name)
{
	static const char *const libraries[] = { "libroctx64.so.4", "libroctx64.so",
						 "librocprofiler-sdk-roctx.so.1",
						 "librocprofiler-sdk-roctx.so.0" };
	void *call = dlsym(RTLD_NEXT, name);
	Dl_info found;

	if (call && dladdr(call, &found))
		dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
	for (size_t i = 0; !call && i < ARRAY_SIZE(libraries); i++) {
		void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);

		call = library ? dlsym(library, name) : NULL;
	}
	dlerror();
	return call;
}

/* NULL if there is nothing to pass the call on to. */
#define next_call(name)                           \
	({                                        \
		static void *_Atomic found;       \
		static atomic_bool searched;      \
		if (!searched)                    \
			found = find_next(#name); \
		searched = true;                  \
		(typeof(name) *)found;            \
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
		pushed.ranges[level] = (struct range){ 0, copy_name(name), start_count };
	pushed.version = 0;
	return next ? next(name) : (int)level;
}

int roctxRangePop(void)
{
	typeof(roctxRangePop) *next = next_call(roctxRangePop);
	int level = (int)pushed.depth - 1;

	if (pushed.depth && --pushed.depth < MAX_DEPTH)
		free(pushed.ranges[pushed.depth].name);
	pushed.version = 0;
	return next ? next() : level;
}

u64 roctxRangeStartA(const char *name)
{
	typeof(roctxRangeStartA) *next = next_call(roctxRangeStartA);
	struct range range = { next ? next(name) : 0, copy_name(name), 0 };

	pthread_mutex_lock(&agent.lock);
	range.order = ++start_count;
	if (!next)
		range.id = range.order;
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
	map_free(&range_of);
	if (agent.settings.range_pattern[0] &&
	    regcomp(&pattern, agent.settings.range_pattern, REG_EXTENDED | REG_NOSUB))
		agent_fail("use the pattern of --range", EINVAL);
}

/* NO_INDEX if it is new and there are @limit already. */
static u32 find_range(u32 outer, const char *name, size_t limit)
{
	struct fingerprint key = {};
	u32 index;

	fingerprint_add_word(&key, outer);
	fingerprint_add(&key, name, strlen(name));
	index = map_get(&range_of, key.low, key.high);
	if (index != NO_INDEX || range_of.count >= limit)
		return index;
	return agent_remember(&range_of, key.low, key.high,
			      log_add(LOG_RANGE, &(struct log_range){ outer },
				      sizeof(struct log_range), name, strlen(name)));
}

/* A started range holds the launches of every thread. Ranges nest in the order in which they began. */
static void update_thread(void)
{
	u32 next_started = 0, next_pushed = 0, depth = min(pushed.depth, (u32)MAX_DEPTH);
	bool gathered = false;

	if (pushed.version == version)
		return;
	pushed.version = version;
	pushed.matches = false;
	pushed.innermost = NO_INDEX;
	while (next_started < started.count || next_pushed < depth) {
		bool take_started = next_pushed == depth ||
				    (next_started < started.count &&
				     started.items[next_started].order <=
					     pushed.ranges[next_pushed].order);
		const struct range *range = take_started ? &started.items[next_started++]
							 : &pushed.ranges[next_pushed++];
		const char *name = range->name ?: "";
		u32 inner;

		if (agent.settings.range_pattern[0])
			pushed.matches |= !regexec(&pattern, name, 0, NULL, 0);
		if (gathered)
			continue;
		inner = find_range(pushed.innermost, name, RANGES_MAX);
		gathered = inner == NO_INDEX;
		pushed.innermost = gathered ? find_range(pushed.innermost, OTHER_RANGES_NAME,
							 SIZE_MAX)
					    : inner;
	}
}

u32 ranges_of_launch(void)
{
	update_thread();
	return pushed.innermost;
}

bool ranges_allow_tracing(void)
{
	update_thread();
	return !paused && (pushed.matches || !agent.settings.range_pattern[0]);
}
