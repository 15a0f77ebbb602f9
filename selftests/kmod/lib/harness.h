/* SPDX-License-Identifier: MIT */
/* The kernel's kselftest harness, and a fixture that audits the module after every test. */
#ifndef KMOD_HARNESS_H
#define KMOD_HARNESS_H

#include <errno.h>
#include <fcntl.h>
#include <kselftest_harness.h>

#include "client.h"

/* Emulation on a busy machine is slow. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 300

/*
 * Each test gets a new GPU. The teardown runs once the test's process has gone, so it also shows
 * that an exit, in whatever state, releases everything.
 */
#define GPU_FIXTURE(name, chip)                    \
	FIXTURE(name)                              \
	{                                          \
		uint32_t other_gpus;               \
		struct sim_state gpu;              \
		struct client client;              \
	};                                         \
	FIXTURE_SETUP(name)                        \
	{                                          \
		self->other_gpus = gpus_present(); \
		self->gpu = gpu_plug(chip, 0);     \
	}                                          \
	FIXTURE_TEARDOWN_PARENT(name)              \
	{                                          \
		EXPECT_TRUE(gpus_are_clean());     \
		gpus_clear(self->other_gpus);      \
	}

/* The same, once for each row of the module's table of generations. */
#define EVERY_CHIP_FIXTURE(name)                                           \
	FIXTURE_VARIANT(name)                                              \
	{                                                                  \
		const char *chip;                                          \
		uint32_t units;                                            \
		uint32_t slots;                                            \
	};                                                                 \
	GPU_FIXTURE(name, variant->chip)                                   \
	FIXTURE_VARIANT_ADD(name, gfx9){ "vega10", SQTRACE_ARM_SQTT, 10 }; \
	FIXTURE_VARIANT_ADD(name, gfx10){ "navi10", BOTH_UNITS, 20 };      \
	FIXTURE_VARIANT_ADD(name, gfx10_3){ "navi21", BOTH_UNITS, 16 };    \
	FIXTURE_VARIANT_ADD(name, gfx11){ "navi31", BOTH_UNITS, 16 };      \
	FIXTURE_VARIANT_ADD(name, gfx12)                                   \
	{                                                                  \
		"gfx1201", BOTH_UNITS, 16                                  \
	}

/* A program that can run none of its tests exits with KSFT_SKIP, as run_kselftest.sh expects. */
static inline int run_with_device(int argc, char **argv)
{
	int fd = open(DEVICE_PATH, O_RDWR);

	if (fd < 0)
		ksft_exit_skip("%s: %s (load sqtrace.ko, and run as root)\n", DEVICE_PATH,
			       strerror(errno));
	close(fd);
	return test_harness_run(argc, argv);
}

static inline int run_with_simulator(int argc, char **argv)
{
	if (!access(DEVICE_PATH, R_OK) && access(SIM_CONTROL_PATH, R_OK))
		ksft_exit_skip("%s: %s (needs the simulated GPU)\n", SIM_CONTROL_PATH,
			       strerror(errno));
	return run_with_device(argc, argv);
}

#endif
