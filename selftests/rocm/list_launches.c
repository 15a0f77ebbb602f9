// SPDX-License-Identifier: MIT
/* Prints the launch records of sqtrace.data, as they are stored. */
#include <err.h>
#include <stdio.h>

#include "capture/launches.h"
#include "format/data/data.h"
#include "format/input.h"

static int print_launch(void *context __maybe_unused, const struct launch_record *launch)
{
	printf("%" PRIu64 " %s queue=%" PRIu64, launch->number, launch->kernel, launch->queue);
	printf(" grid=%" PRIu64 ",%" PRIu64 ",%" PRIu64, launch->grid[0], launch->grid[1],
	       launch->grid[2]);
	printf(" group=%" PRIu64 ",%" PRIu64 ",%" PRIu64, launch->group[0], launch->group[1],
	       launch->group[2]);
	printf(" ms=%" PRIu64 "\n", (launch->end_time - launch->begin_time) / NSEC_PER_MSEC);
	return 0;
}

int main(void)
{
	static struct capture capture;
	struct diag diag = {};

	if (capture_read(&capture, DATA_DEFAULT_PATH, &(struct input_hints){}, &diag) ||
	    launch_for_each(&capture, print_launch, NULL, &diag))
		errx(1, "%s", diag.error);
	return 0;
}
