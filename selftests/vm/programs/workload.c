// SPDX-License-Identifier: MIT
/* Stands in for a ROCm program: it loads code objects, and has the simulated GPU play their work. */
#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "vm/programs/device.h"
#include "vm/programs/runtime.h"
#include "vm/programs/tape.h"

#define POLL_MS 10
#define WAIT_LIMIT_MS 120000

static const char usage[] =
	"usage: workload [OPTION...] TAPE_FOLDER...\n"
	"Loads, plays and unloads each folder in turn. Each ends when its traces have been played,\n"
	"or else when every condition that is given holds.\n"
	"  --samples N     condition: its waves have been sampled N times\n"
	"  --until FILE    condition: the file exists; it is removed if another folder follows\n"
	"  --played        condition: its traces have been played\n"
	"  --watched       before and after those, wait until a recorder reads its code list\n"
	"  --share N       percent of the wave slots that it fills; 75 by default\n"
	"  --gpu SLOT      0 by default\n"
	"  --memory        list the code as memory://, not file://\n"
	"  --ballast MIB   hold this much memory, which makes its exit slow\n"
	"  --any-process   the traces count as the tracer's own work";

struct settings {
	u32 samples, share, slot, ballast_mib, tape_flags;
	const char *until;
	bool played, watched, from_memory;
};

static u64 now_ms(void)
{
	return clock_ns(CLOCK_MONOTONIC) / NSEC_PER_MSEC;
}

static struct sim_progress poll_progress(int gpu)
{
	struct sim_progress progress;

	usleep(POLL_MS * 1000);
	if (ioctl(gpu, SIM_DRM_PROGRESS, &progress))
		err(1, "asking the GPU");
	return progress;
}

/* The second read shows that the recorder is done with the first, and began after this call. */
static void wait_for_recorder(const struct settings *settings)
{
	u64 start = now_ms();

	if (!settings->watched || !runtime_has_code())
		return;
	runtime_was_read();
	for (u32 reads = 0; reads < 2; reads += runtime_was_read()) {
		if (now_ms() - start > WAIT_LIMIT_MS)
			errx(1, "gave up, since no recorder reads the code list");
		usleep(POLL_MS * 1000);
	}
}

static void wait_for_end(int gpu, const struct settings *settings)
{
	u32 samples_before = poll_progress(gpu).samples;
	struct sim_progress progress;
	u64 start = now_ms();

	do {
		progress = poll_progress(gpu);
		if (now_ms() - start > WAIT_LIMIT_MS)
			errx(1, "gave up, with %u tapes unplayed and %u samples taken",
			     progress.tapes_left, progress.samples - samples_before);
	} while (progress.samples - samples_before < settings->samples ||
		 (settings->played && progress.tapes_left) ||
		 (settings->until && access(settings->until, F_OK)));
}

/* In small pages, which take the kernel longest to free. */
static void take_ballast(size_t size)
{
	void *ballast = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			     0);

	if (ballast == MAP_FAILED)
		err(1, "taking ballast");
	madvise(ballast, size, MADV_NOHUGEPAGE);
	if (madvise(ballast, size, MADV_POPULATE_WRITE))
		err(1, "filling the ballast");
}

static void parse_options(int argc, char **argv, struct settings *settings)
{
	static const struct option options[] = {
		{ "samples", required_argument, NULL, 'n' },
		{ "until", required_argument, NULL, 'u' },
		{ "played", no_argument, NULL, 'p' },
		{ "watched", no_argument, NULL, 'w' },
		{ "share", required_argument, NULL, 's' },
		{ "gpu", required_argument, NULL, 'g' },
		{ "memory", no_argument, NULL, 'm' },
		{ "ballast", required_argument, NULL, 'b' },
		{ "any-process", no_argument, NULL, 'a' },
		{},
	};
	int option;

	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1) {
		switch (option) {
		case 'n':
			settings->samples = number_argument(optarg);
			break;
		case 'u':
			settings->until = optarg;
			break;
		case 'p':
			settings->played = true;
			break;
		case 'w':
			settings->watched = true;
			break;
		case 's':
			settings->share = number_argument(optarg);
			break;
		case 'g':
			settings->slot = number_argument(optarg);
			break;
		case 'm':
			settings->from_memory = true;
			break;
		case 'b':
			settings->ballast_mib = number_argument(optarg);
			break;
		case 'a':
			settings->tape_flags = SIM_TAPE_ANY_PROCESS;
			break;
		default:
			errx(2, "%s", usage);
		}
	}
	if (optind == argc)
		errx(2, "%s", usage);
	settings->played |= !settings->samples && !settings->until;
}

int main(int argc, char **argv)
{
	struct settings settings = { .share = 75 };
	int gpu;

	parse_options(argc, argv, &settings);
	if (settings.ballast_mib)
		take_ballast(MIB(settings.ballast_mib));
	gpu = device_open(settings.slot);
	for (char **folder = argv + optind; *folder; folder++) {
		tape_load_code(*folder, settings.from_memory);
		tape_queue_traces(gpu, *folder, settings.tape_flags);
		tape_start_waves(gpu, *folder, settings.share);
		wait_for_recorder(&settings);
		wait_for_end(gpu, &settings);
		wait_for_recorder(&settings);
		tape_stop_waves(gpu);
		runtime_unload_all();
		if (settings.until && folder[1] && unlink(settings.until))
			err(1, "%s", settings.until);
	}
	return 0;
}
