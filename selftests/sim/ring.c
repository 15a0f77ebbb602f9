// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Jobs run one after another on each ring, in a work item. Packets have a modelled cost, which the
 * job sleeps off, so a long wait takes little CPU and its timestamps do not depend on the load.
 */
#include <linux/delay.h>
#include <linux/dma-fence.h>
#include <linux/moduleparam.h>

#include "sim.h"

#define SLEEP_EVERY_NS (4 * NSEC_PER_MSEC)
#define SLEEP_SLACK_US 100
#define DEPENDENCY_POLL_MS 50
/* amdgpu's default for every ring, since Linux 6.19. */
#define TIMEOUT_MS 2000

/* In milliseconds, for the graphics ring and for compute rings; 0 is the default. */
static unsigned int lockup_timeout[2];
module_param_array(lockup_timeout, uint, NULL, 0644);

static int wait_while_faulty(struct sim_job *job, enum sim_fault_kind kind)
{
	struct sim_gpu *gpu = job->client->gpu;

	while (gpu->faults[kind].value && !job->error) {
		gpu->state.stalled_jobs++;
		mutex_unlock(&gpu->lock);
		wait_event_idle(gpu->changed,
				!READ_ONCE(gpu->faults[kind].value) || READ_ONCE(job->error));
		mutex_lock(&gpu->lock);
		gpu->state.stalled_jobs--;
	}
	return job->error;
}

/* A point where SIM_FAULT_STALL_JOBS takes hold, if the job is between its start and its stop. */
int sim_job_stall(struct sim_job *job)
{
	struct sim_gpu *gpu = job->client->gpu;

	if ((sim_sqtt_engines_on(gpu) || gpu->hw->spm.on) &&
	    sim_selected_engine(gpu) == SIM_ALL_ENGINES)
		return wait_while_faulty(job, SIM_FAULT_STALL_JOBS);
	return job->error;
}

static int catch_up(struct sim_job *job)
{
	struct sim_gpu *gpu = job->client->gpu;
	s64 ahead_us = div_s64(job->time - ktime_get_ns(), NSEC_PER_USEC);

	job->last_sleep = job->time;
	mutex_unlock(&gpu->lock);
	if (ahead_us > 0)
		usleep_range(ahead_us, ahead_us + SLEEP_SLACK_US);
	else
		cond_resched();
	mutex_lock(&gpu->lock);
	return sim_job_stall(job);
}

/* Returns an error if the job must end. */
int sim_job_spend(struct sim_job *job, u64 ns)
{
	u64 limit = (lockup_timeout[job->ring != SIM_GFX_RING] ?: TIMEOUT_MS) * NSEC_PER_MSEC;

	job->time += ns;
	if (job->time - job->started > limit) {
		sim_violation(job->client->gpu, SIM_VIOLATION_HANG, "a job timed out");
		return -ETIME;
	}
	return job->time - job->last_sleep < SLEEP_EVERY_NS ? 0 : catch_up(job);
}

static int execute(struct sim_job *job)
{
	int err = wait_while_faulty(job, SIM_FAULT_HOLD_JOBS);
	u64 seq = job->fence->seqno;

	job->started = ktime_get_ns();
	job->time = job->started;
	job->last_sleep = job->started;
	for (u32 i = 0; i < job->ib_count && !err; i++)
		err = sim_pm4_run(job, job->ibs[i]);
	err = err ?: catch_up(job);
	if (!err && job->user_fence)
		err = sim_bo_copy(job->user_fence, job->user_fence_offset, &seq, sizeof(seq), true);
	return err;
}

void sim_job_free(struct sim_job *job)
{
	struct dma_fence *fence;
	unsigned long id;

	xa_for_each(&job->dependencies, id, fence)
		dma_fence_put(fence);
	xa_destroy(&job->dependencies);
	dma_fence_put(job->fence);
	sim_bo_list_clear(&job->bos);
	sim_client_put(job->client);
	kfree(job);
}

/* amdgpu may hand on a VMID that is not reserved as soon as its job's fence has signalled. */
static void judge_cut_job(struct sim_job *job)
{
	struct sim_gpu *gpu = job->client->gpu;
	u32 engines = sim_sqtt_engines_on(gpu);

	if (engines && !job->reserved_vmid &&
	    gpu->hw->sqtt[__ffs(engines)].target.pasid == job->client->pasid)
		sim_violation(gpu, SIM_VIOLATION_MEMORY, "a trace runs on in a VMID that is free");
}

static void job_work(struct work_struct *work)
{
	struct sim_job *job = container_of(work, struct sim_job, work);
	struct sim_gpu *gpu = job->client->gpu;
	struct dma_fence *fence;
	unsigned long id;
	int err;

	xa_for_each(&job->dependencies, id, fence)
		while (!dma_fence_is_signaled(fence) && !READ_ONCE(job->error))
			dma_fence_wait_timeout(fence, false, msecs_to_jiffies(DEPENDENCY_POLL_MS));

	mutex_lock(&gpu->lock);
	err = execute(job);
	/* A job that fails by itself has hung its ring. */
	if (err && !job->error)
		sim_reset(gpu, 0);
	if (err)
		judge_cut_job(job);
	list_del(&job->node);
	gpu->state.jobs--;
	sim_vm_reap(job->client);
	if (err)
		dma_fence_set_error(job->fence, job->error);
	dma_fence_signal(job->fence);
	sim_job_free(job);
	wake_up_all(&gpu->changed);
	mutex_unlock(&gpu->lock);
}

/*
 * Kernel queues have no time slice, so on a shared pipe one job holds up the other queue's. Without
 * that, contexts take the two queues in turn.
 */
static u32 queue_of(const struct sim_job *job)
{
	if (job->ring == SIM_GFX_RING || job->client->gpu->flags & SIM_PLUG_SHARED_PIPES)
		return job->ring;
	return job->ring + job->context % 2 * SIM_COMPUTE_RINGS;
}

void sim_job_queue(struct sim_job *job)
{
	struct sim_gpu *gpu = job->client->gpu;

	job->serial = ++gpu->last_job;
	job->reserved_vmid = job->client->reserved_vmid;
	list_add_tail(&job->node, &gpu->jobs);
	gpu->state.jobs++;
	INIT_WORK(&job->work, job_work);
	queue_work(gpu->rings[queue_of(job)], &job->work);
}

void sim_reset(struct sim_gpu *gpu, u32 flags)
{
	struct sim_job *job;

	gpu->state.resets++;
	list_for_each_entry(job, &gpu->jobs, node)
		WRITE_ONCE(job->error, gpu->gone ? -ENODEV : -ECANCELED);
	wake_up_all(&gpu->changed);
	if (!(flags & SIM_RESET_RINGS_ONLY))
		sim_registers_reset(gpu);
}

void sim_rings_drain(struct sim_gpu *gpu)
{
	for (int i = 0; i < SIM_QUEUES; i++)
		flush_workqueue(gpu->rings[i]);
}
