// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A session's life, and every way in which a trace can end: DISARM, a failed job, the deadline, a
 * suspend, the owner's close, and RECOVER after a close that could not verify the stop.
 */
#include <drm/drm_device.h>
#include <linux/device.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/suspend.h>

#include "session.h"

#define DEADLINE_RETRY HZ
#define WATCH_PERIOD (HZ / 100)

static DEFINE_MUTEX(sessions_lock);
static LIST_HEAD(sessions);
static atomic_t quarantined;
static bool suspending;
static DECLARE_WAIT_QUEUE_HEAD(resumed);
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

/*
 * Stops the hardware if that is due. The session stays armed, since its owner may still submit a
 * job. Returns the jiffies until the next look, or 0 if none is needed.
 */
static unsigned long stop_if_due(struct sqtrace_session *session)
{
	struct sqtrace_trace *trace = &session->trace;

	if (READ_ONCE(suspending))
		return WATCH_PERIOD;
	if (time_after_eq(jiffies, trace->deadline)) {
		int err = note_stop(trace, SQTRACE_STOP_DEADLINE, sqtrace_trace_stop(session));

		return err ? DEADLINE_RETRY : 0;
	}
	/*
	 * A ring reset ends the job and leaves the units on, with a VMID that amdgpu may now lend
	 * to another process. The job comes after ARM, so its fence must be looked for. If this
	 * stop fails, the next one reports it.
	 */
	if (sqtrace_pins_job_failed(&session->pins, trace->watched_from)) {
		trace->watched_from = ktime_get();
		sqtrace_trace_stop(session);
	}
	return WATCH_PERIOD;
}

static void watch_trace(struct work_struct *work)
{
	struct sqtrace_session *session = container_of(work, struct sqtrace_session,
						       trace.watch_work.work);
	unsigned long delay = 0;

	mutex_lock(&session->lock);
	/* While we waited for the lock, the owner may have closed or disarmed. */
	if (session->stage == SESSION_ATTACHED && session->trace.units)
		delay = stop_if_due(session);
	if (delay)
		queue_delayed_work(workqueue, &session->trace.watch_work, delay);
	mutex_unlock(&session->lock);
}

int sqtrace_arm(struct sqtrace_session *session, const struct sqtrace_arm *args)
{
	u32 units = args->flags & (SQTRACE_ARM_SQTT | SQTRACE_ARM_SPM);
	u32 allowed = units | (units & SQTRACE_ARM_SQTT ? SQTRACE_ARM_ALL_VMID : 0);
	u32 needed = units & SQTRACE_ARM_SPM ? SQTRACE_CAP_SPM : SQTRACE_CAP_SQTT;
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
	err = sqtrace_trace_prepare(session, args->flags);
	if (err)
		return err;

	trace->forced = 0;
	WRITE_ONCE(trace->stopped_by, SQTRACE_STOP_NONE);
	note_stop(trace, SQTRACE_STOP_NONE, 0);
	WRITE_ONCE(trace->units, units);
	trace->deadline = jiffies + msecs_to_jiffies(args->deadline_ms);
	trace->watched_from = ktime_get();
	mod_delayed_work(workqueue, &trace->watch_work, WATCH_PERIOD);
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
	cancel_delayed_work(&trace->watch_work);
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
	WRITE_ONCE(session->owner, get_pid(task_tgid(current)));
	/* Pairs with the owner check, which takes no lock. */
	smp_store_release(&session->stage, SESSION_ATTACHED);
	return 0;
}

/*
 * Takes the session's lock, but not while the machine suspends: using the GPU would veto GFXOFF
 * again. @state is TASK_INTERRUPTIBLE or TASK_UNINTERRUPTIBLE, and only the first can fail.
 */
int sqtrace_session_lock(struct sqtrace_session *session, unsigned int state)
{
	unsigned int freezable = state | TASK_FREEZABLE;

	for (;;) {
		if (wait_event_state(resumed, !READ_ONCE(suspending), freezable))
			return -ERESTARTSYS;
		if (state == TASK_UNINTERRUPTIBLE)
			mutex_lock(&session->lock);
		else if (mutex_lock_interruptible(&session->lock))
			return -ERESTARTSYS;
		if (!READ_ONCE(suspending))
			return 0;
		mutex_unlock(&session->lock);
	}
}

void sqtrace_session_close(struct sqtrace_session *session)
{
	if (READ_ONCE(session->stage) != SESSION_ATTACHED)
		return;
	sqtrace_session_lock(session, TASK_UNINTERRUPTIBLE);
	if (session->stage == SESSION_ATTACHED) {
		sqtrace_sampler_fini(session);
		detach(session, SESSION_CLOSED);
	}
	mutex_unlock(&session->lock);
	cancel_delayed_work_sync(&session->trace.watch_work);
}

struct sqtrace_session *sqtrace_session_create(void)
{
	struct sqtrace_session *session = kzalloc(sizeof(*session), GFP_KERNEL);

	if (!session)
		return NULL;
	mutex_init(&session->lock);
	mutex_init(&session->gpu.io_lock);
	INIT_DELAYED_WORK(&session->trace.watch_work, watch_trace);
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

/*
 * The trace must stop first, since amdgpu evicts the page tables before it stops the engines. And
 * an APU sleeps only if GFXOFF is allowed: in s2idle amdgpu leaves the graphics core to that.
 */
static int suspend_gpu(struct sqtrace_session *session)
{
	if (session->trace.units) {
		int err = sqtrace_trace_stop(session);

		if (note_stop(&session->trace, SQTRACE_STOP_SUSPEND, err))
			return err;
	}
	if (session->sampler.thread)
		kthread_park(session->sampler.thread);
	sqtrace_pstate_suspend(&session->gpu);
	return sqtrace_gpu_drop_veto(&session->gpu);
}

/* If the veto cannot be taken now, the next batch takes it. */
static int resume_gpu(struct sqtrace_session *session)
{
	struct sqtrace_wave_sampler *sampler = &session->sampler;

	if (sqtrace_pstate_resume(&session->gpu))
		WRITE_ONCE(sampler->failed, true);
	sqtrace_gpu_take_veto(&session->gpu);
	if (sampler->thread)
		kthread_unpark(sampler->thread);
	return 0;
}

/* Nobody is left to stop a quarantined GPU, so it forbids a suspend. */
static int change_power(struct sqtrace_session *session, bool suspend)
{
	int err = 0;

	mutex_lock(&session->lock);
	if (session->stage == SESSION_ATTACHED)
		err = call_in_worker(suspend ? suspend_gpu : resume_gpu, session);
	else if (suspend && session->stage == SESSION_QUARANTINED &&
		 !sqtrace_gpu_is_gone(&session->gpu))
		err = -EBUSY;
	if (err)
		dev_err(session->gpu.drm->dev, "sqtrace: %s (%pe); no suspend\n",
			session->gpu.quarantined ? "in quarantine" : "cannot let go of the GPU",
			ERR_PTR(err));
	mutex_unlock(&session->lock);
	return err;
}

static int power_event(struct notifier_block *block, unsigned long event, void *unused)
{
	bool suspend = event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
		       event == PM_RESTORE_PREPARE;
	struct sqtrace_session *session;
	int err = 0;

	mutex_lock(&sessions_lock);
	if (suspend) {
		WRITE_ONCE(suspending, true);
		list_for_each_entry(session, &sessions, link)
			err = err ?: change_power(session, true);
	}
	/* A notifier that refuses a suspend gets no PM_POST_* event. */
	if (!suspend || err) {
		list_for_each_entry(session, &sessions, link)
			change_power(session, false);
		WRITE_ONCE(suspending, false);
		wake_up_all(&resumed);
	}
	mutex_unlock(&sessions_lock);
	return notifier_from_errno(err);
}

static struct notifier_block power_notifier = { .notifier_call = power_event };

int sqtrace_sessions_init(void)
{
	int err;

	/* Freezable, so that no work runs while the machine sleeps. */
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
