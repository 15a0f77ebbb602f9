// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What processes pretend to run: tapes for the trace units, and waves for amdgpu_wave. */
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "sim.h"

/* The VMIDs that KFD hands out. */
#define FIRST_COMPUTE_VMID 8
#define MAX_STREAM_BYTES SZ_256M
#define MAX_PCS SZ_1M
/*
 * Multiples of an irrational number spread evenly over [0, 1), so even a few hundred samples show
 * shares and weights closely. These are the fractions of the golden ratio and of the root of 2.
 */
#define PROCESS_STRIDE 0x9e3779b9u
#define PC_STRIDE 0x6a09e667u

static void tape_free(struct sim_queued_tape *tape)
{
	for (int engine = 0; engine < SIM_MAX_ENGINES; engine++)
		kvfree(tape->streams[engine].data);
	kvfree(tape->idle.data);
	kfree(tape);
}

static void tape_remove(struct sim_queued_tape *tape)
{
	tape->client->gpu->state.tapes--;
	list_del(&tape->node);
	tape_free(tape);
}

static int tape_read(struct sim_queued_tape *tape, const struct sim_tape *args)
{
	const struct sim_chip *chip = tape->client->gpu->chip;

	for (int engine = 0; engine < SIM_MAX_ENGINES; engine++) {
		u32 size = args->size[engine];
		void *data;

		if (!size)
			continue;
		if (size > MAX_STREAM_BYTES || !(chip->engines & BIT(engine)))
			return -EINVAL;
		data = vmemdup_user(u64_to_user_ptr(args->data[engine]), size);
		if (IS_ERR(data))
			return PTR_ERR(data);
		tape->streams[engine] = (struct sim_stream){ data, size };
	}
	for (int engine = 0; engine < SIM_MAX_ENGINES; engine++)
		if (sim_tokens_fit(chip->generation->sqtt, &tape->streams[engine]))
			return sim_tokens_without_waves(&tape->streams[engine], &tape->idle);
	return 0;
}

int sim_ioctl_tape(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct sim_queued_tape *tape = kzalloc(sizeof(*tape), GFP_KERNEL);
	struct sim_gpu *gpu = to_sim_gpu(drm);
	const struct sim_tape *args = data;
	int err;

	if (!tape)
		return -ENOMEM;
	tape->client = file->driver_priv;
	tape->any_process = args->flags & SIM_TAPE_ANY_PROCESS;
	err = tape_read(tape, args);
	if (err) {
		tape_free(tape);
		return err;
	}
	mutex_lock(&gpu->lock);
	list_add_tail(&tape->node, &gpu->tapes);
	gpu->state.tapes++;
	mutex_unlock(&gpu->lock);
	return 0;
}

/* The oldest tape that this tracer can see. It stays queued until its window ends. */
struct sim_queued_tape *sim_tape_play(struct sim_gpu *gpu, u32 pasid, bool all_vmids)
{
	struct sim_queued_tape *tape;

	list_for_each_entry(tape, &gpu->tapes, node) {
		if (all_vmids || tape->any_process || tape->client->pasid == pasid) {
			tape->playing = true;
			return tape;
		}
	}
	return NULL;
}

void sim_tape_eject(struct sim_gpu *gpu)
{
	struct sim_queued_tape *tape, *next;

	list_for_each_entry_safe(tape, next, &gpu->tapes, node)
		if (tape->playing)
			tape_remove(tape);
}

static void stop_waves(struct sim_client *client)
{
	struct sim_gpu *gpu = client->gpu;

	for (int vmid = 0; vmid < SIM_VMIDS; vmid++) {
		if (gpu->vmids[vmid] == client) {
			gpu->vmids[vmid] = NULL;
			gpu->state.workloads--;
		}
	}
	kvfree(client->pcs);
	client->pcs = NULL;
}

static int take_vmid(struct sim_client *client)
{
	struct sim_gpu *gpu = client->gpu;

	for (int vmid = FIRST_COMPUTE_VMID; vmid < SIM_VMIDS; vmid++) {
		if (!gpu->vmids[vmid]) {
			gpu->vmids[vmid] = client;
			gpu->state.workloads++;
			return 0;
		}
	}
	return -EBUSY;
}

static struct sim_pc *read_pcs(const struct sim_waves *args)
{
	struct sim_pc *pcs;
	u64 total = 0;

	if (args->count > MAX_PCS || args->share > 100)
		return ERR_PTR(-EINVAL);
	pcs = vmemdup_user(u64_to_user_ptr(args->pcs), args->count * sizeof(*pcs));
	if (IS_ERR(pcs))
		return pcs;
	for (u32 i = 0; i < args->count; i++) {
		total += pcs[i].weight;
		pcs[i].weight = total;
	}
	if (total && total <= U32_MAX)
		return pcs;
	kvfree(pcs);
	return ERR_PTR(-EINVAL);
}

int sim_ioctl_waves(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct sim_client *client = file->driver_priv;
	const struct sim_waves *args = data;
	struct sim_pc *pcs = args->count ? read_pcs(args) : NULL;
	int err = 0;

	if (IS_ERR(pcs))
		return PTR_ERR(pcs);
	mutex_lock(&client->gpu->lock);
	if (!pcs)
		stop_waves(client);
	else if (!client->pcs)
		err = take_vmid(client);
	if (!err) {
		swap(client->pcs, pcs);
		client->pc_count = args->count;
		client->share = args->share;
	}
	mutex_unlock(&client->gpu->lock);
	kvfree(pcs);
	return err;
}

static u32 spread(u32 turn, u32 stride, u32 range)
{
	return (u64)(turn * stride) * range >> 32;
}

static u64 pick_pc(struct sim_client *client)
{
	u32 low = 0, high = client->pc_count - 1;
	u32 point = spread(++client->samples, PC_STRIDE, client->pcs[high].weight);

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (client->pcs[middle].weight > point)
			high = middle;
		else
			low = middle + 1;
	}
	return client->pcs[low].pc;
}

/* Decides what the next probe of a wave slot finds, if anything. */
bool sim_wave_pick(struct sim_gpu *gpu, u32 *vmid, u64 *pc)
{
	u32 total = 0, point;

	for (int i = 0; i < SIM_VMIDS; i++)
		total += gpu->vmids[i] ? gpu->vmids[i]->share : 0;
	point = spread(gpu->state.wave_reads, PROCESS_STRIDE, max(total, 100u));

	for (int i = 0; i < SIM_VMIDS; i++) {
		struct sim_client *client = gpu->vmids[i];

		if (!client)
			continue;
		if (point < client->share) {
			*vmid = i;
			*pc = pick_pc(client);
			if (sim_fault_take(gpu, SIM_FAULT_LAST_WAVE))
				stop_waves(client);
			return true;
		}
		point -= client->share;
	}
	return false;
}

int sim_ioctl_progress(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct sim_client *client = file->driver_priv;
	struct sim_progress *progress = data;
	struct sim_gpu *gpu = client->gpu;
	struct sim_queued_tape *tape;

	mutex_lock(&gpu->lock);
	*progress = (struct sim_progress){
		.samples = client->samples,
		.engines = gpu->chip->engines,
		.gc_version = gpu->chip->gc_version,
	};
	list_for_each_entry(tape, &gpu->tapes, node)
		progress->tapes_left += tape->client == client;
	mutex_unlock(&gpu->lock);
	return 0;
}

void sim_workload_end(struct sim_client *client)
{
	struct sim_queued_tape *tape, *next;

	stop_waves(client);
	list_for_each_entry_safe(tape, next, &client->gpu->tapes, node)
		if (tape->client == client)
			tape_remove(tape);
}
