// SPDX-License-Identifier: MIT
#include "command.h"

/* clang-format off */
const struct command *const commands[] = {
	&record_command,
	&report_command,
	&annotate_command,
	&timeline_command,
	&diff_command,
	&script_command,
	&convert_command,
	&info_command,
	&stat_command,
	&top_command,
	&status_command,
	&list_command,
	&doctor_command,
	NULL,
};
/* clang-format on */
