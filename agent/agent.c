// SPDX-License-Identifier: MIT
/* How the agent starts, stops and fails. */
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "agent.h"

#define COLLECT_INTERVAL_NS (20 * NSEC_PER_MSEC)
#define POLL_NS (100 * NSEC_PER_USEC)

struct agent agent = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* From OnLoad() until the runtime or the process ends, even after a failure. */
static atomic_bool started;
static pthread_t collector;
static bool has_collector;
static __thread pid_t own_thread;

void agent_report(const char *format, ...)
{
	struct agent_request request = { .kind = REQUEST_PROBLEM };
	int connection = call_open();
	va_list arguments;

	if (connection < 0)
		return;
	va_start(arguments, format);
	vsnprintf(request.text, sizeof(request.text), format, arguments);
	va_end(arguments);
	call_exchange(connection, &request, NULL, 0);
	close(connection);
}

void agent_fail(const char *what, int error)
{
	if (atomic_exchange(&agent.recording, false))
		agent_report("the agent cannot %s (%s), so the rest of the run is not recorded",
			     what, strerror(error));
}

u32 agent_remember(struct map *map, u64 key1, u64 key2, u32 index)
{
	if (map_set(map, key1, key2, index))
		agent_fail("list the callers", ENOMEM);
	return index;
}

pid_t agent_thread(void)
{
	return own_thread = own_thread ?: (pid_t)syscall(SYS_gettid);
}

int agent_start_thread(pthread_t *thread, void *(*run)(void *data), void *data)
{
	sigset_t all, old;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	error = pthread_create(thread, NULL, run, data);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (!error)
		pthread_setname_np(*thread, "sqtrace agent");
	return error;
}

bool agent_wait_until(u64 deadline)
{
	nanosleep(&(struct timespec){ .tv_nsec = POLL_NS }, NULL);
	return agent_now() < deadline;
}

/* Keeps the log up to date, so that little is lost if the process is killed. */
static void *collect(void *unused __maybe_unused)
{
	while (started) {
		nanosleep(&(struct timespec){ .tv_nsec = COLLECT_INTERVAL_NS }, NULL);
		launch_collect(false);
		log_flush();
	}
	return NULL;
}

/* After this, no thread of the agent calls the runtime, which may be about to go. */
static void stop(void)
{
	if (!atomic_exchange(&started, false))
		return;
	if (has_collector)
		pthread_join(collector, NULL);
	has_collector = false;
	trace_finish(NULL);
	samples_stop();
	launch_collect(true);
	pthread_mutex_lock(&agent.lock);
	log_add(LOG_END, &(struct log_end){ agent_now() }, sizeof(struct log_end), NULL, 0);
	pthread_mutex_unlock(&agent.lock);
	log_flush();
	agent.recording = false;
}

void agent_stop_at_exit(void)
{
	atexit(stop);
}

/* A child has none of the threads and queues, and must not touch the parent's log. */
static void stop_in_child(void)
{
	agent.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	agent.recording = false;
	started = false;
	has_collector = false;
	own_thread = 0;
	trace_forget_in_child();
}

static struct gpu *add_gpu(u64 handle)
{
	struct gpu *gpu = calloc(1, sizeof(*gpu));
	struct log_gpu fields = { .xccs = 1 };
	int error = gpu ? 0 : ENOMEM;

	if (!error && !has_collector) {
		error = agent_start_thread(&collector, collect, NULL);
		has_collector = !error;
		agent_stop_at_exit();
	}
	if (error) {
		agent_fail("start its thread", error);
		free(gpu);
		return NULL;
	}
	rocr.agent_info(handle, HSA_AGENT_NAME, fields.target);
	rocr.agent_info(handle, HSA_AGENT_PCI_DOMAIN, &fields.pci_domain);
	rocr.agent_info(handle, HSA_AGENT_PCI_LOCATION, &fields.pci_location);
	rocr.agent_info(handle, HSA_AGENT_ENGINES, &fields.engines);
	rocr.agent_info(handle, HSA_AGENT_XCCS, &fields.xccs);
	*gpu = (struct gpu){ .next = agent.gpus,
			     .index = log_add(LOG_GPU, &fields, sizeof(fields), NULL, 0),
			     .agent = handle };
	return agent.gpus = gpu;
}

struct gpu *agent_use_gpu(u64 handle)
{
	struct gpu *gpu, *added = NULL;
	u32 device;

	if (!agent.recording || rocr.agent_info(handle, HSA_AGENT_DEVICE, &device) ||
	    device != HSA_DEVICE_GPU)
		return NULL;
	pthread_mutex_lock(&agent.lock);
	for (gpu = agent.gpus; gpu && gpu->agent != handle;)
		gpu = gpu->next;
	if (!gpu)
		gpu = added = add_gpu(handle);
	pthread_mutex_unlock(&agent.lock);
	if (added && agent.settings.sample_interval_us)
		samples_start(added);
	return gpu;
}

static bool greet_recorder(void)
{
	struct agent_request hello = { .kind = REQUEST_HELLO };
	int connection = call_open();
	bool answered;

	if (connection < 0)
		return false;
	snprintf(hello.text, sizeof(hello.text), "%s", program_invocation_short_name);
	answered = call_exchange(connection, &hello, &agent.settings, sizeof(agent.settings));
	close(connection);
	return answered;
}

/* The program may change its environment, or fork, before it starts the runtime. */
__attribute__((constructor)) static void prepare(void)
{
	agent.settings.process = NO_INDEX;
	call_find_recorder();
	pthread_atfork(NULL, NULL, stop_in_child);
}

/* From 5.3 on, ROCr takes any loaded library with this symbol for a tool. The highest goes last. */
AGENT_EXPORT const u32 HSA_AMD_TOOL_PRIORITY = 100;

AGENT_EXPORT bool OnLoad(const struct rocr_table *root);
AGENT_EXPORT void OnUnload(void);

/* ROCr calls this as it starts, which it may do again after it has shut down. */
bool OnLoad(const struct rocr_table *root)
{
	static const struct rocr hooks = {
		.queue_create = launch_create_queue,
		.queues_create = launch_create_queues,
		.queue_destroy = launch_destroy_queue,
		.dispatch_time = launch_dispatch_time,
		.executable_freeze = code_freeze,
		.executable_destroy = code_destroy,
	};

	if (started) {
		agent_report(
			"it has started a second copy of the ROCm runtime, which is not recorded");
		return false;
	}
	if (!greet_recorder())
		return false;
	if (!rocr_read(root)) {
		agent_report(
			"its ROCm runtime is of a version that the agent does not know; try --via rocprofv3");
		return false;
	}
	python_reset();
	pthread_mutex_lock(&agent.lock);
	agent.gpus = NULL;
	log_reset();
	code_reset();
	launch_reset();
	stack_reset();
	agent.recording = true;
	ranges_reset();
	pthread_mutex_unlock(&agent.lock);
	started = true;
	rocr_hook(root, &hooks);
	return true;
}

void OnUnload(void)
{
	stop();
}
