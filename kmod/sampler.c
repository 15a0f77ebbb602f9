// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Probes wave slots at random and keeps the waves that it finds in a ring. No wave is halted: a
 * sampler that died between halt and resume would leave the GPU stuck.
 */
#include <drm/drm_drv.h>
#include <linux/bitfield.h>
#include <linux/freezer.h>
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/log2.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "regs.h"

#define DEFAULT_DUTY_PERCENT 10
#define MAX_DUTY_PERCENT 50
#define DEFAULT_RING_SECONDS 2
#define MIN_RING_SAMPLES 16
#define CUS_PER_WGP 2
#define SIMDS 4
#define PC_MASK GENMASK_ULL(47, 0)
/* A slot is read again if its VMID has changed hands, which can happen repeatedly. */
#define MAX_READS_PER_PROBE 4

/*
 * Probes come in batches, to share a mapping. The pause is random, to avoid aliasing with the
 * workload.
 */
#define MIN_PAUSE_NS (2 * NSEC_PER_MSEC)
#define PAUSE_SPREAD_NS (4 * NSEC_PER_MSEC)
/* The most lost time that the thread makes up for after running late. */
#define MAX_BACKLOG_NS (20 * NSEC_PER_MSEC)

/*
 * Two budgets that refill with time and that each probe spends: for the rate, and the duty limit.
 */
struct pace {
	u64 last_ns;
	s64 rate_ns;
	s64 duty_ns;
};

static u32 random_below(struct sqtrace_wave_sampler *sampler, u32 limit)
{
	return reciprocal_scale(prandom_u32_state(&sampler->random), limit);
}

static void pick_slot(struct sqtrace_wave_sampler *sampler, struct sqtrace_wave_sample *sample)
{
	const struct sqtrace_cu *cu = &sampler->cus[random_below(sampler, sampler->cu_count)];

	sample->engine = cu->engine;
	sample->array = cu->array;
	sample->cu = cu->index;
	sample->simd = random_below(sampler, SIMDS);
	sample->slot = random_below(sampler, sampler->config.slots);
}

static bool field_is(u32 word, u32 mask, u32 value)
{
	return !((word ^ value << __ffs(mask)) & mask);
}

/* The registers are read one by one from a running wave, so the record may be torn. */
static bool is_wave_of_slot(const struct sqtrace_wave_layout *layout, u32 hw_id,
			    const struct sqtrace_wave_sample *sample)
{
	return field_is(hw_id, layout->slot, sample->slot) &&
	       field_is(hw_id, layout->simd, sample->simd) &&
	       field_is(hw_id, layout->cu, sample->cu) &&
	       field_is(hw_id, layout->array, sample->array) &&
	       field_is(hw_id, layout->engine, sample->engine);
}

/* Returns the total that the probe counts towards, or NULL if the wave's owner is in doubt. */
static u64 *read_slot(struct sqtrace_io *io, struct sqtrace_wave_sampler *sampler,
		      struct sqtrace_wave_sample *sample)
{
	const struct sqtrace_wave_layout *layout = io->gpu->chip->wave;
	struct sqtrace_sampler_totals *totals = &sampler->totals;
	u32 words[WAVE_WORDS], lut;

	sqtrace_io_read_wave(io, sample, words);
	/* Before the PASID is read, so that its process still had the VMID at this time. */
	sample->timestamp_ns = ktime_get_ns();
	if (words[WAVE_FORMAT] != io->gpu->chip->wave_format ||
	    sqtrace_is_nonsense(words[WAVE_STATUS]))
		return &totals->rejected;
	if (!(words[WAVE_STATUS] & SQ_WAVE_STATUS_VALID))
		return &totals->empty;
	if (!is_wave_of_slot(layout, words[WAVE_HW_ID], sample))
		return &totals->rejected;

	/* A VMID changes hands from job to job, so ask now whose it is. */
	sample->vmid = (words[layout->vmid_word] & layout->vmid) >> __ffs(layout->vmid);
	lut = sqtrace_io_read(io, SQTRACE_UNBANKED, IH_VMID_LUT(sample->vmid));
	if (io->error || sqtrace_is_nonsense(lut))
		return &totals->rejected;

	/* If the PASID has changed, that may have happened after the wave was read. */
	sample->pasid = FIELD_GET(IH_VMID_LUT_PASID, lut);
	if (sample->pasid != sampler->pasids[sample->vmid]) {
		sampler->pasids[sample->vmid] = sample->pasid;
		return NULL;
	}

	sample->pc = ((u64)words[WAVE_PC_HI] << 32 | words[WAVE_PC_LO]) & PC_MASK;
	sample->exec = (u64)words[WAVE_EXEC_HI] << 32 | words[WAVE_EXEC_LO];
	sample->status = words[WAVE_STATUS];
	sample->hw_id = words[WAVE_HW_ID];
	sample->hw_id2 = layout->vmid_word == WAVE_HW_ID2 ? words[WAVE_HW_ID2] : 0;
	return &totals->produced;
}

static void count_probe(struct sqtrace_wave_sampler *sampler, u64 *outcome,
			struct sqtrace_wave_sample *sample)
{
	struct sqtrace_sampler_totals *totals = &sampler->totals;

	spin_lock(&sampler->totals_lock);
	if (outcome == &totals->produced) {
		sample->sequence = totals->produced;
		if (!kfifo_in(&sampler->ring, sample, 1))
			totals->dropped++;
	}
	totals->probes++;
	(*outcome)++;
	spin_unlock(&sampler->totals_lock);
}

/* Returns false if a job is in its start or stop packets, and so nothing was read. */
static bool probe(struct sqtrace_io *io, struct sqtrace_wave_sampler *sampler)
{
	struct sqtrace_wave_sample sample = {};
	u64 *outcome = NULL;

	pick_slot(sampler, &sample);
	sample.phase = sqtrace_gpu_phase(io->gpu);
	if (!sqtrace_phase_is_quiet(sample.phase))
		return false;
	for (int reads = 0; !outcome && reads < MAX_READS_PER_PROBE; reads++)
		outcome = read_slot(io, sampler, &sample);
	if (sqtrace_gpu_phase(io->gpu) != sample.phase)
		outcome = &sampler->totals.overlapped;
	count_probe(sampler, outcome ?: &sampler->totals.rejected, &sample);
	return true;
}

static void refill(struct pace *pace, const struct sqtrace_sampler *config)
{
	s64 period = NSEC_PER_SEC / config->rate;
	u64 now = ktime_get_ns();
	u64 elapsed = now - pace->last_ns;

	pace->last_ns = now;
	pace->rate_ns = min_t(s64, pace->rate_ns + elapsed, period + MAX_BACKLOG_NS);
	pace->duty_ns = min_t(s64, pace->duty_ns + div_u64(elapsed * config->duty_percent, 100),
			      MAX_BACKLOG_NS / 100 * config->duty_percent);
}

static bool is_due(const struct pace *pace, const struct sqtrace_sampler *config)
{
	return pace->rate_ns >= NSEC_PER_SEC / config->rate && pace->duty_ns > 0;
}

static int probe_batch(struct sqtrace_session *session, struct pace *pace)
{
	struct sqtrace_wave_sampler *sampler = &session->sampler;
	struct sqtrace_io io;
	bool responds;

	sqtrace_io_begin(&io, &session->gpu);
	/* In a reset every slot would look empty. */
	responds = sqtrace_io_responds(&io);
	while (!io.error && is_due(pace, &sampler->config)) {
		u64 start = ktime_get_ns();

		if (!responds)
			count_probe(sampler, &sampler->totals.rejected, NULL);
		else if (!probe(&io, sampler))
			break;
		pace->rate_ns -= NSEC_PER_SEC / sampler->config.rate;
		pace->duty_ns -= ktime_get_ns() - start;
		cond_resched();
	}
	return sqtrace_io_end(&io);
}

static int sampler_thread(void *data)
{
	struct sqtrace_session *session = data;
	struct sqtrace_wave_sampler *sampler = &session->sampler;
	struct pace pace = { .last_ns = ktime_get_ns() };

	set_freezable();
	while (!kthread_freezable_should_stop(NULL)) {
		ktime_t pause = MIN_PAUSE_NS + random_below(sampler, PAUSE_SPREAD_NS);

		refill(&pace, &sampler->config);
		if (!sampler->failed && is_due(&pace, &sampler->config)) {
			/* Give up only on -EIO: a shortage of memory is temporary. */
			WRITE_ONCE(sampler->failed, probe_batch(session, &pace) == -EIO);
			wake_up_interruptible(&sampler->wait);
		}
		set_current_state(TASK_INTERRUPTIBLE);
		schedule_hrtimeout(&pause, HRTIMER_MODE_REL);
	}
	return 0;
}

static void stop_thread(struct sqtrace_wave_sampler *sampler)
{
	if (!sampler->thread)
		return;
	kthread_stop(sampler->thread);
	WRITE_ONCE(sampler->thread, NULL);
	wake_up_interruptible(&sampler->wait);
}

static void replace_ring(struct sqtrace_wave_sampler *sampler, struct sqtrace_wave_sample *storage,
			 u32 samples)
{
	mutex_lock(&sampler->lock);
	kvfree(sampler->storage);
	sampler->storage = storage;
	if (storage)
		WARN_ON(kfifo_init(&sampler->ring, storage, samples * sizeof(*storage)));
	sampler->totals = (struct sqtrace_sampler_totals){};
	WRITE_ONCE(sampler->failed, false);
	mutex_unlock(&sampler->lock);
}

/* Returns false if the masks are not valid. */
static bool list_cus(struct sqtrace_wave_sampler *sampler, const struct sqtrace_gpu *gpu,
		     const struct sqtrace_sampler *args)
{
	unsigned int cus_per_index = gpu->chip->wave->has_wgp ? CUS_PER_WGP : 1;
	unsigned int engine, array, cu;

	sampler->cu_count = 0;
	for (engine = 0; engine < SQTRACE_MAX_ENGINES; engine++) {
		for (array = 0; array < SQTRACE_MAX_ARRAYS; array++) {
			unsigned long mask = args->cu_mask[engine][array];

			if (mask >> SQTRACE_CUS_PER_ARRAY ||
			    (mask && !(gpu->engine_mask & BIT(engine))))
				return false;
			for_each_set_bit(cu, &mask, SQTRACE_CUS_PER_ARRAY)
				sampler->cus[sampler->cu_count++] =
					(struct sqtrace_cu){ engine, array, cu / cus_per_index };
		}
	}
	return sampler->cu_count;
}

static void grant(const struct sqtrace_chip *chip, struct sqtrace_sampler *args)
{
	args->rate = min_t(u32, args->rate, SQTRACE_MAX_RATE);
	args->duty_percent = args->duty_percent ?: DEFAULT_DUTY_PERCENT;
	args->slots = args->slots ?: chip->wave_slots;
	args->ring_samples = args->ring_samples ?: args->rate * DEFAULT_RING_SECONDS;
	args->ring_samples = roundup_pow_of_two(
		clamp_t(u32, args->ring_samples, MIN_RING_SAMPLES, SQTRACE_MAX_RING_SAMPLES));
}

int sqtrace_sampler_configure(struct sqtrace_session *session, struct sqtrace_sampler *args)
{
	struct sqtrace_wave_sampler *sampler = &session->sampler;
	const struct sqtrace_gpu *gpu = &session->gpu;
	struct sqtrace_wave_sample *storage;
	struct task_struct *thread;

	if (args->reserved)
		return -EINVAL;
	if (!(gpu->capabilities & SQTRACE_CAP_SAMPLER))
		return -EOPNOTSUPP;
	if (!args->rate) {
		stop_thread(sampler);
		return 0;
	}
	if (sampler->thread)
		return -EBUSY;
	if (args->duty_percent > MAX_DUTY_PERCENT || args->slots > gpu->chip->wave_slots ||
	    !list_cus(sampler, gpu, args))
		return -EINVAL;

	grant(gpu->chip, args);
	storage = kvmalloc_array(args->ring_samples, sizeof(*storage), GFP_KERNEL);
	if (!storage)
		return -ENOMEM;
	thread = kthread_create(sampler_thread, session, "sqtrace-sampler");
	if (IS_ERR(thread)) {
		kvfree(storage);
		return PTR_ERR(thread);
	}
	sampler->config = *args;
	replace_ring(sampler, storage, args->ring_samples);
	WRITE_ONCE(sampler->thread, thread);
	wake_up_process(thread);
	return 0;
}

static bool is_worth_reading(struct sqtrace_wave_sampler *sampler, u32 capacity)
{
	return !READ_ONCE(sampler->thread) || READ_ONCE(sampler->failed) ||
	       kfifo_len(&sampler->ring) >= min(capacity, kfifo_size(&sampler->ring) / 2);
}

static int take_samples(struct sqtrace_session *session, struct sqtrace_read_samples *args)
{
	struct sqtrace_wave_sampler *sampler = &session->sampler;
	u32 wanted, copied;
	int err;

	if (!sampler->storage)
		return -ENODATA;
	/* While there is a ring the session holds the GPU, so gpu.drm is valid. */
	if (kfifo_is_empty(&sampler->ring) && drm_dev_is_unplugged(session->gpu.drm))
		return -ENODEV;
	if (READ_ONCE(sampler->failed) && kfifo_is_empty(&sampler->ring))
		return -EIO;

	spin_lock(&sampler->totals_lock);
	args->totals = sampler->totals;
	wanted = min(args->capacity, kfifo_len(&sampler->ring));
	spin_unlock(&sampler->totals_lock);

	/* What was copied before a fault has left the ring, so it must be reported. */
	err = kfifo_to_user(&sampler->ring, u64_to_user_ptr(args->samples),
			    wanted * sizeof(struct sqtrace_wave_sample), &copied);
	args->count = copied / sizeof(struct sqtrace_wave_sample);
	return args->count ? 0 : err;
}

/*
 * Runs without the session's lock, so that a wait for samples and one for a job never block each
 * other.
 */
int sqtrace_read_samples(struct sqtrace_session *session, struct sqtrace_read_samples *args)
{
	struct sqtrace_wave_sampler *sampler = &session->sampler;
	int err;

	if (wait_event_interruptible_timeout(sampler->wait,
					     is_worth_reading(sampler, args->capacity),
					     msecs_to_jiffies(args->timeout_ms)) < 0)
		return -EINTR;
	mutex_lock(&sampler->lock);
	err = take_samples(session, args);
	mutex_unlock(&sampler->lock);
	return err;
}

void sqtrace_sampler_init(struct sqtrace_wave_sampler *sampler)
{
	mutex_init(&sampler->lock);
	spin_lock_init(&sampler->totals_lock);
	init_waitqueue_head(&sampler->wait);
	prandom_seed_state(&sampler->random, get_random_u64());
}

void sqtrace_sampler_fini(struct sqtrace_wave_sampler *sampler)
{
	stop_thread(sampler);
	replace_ring(sampler, NULL, 0);
}
