// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "record/origin.h"
#include "record/system.h"

/* Finds the value in a line such as "cpu cores\t: 8". The later lines still follow it. */
static const char *cpu_fact(const char *facts, const char *key)
{
	const char *value = text_field(facts, key);

	return value ? value + strspn(value, "\t: ") : "";
}

static void copy_line(char *to, size_t size, const char *text)
{
	snprintf(to, size, "%.*s", (int)strcspn(text, "\n"), text);
}

static void describe_host(struct host *host)
{
	char facts[1024];

	read_text(facts, sizeof(facts), "/proc/cpuinfo");
	copy_line(host->cpu_vendor, sizeof(host->cpu_vendor), cpu_fact(facts, "vendor_id"));
	copy_line(host->cpu_brand, sizeof(host->cpu_brand), cpu_fact(facts, "model name"));
	host->cpu_mhz = (u32)strtoul(cpu_fact(facts, "cpu MHz"), NULL, 10);
	host->cpu_cores = (u32)strtoul(cpu_fact(facts, "cpu cores"), NULL, 10);
	host->cpu_threads = (u32)sysconf(_SC_NPROCESSORS_ONLN);
	host->memory_mib =
		(u32)((u64)sysconf(_SC_PHYS_PAGES) * (u64)sysconf(_SC_PAGESIZE) / MIB(1));
}

int origin_add_local(struct capture *capture, const char *path, const char *command,
		     struct diag *diag)
{
	struct origin origin = { .path = pool_strdup(&capture->pool, path),
				 .format = "sqtrace recording",
				 .command = pool_strdup(&capture->pool, command),
				 .date = (u64)time(NULL) };

	if (!origin.path || !origin.command || !vec_push(&capture->origins))
		return diag_no_memory(diag);
	describe_host(&origin.host);
	*vec_last(&capture->origins) = origin;
	return 0;
}

int origin_add_device(struct capture *capture, const struct device *device, struct diag *diag)
{
	if (!vec_push(&capture->devices))
		return diag_no_memory(diag);
	*vec_last(&capture->devices) = *device;
	return 0;
}

int origin_add_process(struct capture *capture, u32 pid, const char *command, struct diag *diag)
{
	command = pool_strdup(&capture->pool, command);
	if (!command || !vec_push(&capture->processes))
		return diag_no_memory(diag);
	*vec_last(&capture->processes) = (struct process){ .origin = capture->origins.count - 1,
							   .pid = pid,
							   .command = command };
	return 0;
}
