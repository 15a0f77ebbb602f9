// SPDX-License-Identifier: MIT
/* Controls the simulated GPUs from a shell. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "vm/programs/device.h"

#define POLL_US 10000
#define RELEASE_POLLS 500

static const char usage[] =
	"usage: simctl [--gpu SLOT] COMMAND\n"
	"  plug CHIP [FLAG]...  prints the slot. FLAG is like small-va: see sim/control.h\n"
	"  unplug\n"
	"  replug [CHIP...]     unplugs every GPU, then plugs these in\n"
	"  fault NAME VALUE [SKIP [TIMES]]     a VALUE of 0 clears it; see sim/control.h\n"
	"  reset [rings-only|lasting]\n"
	"  state [FIELD]\n"
	"  verdict, forgive     print the violations; forgive also zeroes them\n"
	"  audit                fails on a violation, a leak or changed state, and then forgives";

/* Those of flags are in the order of their bits. */
static const char *const plug_flags[] = { "lockdown",	 "isolation", "sriov",
					  "partitioned", "small-va",  "high-level",
					  "no-rings",	 "fused-rb",  "shared-pipes" };
static const char *const reset_flags[] = { "rings-only", "lasting" };

static const char *const faults[SIM_FAULT_KINDS] = {
	[SIM_FAULT_HOLD_JOBS] = "hold-jobs",
	[SIM_FAULT_STALL_JOBS] = "stall-jobs",
	[SIM_FAULT_ALL_ONES] = "all-ones",
	[SIM_FAULT_ALL_ZEROS] = "all-zeros",
	[SIM_FAULT_DEBUGFS_ERROR] = "debugfs-error",
	[SIM_FAULT_PIN_ERROR] = "pin-error",
	[SIM_FAULT_LAST_WAVE] = "last-wave",
	[SIM_FAULT_SLOW_WRITES] = "slow-writes",
	[SIM_FAULT_COMPETING_COUNTERS] = "competing-counters",
	[SIM_FAULT_GARBAGE] = "garbage",
	[SIM_FAULT_STUCK_BUSY] = "stuck-busy",
	[SIM_FAULT_WRITE_ERROR] = "write-error",
	[SIM_FAULT_NEVER_WRITTEN] = "never-written",
	[SIM_FAULT_WILD_POINTER] = "wild-pointer",
	[SIM_FAULT_COMPETING_TRACER] = "competing-tracer",
};

static const char *const violations[SIM_VIOLATION_KINDS] = {
	[SIM_VIOLATION_MEMORY] = "memory", [SIM_VIOLATION_NO_VETO] = "no-veto",
	[SIM_VIOLATION_HANG] = "hang",	   [SIM_VIOLATION_PACKET] = "packet",
	[SIM_VIOLATION_MISUSE] = "misuse", [SIM_VIOLATION_STATE] = "state",
};

/* clang-format off */
#define TEXT(name) { #name, offsetof(struct sim_state, name), true }
#define NUMBER(name) { #name, offsetof(struct sim_state, name), false }
/* clang-format on */

static const struct field {
	const char *name;
	size_t offset;
	bool is_text;
} fields[] = {
	TEXT(chip),
	TEXT(pci_address),
	NUMBER(card),
	NUMBER(render),
	NUMBER(gc_version),
	NUMBER(engines),
	NUMBER(changed),
	NUMBER(sqtt_on),
	NUMBER(spm_on),
	NUMBER(pins),
	NUMBER(vetoes),
	NUMBER(pstate),
	NUMBER(pm_references),
	NUMBER(reserved_vmids),
	NUMBER(files),
	NUMBER(jobs),
	NUMBER(stalled_jobs),
	NUMBER(workloads),
	NUMBER(tapes),
	NUMBER(windows),
	NUMBER(wave_reads),
	NUMBER(debugfs_calls),
	NUMBER(resets),
};

static int control;
static u32 slot;

static void call(unsigned long command, void *argument)
{
	if (ioctl(control, command, argument))
		err(1, "GPU %u", slot);
}

static u32 find_name(const char *const *names, size_t count, const char *name)
{
	for (u32 i = 0; i < count; i++)
		if (!strcmp(names[i], name))
			return i;
	errx(2, "unknown name '%s'", name);
}

static u32 parse_flags(const char *const *names, size_t count, char **words)
{
	u32 flags = 0;

	for (; *words; words++)
		flags |= 1U << find_name(names, count, *words);
	return flags;
}

static u32 plug_chip(const char *chip, u32 flags)
{
	struct sim_plug request = { .flags = flags };
	int gpu;

	snprintf(request.chip, sizeof(request.chip), "%s", chip);
	if (ioctl(control, SIM_IOC_PLUG, &request))
		errx(1, "%s: %s", chip, errno == ENOENT ? "no such chip" : strerror(errno));

	/* As udev would, so that tests can run as an ordinary user. */
	gpu = device_open(request.slot);
	if (fchmod(gpu, DEFFILEMODE) || close(gpu))
		err(1, "the render node of %s", chip);
	return request.slot;
}

static void plug(char **words)
{
	printf("%u\n",
	       plug_chip(words[0], parse_flags(plug_flags, ARRAY_SIZE(plug_flags), words + 1)));
}

static void unplug(char **words)
{
	(void)words;
	if (ioctl(control, SIM_IOC_UNPLUG, (unsigned long)slot))
		err(1, "GPU %u", slot);
}

static void replug(char **words)
{
	for (unsigned long each = 0; each < SIM_MAX_GPUS; each++)
		if (ioctl(control, SIM_IOC_UNPLUG, each) && errno != ENODEV)
			err(1, "GPU %lu", each);
	for (; *words; words++)
		plug_chip(*words, 0);
}

static void fault(char **words)
{
	struct sim_fault request = {
		.slot = slot,
		.kind = find_name(faults, ARRAY_SIZE(faults), words[0]),
		.value = number_argument(words[1]),
		.skip = words[2] ? number_argument(words[2]) : 0,
		.times = words[2] && words[3] ? number_argument(words[3]) : 0,
	};

	call(SIM_IOC_FAULT, &request);
}

static void reset(char **words)
{
	struct sim_reset request = { slot,
				     parse_flags(reset_flags, ARRAY_SIZE(reset_flags), words) };

	call(SIM_IOC_RESET, &request);
}

static void state(char **words)
{
	struct sim_state now = device_state(slot);
	bool found = false;

	for (const struct field *field = fields; field < fields + ARRAY_SIZE(fields); field++) {
		const void *value = (const char *)&now + field->offset;

		if (words[0] && strcmp(words[0], field->name) != 0)
			continue;
		found = true;
		if (!words[0])
			printf("%s ", field->name);
		if (field->is_text)
			puts(value);
		else
			printf("%u\n", *(const u32 *)value);
	}
	if (!found)
		errx(2, "unknown field '%s'", words[0]);
}

static void print_verdict(const struct sim_verdict *counts)
{
	for (size_t kind = 0; kind < SIM_VIOLATION_KINDS; kind++)
		printf("%s %u\n", violations[kind], counts->violations[kind]);
	printf("pins %u\nbuffers %u\nfiles %u\n", counts->pins, counts->buffers, counts->files);
}

static void verdict(char **words)
{
	struct sim_verdict counts;

	call(strcmp(words[-1], "forgive") ? SIM_IOC_VERDICT : SIM_IOC_FORGIVE, &counts);
	print_verdict(&counts);
}

static void audit(char **words)
{
	static const struct sim_verdict clean;
	struct sim_verdict counts;

	(void)words;
	/* A killed process, and the module's last references, take a moment to go. */
	for (int i = 0; i < RELEASE_POLLS; i++) {
		call(SIM_IOC_VERDICT, &counts);
		if (!counts.files && !counts.buffers)
			break;
		usleep(POLL_US);
	}
	call(SIM_IOC_AUDIT, NULL);
	call(SIM_IOC_FORGIVE, &counts);
	if (memcmp(&counts, &clean, sizeof(clean)) != 0) {
		print_verdict(&counts);
		exit(1);
	}
}

static const struct command {
	const char *name;
	int min_words;
	void (*run)(char **words);
} commands[] = {
	{ "plug", 1, plug },	   { "unplug", 0, unplug },   { "replug", 0, replug },
	{ "fault", 2, fault },	   { "reset", 0, reset },     { "state", 0, state },
	{ "verdict", 0, verdict }, { "forgive", 0, verdict }, { "audit", 0, audit },
};

int main(int argc, char **argv)
{
	if (argc > 2 && !strcmp(argv[1], "--gpu")) {
		slot = number_argument(argv[2]);
		argc -= 2;
		argv += 2;
	}
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(commands); i++) {
		if (strcmp(argv[1], commands[i].name) != 0 || argc - 2 < commands[i].min_words)
			continue;
		control = open(SIM_CONTROL_PATH, O_RDWR | O_CLOEXEC);
		if (control < 0)
			err(1, "%s", SIM_CONTROL_PATH);
		commands[i].run(argv + 2);
		return 0;
	}
	errx(2, "%s", usage);
}
