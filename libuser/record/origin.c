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

	describe_host(&origin.host);
	if (!origin.path || !origin.command || vec_add(&capture->origins, origin))
		return diag_no_memory(diag);
	return 0;
}

int origin_add_device(struct capture *capture, const struct device *device, struct diag *diag)
{
	return vec_add(&capture->devices, *device) ? diag_no_memory(diag) : 0;
}

int origin_add_process(struct capture *capture, u32 pid, const char *command, struct diag *diag)
{
	struct process process = { capture->origins.count - 1, pid,
				   pool_strdup(&capture->pool, command) };

	return !process.command || vec_add(&capture->processes, process) ? diag_no_memory(diag) : 0;
}
