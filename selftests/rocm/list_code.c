// SPDX-License-Identifier: MIT
/*
 * Follows a process's code as the module's recorder does: list_code PID
 *
 * For each line on standard input it looks again, and prints the loads and unloads since the last.
 */
#include <err.h>
#include <stdio.h>

#include "record/origin.h"
#include "record/process/loader.h"
#include "rocm/steps.h"

static void print_message(void *context __maybe_unused, enum diag_level level __maybe_unused,
			  const char *text)
{
	warnx("%s", text);
}

int main(int argc, char **argv)
{
	static struct capture capture;
	static struct code_store store = { .capture = &capture, .keep = true };
	static struct loader loader;
	struct diag diag = { .listener = print_message };
	u32 printed = 0;

	if (argc != 2)
		errx(2, "usage: list_code PID");
	if (origin_add_local(&capture, "", "", &diag) ||
	    loader_open(&loader, step_number(argv[1]), 0, 0, &diag))
		errx(1, "%s", diag.error);
	while (getchar() != EOF) {
		if (loader_poll(&loader, &store, &diag))
			errx(1, "%s", diag.error);
		for (; printed < capture.loads.count; printed++) {
			const struct code_load *load = &capture.loads.items[printed];

			printf("%s %#" PRIx64 " %" PRIu64 "\n", load->unload ? "unload" : "load",
			       load->base, capture.objects.items[load->object].source.size);
		}
		fflush(stdout);
	}
	return 0;
}
