// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "base/number.h"
#include "export/export.h"

static void add(struct caveat *caveat, const char *first, const char *second)
{
	size_t used = strlen(caveat->text);

	snprintf(caveat->text + used, sizeof(caveat->text) - used, "%s%s%s", used ? " | " : "",
		 first, second);
}

struct caveat export_caveat(const struct exporter *exporter)
{
	const char *problem = health_problem(exporter->health);
	struct caveat caveat = { "" };

	vec_for_each(device, &exporter->profile->capture->devices) {
		if (!*caveat.text && device_is_simulated(device))
			add(&caveat, "simulated GPU", "");
	}
	if (problem)
		add(&caveat, "not whole: ", problem);
	if (exporter->health->uncovered_ns)
		add(&caveat, duration_text(exporter->health->uncovered_ns).text,
		    " not recorded between windows");
	return caveat;
}
