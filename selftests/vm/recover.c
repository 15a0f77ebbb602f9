// SPDX-License-Identifier: MIT
/* Clears the module's quarantine, for a test that has caused one. */
#include <err.h>

#include "record/module.h"

int main(void)
{
	struct sqtrace_recover result;
	struct diag diag = {};
	struct module module;

	if (module_open(&module, &diag) || module_recover(&module, &result, &diag))
		errx(1, "%s", diag.error);
	module_close(&module);
	return 0;
}
