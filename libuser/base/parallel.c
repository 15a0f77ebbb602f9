// SPDX-License-Identifier: MIT
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#include "base/parallel.h"
#include "base/vec.h"

struct held_message {
	u32 task;
	u32 order;
	enum diag_level level;
	char *text;
};

struct job {
	parallel_task *task;
	void *context;
	u32 tasks;
	atomic_uint next;
	atomic_bool failed;
	pthread_mutex_t lock; /* for @messages */
	VEC(struct held_message) messages;
	bool message_lost;
};

struct worker {
	struct job *job;
	pthread_t thread;
	u32 number;
	u32 task; /* the one that it runs, or that failed */
	int result;
	struct diag diag;
};

u32 parallel_workers(u32 wanted, u32 tasks)
{
	cpu_set_t usable;

	if (!wanted && tasks > 1 && !sched_getaffinity(0, sizeof(usable), &usable))
		wanted = (u32)CPU_COUNT(&usable);
	return min(wanted, tasks) ?: 1;
}

static void hold_message(void *context, enum diag_level level, const char *text)
{
	const struct worker *worker = context;
	struct job *job = worker->job;
	char *copy = strdup(text);

	pthread_mutex_lock(&job->lock);
	if (!copy ||
	    vec_add(&job->messages,
		    (struct held_message){ worker->task, job->messages.count, level, copy })) {
		job->message_lost = true;
		free(copy);
	}
	pthread_mutex_unlock(&job->lock);
}

static int compare_messages(const void *left, const void *right)
{
	const struct held_message *a = left, *b = right;

	return cmp_int(a->task, b->task) ?: cmp_int(a->order, b->order);
}

static void *work(void *context)
{
	struct worker *worker = context;
	struct job *job = worker->job;

	while (!atomic_load(&job->failed)) {
		worker->task = atomic_fetch_add(&job->next, 1);
		if (worker->task >= job->tasks)
			break;
		worker->result = job->task(job->context, worker->number, worker->task,
					   &worker->diag);
		if (worker->result)
			atomic_store(&job->failed, true);
	}
	return NULL;
}

static int report(struct job *job, const struct worker *workers, u32 count, struct diag *diag)
{
	const struct worker *failed = NULL;

	for (const struct worker *worker = workers; worker < workers + count; worker++) {
		if (worker->result && (!failed || worker->task < failed->task))
			failed = worker;
	}
	vec_sort(&job->messages, compare_messages);
	vec_for_each(message, &job->messages) {
		if (!failed || message->task <= failed->task)
			diag_notify(diag, message->level, "%s", message->text);
		free(message->text);
	}
	vec_free(&job->messages);
	if (failed) {
		diag_set(diag, "%s", failed->diag.error);
		return failed->result;
	}
	return job->message_lost ? diag_no_memory(diag) : 0;
}

int parallel_run(u32 workers, u32 tasks, parallel_task *task, void *context, struct diag *diag)
{
	struct job job = { .task = task, .context = context, .tasks = tasks };
	struct worker *all;
	u32 started = 1;
	int err = 0;

	if (workers <= 1) {
		for (u32 i = 0; !err && i < tasks; i++)
			err = task(context, 0, i, diag);
		return err;
	}

	all = calloc(workers, sizeof(*all));
	if (!all)
		return diag_no_memory(diag);
	pthread_mutex_init(&job.lock, NULL);
	for (u32 i = 0; i < workers; i++) {
		all[i].job = &job;
		all[i].number = i;
		all[i].diag.listener = hold_message;
		all[i].diag.context = &all[i];
	}
	/* A thread that cannot start only leaves its share to the others. */
	while (started < workers &&
	       !pthread_create(&all[started].thread, NULL, work, &all[started]))
		started++;
	work(&all[0]);
	for (u32 i = 1; i < started; i++)
		pthread_join(all[i].thread, NULL);

	err = report(&job, all, started, diag);
	pthread_mutex_destroy(&job.lock);
	free(all);
	return err;
}
