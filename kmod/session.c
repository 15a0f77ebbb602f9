// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A session's life, and every way in which a trace can end: DISARM, the deadline, a suspend, the
 * owner's close, and RECOVER after a close that could not verify the stop.
 */
#include <drm/drm_device.h>
#include <linux/device.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/suspend.h>

#include "session.h"

#define DEADLINE_RETRY HZ

static DEFINE_MUTEX(sessions_lock);
static LIST_HEAD(sessions);
static atomic_t quarantined;
static bool suspending;
static struct workqueue_struct *workqueue;

struct handoff {
	struct work_struct work;
	int (*function)(struct sqtrace_session *session);
	struct sqtrace_session *session;
	int result;
};

static void run_handoff(struct work_struct *work)
{
	struct handoff *handoff = container_of(work, struct handoff, work);

	handoff->result = handoff->function(handoff->session);
}

/*
 * A dying process has no address space left and a fatal signal pending, so it cannot reach the
 * registers. A worker can, in the owner's address space. It runs under the caller's locks.
 */
static int call_in_worker(int (*function)(struct sqtrace_session *session),
			  struct sqtrace_session *session)
{
	struct handoff handoff = { .function = function, .session = session };

	INIT_WORK_ONSTACK(&handoff.work, run_handoff);
	queue_work(workqueue, &handoff.work);
	flush_work(&handoff.work);
	destroy_work_on_stack(&handoff.work);
	return handoff.result;
}

static int note_stop(struct sqtrace_trace *trace, enum sqtrace_stop_cause cause, int err)
{
	WRITE_ONCE(trace->last_cause, cause);
	WRITE_ONCE(trace->last_error, err == -ERESTARTSYS ? EINTR : -err);
	if (!err && !trace->stopped_by)
		WRITE_ONCE(trace->stopped_by, cause);
	return err;
}

/* Stops the hardware. The session stays armed, since its owner may still submit the job. */
static void deadline_passed(struct work_struct *work)
{
	struct sqtrace_session *session = container_of(work, struct sqtrace_session,
						       trace.deadline_work.work);
	struct sqtrace_trace *trace = &session->trace;

	mutex_lock(&session->lock);
	/* While we waited for the lock, the owner may have closed, disarmed or armed again. */
	if (session->stage == SESSION_ATTACHED && trace->units &&
	    time_after_eq(jiffies, trace->deadline) &&
	    note_stop(trace, SQTRACE_STOP_DEADLINE, sqtrace_trace_stop(session)))
		queue_delayed_work(workqueue, &trace->deadline_work, DEADLINE_RETRY);
	mutex_unlock(&session->lock);
}

int sqtrace_arm(struct sqtrace_session *session, const struct sqtrace_arm *args)
{
	u32 units = args->flags & (SQTRACE_ARM_SQTT | SQTRACE_ARM_SPM);
	u32 allowed = units | (units & SQTRACE_ARM_SQTT ? SQTRACE_ARM_ALL_VMID : 0);
	u32 needed = units & SQTRACE_ARM_SPM ? SQTRACE_CAP_SPM : SQTRACE_CAP_SQTT;
	unsigned long delay = msecs_to_jiffies(args->deadline_ms);
	struct sqtrace_trace *trace = &session->trace;
	int err;

	if (!units || args->flags & ~allowed || args->reserved || !args->deadline_ms ||
	    args->deadline_ms > SQTRACE_MAX_DEADLINE_MS)
		return -EINVAL;
	if (!(session->gpu.capabilities & needed))
		return -EOPNOTSUPP;
	if (!session->pins.count)
		return -ENOBUFS;
	if (trace->units)
		return -EALREADY;
	if (READ_ONCE(suspending))
		return -EBUSY;
	err = sqtrace_trace_prepare(session, args->flags);
	if (err)
		return err;

	trace->forced = 0;
	WRITE_ONCE(trace->stopped_by, SQTRACE_STOP_NONE);
	note_stop(trace, SQTRACE_STOP_NONE, 0);
	WRITE_ONCE(trace->units, units);
	trace->deadline = jiffies + delay;
	mod_delayed_work(workqueue, &trace->deadline_work, delay);
	return 0;
}

int sqtrace_disarm(struct sqtrace_session *session, struct sqtrace_disarm *args)
{
	struct sqtrace_trace *trace = &session->trace;
	int err;

	if (!trace->units)
		return -EALREADY;
	err = note_stop(trace, SQTRACE_STOP_DISARM, sqtrace_trace_stop(session));
	if (err)
		return err;
	WRITE_ONCE(trace->units, 0);
	cancel_delayed_work(&trace->deadline_work);
	if (sqtrace_gpu_is_gone(&session->gpu))
		return -ENODEV;

	args->cause = trace->stopped_by;
	args->forced = trace->forced;
	args->count = hweight_long(session->gpu.engine_mask);
	memcpy(args->engines, trace->engines, sizeof(args->engines));
	return 0;
}

/* Stops the hardware and allows GFXOFF, as a release requires. A retry skips what has succeeded. */
static int quiesce(struct sqtrace_session *session)
{
	if (session->trace.units) {
		int err = sqtrace_trace_stop(session);

		if (err)
			return err;
		WRITE_ONCE(session->trace.units, 0);
	}
	return sqtrace_gpu_drop_veto(&session->gpu);
}

static void release(struct sqtrace_session *session, enum sqtrace_stage next)
{
	sqtrace_unpin_all(session);
	sqtrace_gpu_put(&session->gpu);
	WRITE_ONCE(session->stage, next);
}

static void enter_quarantine(struct sqtrace_session *session, int err)
{
	dev_err(session->gpu.drm->dev,
		"sqtrace: cannot %s (%pe); in quarantine with %llu bytes pinned until \"sqtrace doctor --recover\"\n",
		session->trace.units ? "verify that tracing has stopped" : "drop the GFXOFF veto",
		ERR_PTR(err), session->pins.bytes);
	__module_get(THIS_MODULE);
	atomic_inc(&quarantined);
	sqtrace_gpu_quarantine(&session->gpu);
	WRITE_ONCE(session->stage, SESSION_QUARANTINED);
}

/*
 * Drops the address space even in quarantine: it holds all of the owner's memory and mapped files.
 */
static void detach(struct sqtrace_session *session, enum sqtrace_stage next)
{
	int err = call_in_worker(quiesce, session);

	if (err)
		enter_quarantine(session, err);
	else
		release(session, next);
	mmput(session->gpu.mm);
	WRITE_ONCE(session->gpu.mm, NULL);
}

int sqtrace_attach(struct sqtrace_session *session, struct sqtrace_attach *args)
{
	int err;

	if (session->stage != SESSION_NEW)
		return -EALREADY;
	mmget(current->mm);
	WRITE_ONCE(session->gpu.mm, current->mm);
	err = sqtrace_gpu_get(&session->gpu, args);
	if (err) {
		detach(session, SESSION_NEW);
		return err;
	}
	args->capabilities = session->gpu.capabilities;
	WRITE_ONCE(session->owner, get_pid(task_tgid(current)));
	/* Pairs with the owner check, which takes no lock. */
	smp_store_release(&session->stage, SESSION_ATTACHED);
	return 0;
}

void sqtrace_session_close(struct sqtrace_session *session)
{
	mutex_lock(&session->lock);
	if (session->stage == SESSION_ATTACHED) {
		sqtrace_sampler_fini(&session->sampler);
		detach(session, SESSION_CLOSED);
	}
	mutex_unlock(&session->lock);
	cancel_delayed_work_sync(&session->trace.deadline_work);
}

struct sqtrace_session *sqtrace_session_create(void)
{
	struct sqtrace_session *session = kzalloc(sizeof(*session), GFP_KERNEL);

	if (!session)
		return NULL;
	mutex_init(&session->lock);
	INIT_DELAYED_WORK(&session->trace.deadline_work, deadline_passed);
	sqtrace_sampler_init(&session->sampler);
	mutex_lock(&sessions_lock);
	list_add(&session->link, &sessions);
	mutex_unlock(&sessions_lock);
	return session;
}

static void free_if_unused(struct sqtrace_session *session)
{
	lockdep_assert_held(&sessions_lock);
	if (!session->file_released || session->stage == SESSION_QUARANTINED)
		return;
	list_del(&session->link);
	put_pid(session->owner);
	kfree(session);
}

void sqtrace_session_put(struct sqtrace_session *session)
{
	mutex_lock(&sessions_lock);
	session->file_released = true;
	free_if_unused(session);
	mutex_unlock(&sessions_lock);
}

/* Runs in the caller's address space, since the owner's is long gone. */
static int recover_session(struct sqtrace_session *session)
{
	int err;

	mutex_lock(&session->lock);
	err = quiesce(session);
	if (!err) {
		dev_info(session->gpu.drm->dev, "sqtrace: out of quarantine\n");
		release(session, SESSION_CLOSED);
		atomic_dec(&quarantined);
		module_put(THIS_MODULE);
	}
	mutex_unlock(&session->lock);
	return err;
}

int sqtrace_recover(struct sqtrace_recover *args)
{
	struct sqtrace_session *session, *next;
	int result = 0;

	if (args->flags)
		return -EINVAL;
	args->released = 0;
	args->remaining = 0;
	mutex_lock(&sessions_lock);
	list_for_each_entry_safe(session, next, &sessions, link) {
		int err;

		if (READ_ONCE(session->stage) != SESSION_QUARANTINED)
			continue;
		err = recover_session(session);
		if (err) {
			args->remaining++;
			result = err;
		} else {
			args->released++;
			free_if_unused(session);
		}
	}
	mutex_unlock(&sessions_lock);
	return result;
}

static enum sqtrace_state state_of(const struct sqtrace_session *session)
{
	if (READ_ONCE(session->stage) != SESSION_ATTACHED)
		return SQTRACE_STATE_DETACHED;
	if (!READ_ONCE(session->trace.units))
		return SQTRACE_STATE_ATTACHED;
	return READ_ONCE(session->trace.stopped_by) ? SQTRACE_STATE_STOPPED : SQTRACE_STATE_ARMED;
}

void sqtrace_info(struct sqtrace_session *session, struct sqtrace_info *args)
{
	args->abi_version = SQTRACE_ABI_VERSION;
	args->max_deadline_ms = SQTRACE_MAX_DEADLINE_MS;
	args->max_rate = SQTRACE_MAX_RATE;
	args->max_ring_samples = SQTRACE_MAX_RING_SAMPLES;
	sqtrace_pins_info(args);
	args->quarantined = atomic_read(&quarantined);
	args->state = state_of(session);
	args->stop_cause = READ_ONCE(session->trace.last_cause);
	args->stop_error = READ_ONCE(session->trace.last_error);
}

static int stop_for_suspend(struct sqtrace_session *session)
{
	int err = 0;

	mutex_lock(&session->lock);
	if (session->stage == SESSION_ATTACHED && session->trace.units)
		err = note_stop(&session->trace, SQTRACE_STOP_SUSPEND,
				call_in_worker(sqtrace_trace_stop, session));
	if (err)
		dev_err(session->gpu.drm->dev, "sqtrace: cannot stop tracing (%pe); no suspend\n",
			ERR_PTR(err));
	mutex_unlock(&session->lock);
	return err;
}

/*
 * Stops tracing before a suspend begins: amdgpu evicts the page tables before it stops the engines.
 */
static int power_event(struct notifier_block *block, unsigned long event, void *unused)
{
	struct sqtrace_session *session;
	int err = 0;

	WRITE_ONCE(suspending, event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
				       event == PM_RESTORE_PREPARE);
	if (!suspending)
		return NOTIFY_DONE;

	mutex_lock(&sessions_lock);
	list_for_each_entry(session, &sessions, link)
		err = err ?: stop_for_suspend(session);
	mutex_unlock(&sessions_lock);
	/* A notifier that refuses a suspend gets no PM_POST_* event to clear this. */
	if (err)
		WRITE_ONCE(suspending, false);
	return notifier_from_errno(err);
}

static struct notifier_block power_notifier = { .notifier_call = power_event };

int sqtrace_sessions_init(void)
{
	int err;

	/* Freezable, so that no deadline touches a GPU that is asleep. */
	workqueue = alloc_workqueue("sqtrace", WQ_UNBOUND | WQ_FREEZABLE, 0);
	if (!workqueue)
		return -ENOMEM;
	err = register_pm_notifier(&power_notifier);
	if (err)
		destroy_workqueue(workqueue);
	return err;
}

void sqtrace_sessions_exit(void)
{
	unregister_pm_notifier(&power_notifier);
	destroy_workqueue(workqueue);
}
