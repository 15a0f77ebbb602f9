// SPDX-License-Identifier: MIT
#include "format/losses.h"

static void keep_damage(void *context, enum diag_level level, const char *text)
{
	struct loss_watch *watch = context;

	if (level == DIAG_DAMAGE && losses_add(watch->losses, text))
		watch->no_memory = true;
	if (watch->listener)
		watch->listener(watch->context, level, text);
}

void loss_watch_begin(struct loss_watch *watch, struct losses *losses, struct diag *diag)
{
	*watch = (struct loss_watch){
		.losses = losses,
		.diag = diag,
		.listener = diag->listener,
		.context = diag->context,
	};
	diag->listener = keep_damage;
	diag->context = watch;
}

int loss_watch_end(struct loss_watch *watch, int result)
{
	watch->diag->listener = watch->listener;
	watch->diag->context = watch->context;
	return !result && watch->no_memory ? diag_no_memory(watch->diag) : result;
}
