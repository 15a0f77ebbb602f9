// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Probes wave slots at random and keeps the waves that it finds in a ring. No wave is halted: a
 * sampler that died between halt and resume would leave the GPU stuck.
 */
#include <drm/drm_drv.h>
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
/* On the one GPU measured, each word of a running wave was unreadable about one time in seven. */
#define MAX_READS_PER_PROBE 8

/*
 * Probes come in batches, to share a mapping. The pause is random, to avoid aliasing with the
 * workload.
 */
#define MIN_PAUSE_NS (2 * NSEC_PER_MSEC)
#define PAUSE_SPREAD_NS (4 * NSEC_PER_MSEC)
/* The most lost time that the thread makes up for after running late. */
#define MAX_BACKLOG_NS (20 * NSEC_PER_MSEC)

/* What one read of a slot gave. Those from SLOT_SILENT on are worth another read. */
enum outcome {
	SLOT_EMPTY,
	SLOT_SAMPLED,
	SLOT_OVERLAPPED,
	SLOT_FAILED,
	SLOT_SILENT, /* not even whether it holds a wave */
	SLOT_UNREADABLE,
	SLOT_OWNER_IN_DOUBT,
};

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

	sample->xcc = cu->xcc;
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

/* How a WGP on an array's second side numbers itself is not known. */
static bool is_id_of_slot(const struct sqtrace_chip *chip, u32 hw_id,
			  const struct sqtrace_wave_sample *sample)
{
	const struct sqtrace_wave_layout *layout = chip->wave;
	bool second_side = chip->wgps_per_side && sample->cu >= chip->wgps_per_side;

	return field_is(hw_id, layout->slot, sample->slot) &&
	       field_is(hw_id, layout->simd, sample->simd) &&
	       (second_side || field_is(hw_id, layout->cu, sample->cu)) &&
	       field_is(hw_id, layout->array, sample->array) &&
	       field_is(hw_id, layout->engine, sample->engine);
}

/*
 * The words are read one by one from a running wave. Each can fail by itself, and they read as 0
 * once the wave has ended; no process has VMID 0. A record that mixes two waves goes unnoticed.
 */
static bool is_sound(const struct sqtrace_chip *chip, const u32 words[WAVE_WORDS],
		     const struct sqtrace_wave_sample *sample)
{
	return words[WAVE_PC_LO] && sample->vmid && !sqtrace_is_nonsense(words[WAVE_PC_LO]) &&
	       !sqtrace_is_nonsense(words[WAVE_PC_HI]) && !sqtrace_is_nonsense(words[WAVE_HW_ID]) &&
	       !sqtrace_is_nonsense(words[chip->wave->vmid_word]) &&
	       is_id_of_slot(chip, words[WAVE_HW_ID], sample);
}

static enum outcome read_slot(struct sqtrace_io *io, struct sqtrace_wave_sampler *sampler,
			      struct sqtrace_wave_sample *sample)
{
	const struct sqtrace_chip *chip = io->gpu->chip;
	const struct sqtrace_wave_layout *layout = chip->wave;
	u32 words[WAVE_WORDS];
	int pasid;

	sqtrace_io_read_wave(io, sample, words);
	/* Before the PASID is read, so that its process still had the VMID at this time. */
	sample->timestamp_ns = ktime_get_ns();
	if (words[WAVE_FORMAT] != chip->wave_format || words[WAVE_STATUS] == U32_MAX)
		return SLOT_FAILED;
	if (words[WAVE_STATUS] == SQTRACE_UNREADABLE)
		return SLOT_SILENT;
	if (!(words[WAVE_STATUS] & SQ_WAVE_STATUS_VALID))
		return SLOT_EMPTY;
	sample->vmid = (words[layout->vmid_word] & layout->vmid) >> __ffs(layout->vmid);
	if (!is_sound(chip, words, sample))
		return SLOT_UNREADABLE;

	/* A VMID changes hands from job to job, so ask now whose it is. */
	pasid = sqtrace_io_read_pasid(io, sample->vmid);
	if (pasid < 0)
		return SLOT_FAILED;
	/* If the PASID has changed, that may have happened after the wave was read. */
	if (pasid != sampler->pasids[sample->vmid]) {
		sampler->pasids[sample->vmid] = pasid;
		return SLOT_OWNER_IN_DOUBT;
	}

	sample->pasid = pasid;
	sample->pc = ((u64)words[WAVE_PC_HI] << 32 | words[WAVE_PC_LO]) & PC_MASK;
	sample->exec = (u64)words[WAVE_EXEC_HI] << 32 | words[WAVE_EXEC_LO];
	sample->status = words[WAVE_STATUS];
	sample->hw_id = words[WAVE_HW_ID];
	sample->hw_id2 = layout->vmid_word == WAVE_HW_ID2 ? words[WAVE_HW_ID2] : 0;
	return SLOT_SAMPLED;
}

static void count_probe(struct sqtrace_wave_sampler *sampler, enum outcome outcome,
			struct sqtrace_wave_sample *sample)
{
	struct sqtrace_sampler_totals *totals = &sampler->totals;

	spin_lock(&sampler->totals_lock);
	totals->probes++;
	if (outcome == SLOT_SAMPLED) {
		sample->sequence = totals->produced++;
		if (!kfifo_in(&sampler->ring, sample, 1))
			totals->dropped++;
	} else if (outcome == SLOT_EMPTY) {
		totals->empty++;
	} else if (outcome == SLOT_OVERLAPPED) {
		totals->overlapped++;
	} else {
		totals->rejected++;
		sampler->unreadable += outcome == SLOT_UNREADABLE;
	}
	spin_unlock(&sampler->totals_lock);
}

/* Returns false if nothing was read: a job is in its start or stop packets, or a reset began. */
static bool probe(struct sqtrace_io *io, struct sqtrace_wave_sampler *sampler)
{
	struct sqtrace_wave_sample sample = {};
	enum outcome outcome = SLOT_SILENT;
	bool found_wave = false;

	pick_slot(sampler, &sample);
	sample.phase = sqtrace_gpu_phase(io->gpu);
	if (!sqtrace_phase_is_quiet(sample.phase) ||
	    sqtrace_context_saw_reset(io->gpu, sampler->context))
		return false;
	for (int reads = 0; outcome >= SLOT_SILENT && reads < MAX_READS_PER_PROBE; reads++) {
		outcome = read_slot(io, sampler, &sample);
		found_wave |= outcome == SLOT_UNREADABLE;
	}
	if (outcome == SLOT_SILENT && found_wave)
		outcome = SLOT_UNREADABLE;
	if (sqtrace_gpu_phase(io->gpu) != sample.phase)
		outcome = SLOT_OVERLAPPED;
	count_probe(sampler, outcome, &sample);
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

	/* Probing may be what hung the GPU, so it does not go on afterwards. */
	if (sqtrace_context_saw_reset(&session->gpu, sampler->context))
		return -EIO;
	sqtrace_io_begin(&io, &session->gpu);
	/* If amdgpu has lost the GPU, every slot looks empty. */
	responds = sqtrace_io_responds(&io);
	while (!io.error && is_due(pace, &sampler->config)) {
		u64 start = ktime_get_ns();

		if (!responds)
			count_probe(sampler, SLOT_FAILED, NULL);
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

	while (!kthread_should_stop()) {
		ktime_t pause = MIN_PAUSE_NS + random_below(sampler, PAUSE_SPREAD_NS);

		refill(&pace, &sampler->config);
		if (!sampler->failed && is_due(&pace, &sampler->config)) {
			/* Give up only on -EIO: a shortage of memory is temporary. */
			WRITE_ONCE(sampler->failed, probe_batch(session, &pace) == -EIO);
			wake_up_interruptible(&sampler->wait);
		}
		set_current_state(TASK_INTERRUPTIBLE);
		schedule_hrtimeout(&pause, HRTIMER_MODE_REL);
		kthread_parkme();
	}
	return 0;
}

static void stop_thread(struct sqtrace_session *session)
{
	struct sqtrace_wave_sampler *sampler = &session->sampler;

	if (!sampler->thread)
		return;
	kthread_stop(sampler->thread);
	sqtrace_context_free(&session->gpu, sampler->context);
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
	sampler->unreadable = 0;
	WRITE_ONCE(sampler->failed, false);
	mutex_unlock(&sampler->lock);
}

static void add_cus(struct sqtrace_wave_sampler *sampler, const struct sqtrace_gpu *gpu,
		    struct sqtrace_cu place, unsigned long mask)
{
	unsigned int cu;

	if (gpu->xcc_count)
		mask &= place.array ? 0 : gpu->xcc_cus[place.xcc][place.engine];
	for_each_set_bit(cu, &mask, SQTRACE_CUS_PER_ARRAY) {
		place.index = gpu->chip->wgps_per_side ? cu / CUS_PER_WGP : cu;
		sampler->cus[sampler->cu_count++] = place;
	}
}

/* Returns false if the masks are not valid. */
static bool list_cus(struct sqtrace_wave_sampler *sampler, const struct sqtrace_gpu *gpu,
		     const struct sqtrace_sampler *args)
{
	sampler->cu_count = 0;
	for (u8 engine = 0; engine < SQTRACE_MAX_ENGINES; engine++) {
		for (u8 array = 0; array < SQTRACE_MAX_ARRAYS; array++) {
			u32 mask = args->cu_mask[engine][array];

			if (mask >> SQTRACE_CUS_PER_ARRAY ||
			    (mask && !(gpu->engine_mask & BIT(engine))))
				return false;
			for (u8 xcc = 0; xcc < (gpu->xcc_count ?: 1); xcc++)
				add_cus(sampler, gpu, (struct sqtrace_cu){ xcc, engine, array },
					mask);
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
	int context;

	if (args->reserved)
		return -EINVAL;
	if (!(gpu->capabilities & SQTRACE_CAP_SAMPLER))
		return -EOPNOTSUPP;
	if (!args->rate) {
		stop_thread(session);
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
	context = sqtrace_context_create(gpu);
	if (context < 0) {
		kvfree(storage);
		return context;
	}
	thread = kthread_create(sampler_thread, session, "sqtrace-sampler");
	if (IS_ERR(thread)) {
		sqtrace_context_free(gpu, context);
		kvfree(storage);
		return PTR_ERR(thread);
	}
	sampler->context = context;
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
	args->unreadable = sampler->unreadable;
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

void sqtrace_sampler_fini(struct sqtrace_session *session)
{
	stop_thread(session);
	replace_ring(&session->sampler, NULL, 0);
}
