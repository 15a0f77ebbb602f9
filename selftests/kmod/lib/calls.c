// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <unistd.h>

#include "calls.h"

int open_device(void)
{
	int fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);

	must(fd >= 0);
	return fd;
}

struct sqtrace_info get_info(int fd)
{
	struct sqtrace_info info = { .size = sizeof(info) };

	must(!call(fd, SQTRACE_IOC_INFO, &info));
	return info;
}

int do_pin(int fd, int dmabuf_fd, uint32_t flags, uint32_t phase_offset)
{
	struct sqtrace_pin pin = {
		.size = sizeof(pin),
		.flags = flags,
		.dmabuf_fd = dmabuf_fd,
		.phase_offset = phase_offset,
	};

	return call(fd, SQTRACE_IOC_PIN, &pin);
}

int do_arm(int fd, uint32_t flags, uint32_t deadline_ms)
{
	struct sqtrace_arm arm = { .size = sizeof(arm),
				   .flags = flags,
				   .deadline_ms = deadline_ms };

	return call(fd, SQTRACE_IOC_ARM, &arm);
}

int do_disarm(int fd, struct sqtrace_disarm *result)
{
	*result = (struct sqtrace_disarm){ .size = sizeof(*result) };
	return call(fd, SQTRACE_IOC_DISARM, result);
}

int do_snapshot(int fd, struct sqtrace_snapshot *result,
		struct sqtrace_engine_status engines[SQTRACE_MAX_ENGINES])
{
	*result = (struct sqtrace_snapshot){
		.size = sizeof(*result),
		.capacity = SQTRACE_MAX_ENGINES,
		.engines = (uintptr_t)engines,
	};
	return call(fd, SQTRACE_IOC_SNAPSHOT, result);
}

int stop_sampler(int fd)
{
	struct sqtrace_sampler sampler = { .size = sizeof(sampler) };

	return call(fd, SQTRACE_IOC_SAMPLER, &sampler);
}

int read_samples(int fd, struct sqtrace_wave_sample *samples, uint32_t capacity,
		 uint32_t timeout_ms, struct sqtrace_read_samples *result)
{
	*result = (struct sqtrace_read_samples){
		.size = sizeof(*result),
		.capacity = capacity,
		.samples = (uintptr_t)samples,
		.timeout_ms = timeout_ms,
	};
	return call(fd, SQTRACE_IOC_READ_SAMPLES, result);
}

void take_samples(int fd, struct sqtrace_wave_sample *samples, uint32_t count)
{
	struct sqtrace_read_samples result;

	for (uint32_t have = 0; have < count; have += result.count) {
		must(!read_samples(fd, samples + have, count - have, PATIENCE_MS, &result));
		must(result.count);
	}
}

struct sqtrace_sampler_totals get_totals(int fd)
{
	struct sqtrace_read_samples result;
	const struct sqtrace_sampler_totals *totals = &result.totals;

	must(!read_samples(fd, NULL, 0, 0, &result));
	must(totals->probes ==
	     totals->empty + totals->rejected + totals->overlapped + totals->produced);
	return *totals;
}

struct sqtrace_info module_info(void)
{
	int fd = open_device();
	struct sqtrace_info info = get_info(fd);

	close(fd);
	return info;
}

int module_recover(struct sqtrace_recover *result)
{
	int fd = open_device();
	int err;

	*result = (struct sqtrace_recover){ .size = sizeof(*result) };
	err = call(fd, SQTRACE_IOC_RECOVER, result);
	close(fd);
	return err;
}
