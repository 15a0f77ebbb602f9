// SPDX-License-Identifier: MIT
/*
 * A HIP program for tests and the demo: hip_app CODE_OBJECT STEP...
 *
 * It opens the HIP of $ROCM_PATH, or else Debian's, and so declares the calls that it makes.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <err.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "rocm/roctx.h"
#include "rocm/steps.h"
#include "rocm/through.h"

#define TILE 16
#define MAX_THREADS 16
#define BUFFER_BYTES MIB(1)
#define IDLE_USEC 1000
#define HIP_NOT_READY 600
#define CAPTURE_IN_THIS_THREAD 1

static void *library;
static const char *code_path;

static __thread void *module, *stream, *buffer;
static __thread u32 groups = 4096, repeats = 1;
static __thread u64 started_range;

static void *find_call(const char *name)
{
	void *call = dlsym(library, name);

	if (!call)
		errx(1, "%s", dlerror());
	return call;
}

static void check(const char *name, int result)
{
	if (result)
		errx(1, "%s failed with error %d", name, result);
}

/* @parameters is the list of their types, in parentheses. */
#define hip(name, parameters, ...)                                  \
	do {                                                        \
		static __thread int(*call) parameters;              \
		call = call ?: (int(*) parameters)find_call(#name); \
		check(#name, call(__VA_ARGS__));                    \
	} while (0)

static void load(const char *value __maybe_unused)
{
	hip(hipModuleLoad, (void **, const char *), &module, code_path);
}

static void new_stream(const char *value __maybe_unused)
{
	hip(hipStreamCreate, (void **), &stream);
}

static void use_gpu(const char *index)
{
	hip(hipSetDevice, (int), (int)step_number(index));
	hip(hipMalloc, (void **, size_t), &buffer, BUFFER_BYTES);
	new_stream("");
	load("");
}

/* HIP's own wait spins, which would count as the cost of launching. */
static void sync_stream(const char *value __maybe_unused)
{
	int (*query)(void *) = (int (*)(void *))find_call("hipStreamQuery");

	while (module && query(stream) == HIP_NOT_READY)
		usleep(IDLE_USEC);
	if (module)
		hip(hipStreamSynchronize, (void *), stream);
}

static void reload(const char *value)
{
	sync_stream(value);
	hip(hipModuleUnload, (void *), module);
	load(value);
}

static void *find_kernel(const char *name)
{
	void *kernel;

	if (!module)
		use_gpu("0");
	hip(hipModuleGetFunction, (void **, void *, const char *), &kernel, module, name);
	return kernel;
}

#define ARGUMENTS ((void *[]){ &buffer, &buffer, &buffer, &(u32){ TILE } })

static void launch(const char *name)
{
	void *kernel = find_kernel(name);

	for (u32 i = 0; i < repeats; i++)
		hip(hipModuleLaunchKernel,
		    (void *, u32, u32, u32, u32, u32, u32, u32, void *, void **, void **), kernel,
		    groups, 1, 1, TILE, TILE, 1, 0, stream, ARGUMENTS, NULL);
	repeats = 1;
}

static void launch_add(void)
{
	launch("add");
}

static void launch_through(const char *way)
{
	call_through(way, launch_add);
}

/* Prints the time that HIP gives for one launch, in microseconds. */
static void launch_timed(const char *name)
{
	int (*timed)(void *, u32, u32, u32, u32, u32, u32, size_t, void *, void **, void **, void *,
		     void *, u32);
	void *kernel = find_kernel(name), *start, *end;
	float ms;

	timed = (typeof(timed))(dlsym(library, "hipExtModuleLaunchKernel")
					?: find_call(
						   "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j"));
	hip(hipEventCreate, (void **), &start);
	hip(hipEventCreate, (void **), &end);
	check(name, timed(kernel, groups * TILE, TILE, 1, TILE, TILE, 1, 0, stream, ARGUMENTS, NULL,
			  start, end, 0));
	hip(hipEventSynchronize, (void *), end);
	hip(hipEventElapsedTime, (float *, void *, void *), &ms, start, end);
	printf("elapsed %.0f\n", ms * 1000);
}

/* Captures one launch in a graph, and replays that. */
static void launch_graph(const char *name)
{
	u32 replays = repeats;
	void *graph, *executable;

	find_kernel(name);
	repeats = 1;
	hip(hipStreamBeginCapture, (void *, int), stream, CAPTURE_IN_THIS_THREAD);
	launch(name);
	hip(hipStreamEndCapture, (void *, void **), stream, &graph);
	hip(hipGraphInstantiate, (void **, void *, void *, char *, size_t), &executable, graph,
	    NULL, NULL, 0);
	while (replays--)
		hip(hipGraphLaunch, (void *, void *), executable, stream);
}

/* HIP does it with a kernel of its own. */
static void fill(const char *value __maybe_unused)
{
	hip(hipMemsetAsync, (void *, int, size_t, void *), buffer, 1, BUFFER_BYTES, stream);
}

static void set_groups(const char *count)
{
	groups = step_number(count);
}

static void set_repeats(const char *count)
{
	repeats = step_number(count);
}

static void push(const char *name)
{
	printf("level %d\n", roctxRangePushA(name));
}

static void pop(const char *value __maybe_unused)
{
	printf("level %d\n", roctxRangePop());
}

static void start_range(const char *name)
{
	started_range = roctxRangeStartA(name);
}

static void stop_range(const char *value __maybe_unused)
{
	roctxRangeStop(started_range);
}

static void pause_tracing(const char *value __maybe_unused)
{
	roctxProfilerPause(0);
}

static void resume_tracing(const char *value __maybe_unused)
{
	roctxProfilerResume(0);
}

static bool read_line(const char *thread, const char *name, char line[LINE_MAX])
{
	char path[PATH_MAX];
	FILE *file;
	bool found;

	snprintf(path, sizeof(path), "/proc/self/task/%s/%s", thread, name);
	file = fopen(path, "re");
	found = file && fgets(line, LINE_MAX, file);
	if (file)
		fclose(file);
	return found;
}

/* In nanoseconds, without the thread that stands for the GPU. */
static void print_cpu_time(const char *value __maybe_unused)
{
	u64 ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	DIR *threads = opendir("/proc/self/task");
	char line[LINE_MAX];

	for (struct dirent *thread; threads && (thread = readdir(threads));) {
		if (read_line(thread->d_name, "comm", line) && !strcmp(line, "simulated GPU\n") &&
		    read_line(thread->d_name, "schedstat", line))
			ns -= strtoull(line, NULL, 10);
	}
	if (threads)
		closedir(threads);
	printf("cpu %" PRIu64 "\n", ns);
}

static void *run_thread(void *words);

/* Each thread runs all later steps, on a stream of its own. */
static void start_threads(const char *value)
{
	u32 count = min(step_number(value), (u32)MAX_THREADS);
	char *const *words = take_later_steps();
	pthread_t threads[MAX_THREADS];

	for (u32 i = 0; i < count; i++) {
		if (pthread_create(&threads[i], NULL, run_thread, (void *)words))
			errx(1, "cannot start a thread");
	}
	for (u32 i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static const struct step steps[] = {
	{ "gpu", use_gpu },
	{ "stream", new_stream },
	{ "reload", reload },
	{ "groups", set_groups },
	{ "times", set_repeats }, /* for the next launch or graph */
	{ "launch", launch },
	{ "timed", launch_timed },
	{ "graph", launch_graph },
	{ "fill", fill },
	{ "sync", sync_stream },
	{ "threads", start_threads },
	{ "push", push },
	{ "pop", pop },
	{ "start", start_range },
	{ "stop", stop_range },
	{ "pause", pause_tracing },
	{ "resume", resume_tracing },
	{ "cpu", print_cpu_time },
	{ "through", launch_through },
	{},
};

static void *run_thread(void *words)
{
	run_steps(steps, words);
	sync_stream("");
	return NULL;
}

int main(int argc, char **argv)
{
	char path[PATH_MAX] = "libamdhip64.so.5";

	if (argc < 2)
		errx(2, "usage: hip_app CODE_OBJECT STEP...");
	if (getenv("ROCM_PATH"))
		snprintf(path, sizeof(path), "%s/lib/libamdhip64.so", getenv("ROCM_PATH"));
	library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (!library)
		errx(1, "%s", dlerror());
	code_path = argv[1];
	run_thread(argv + 2);
	return 0;
}
