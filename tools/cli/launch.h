/* SPDX-License-Identifier: MIT */
/* Running the user's command beside a recording, and the signals that end or save one. */
#ifndef TOOLS_CLI_LAUNCH_H
#define TOOLS_CLI_LAUNCH_H

#include "base/diag.h"

/* Under sudo, files that this thread creates from now on belong to whoever ran it. We stay root. */
int launch_create_files_as_sudo_user(struct diag *diag);

/* Under sudo, gives up root for good. False, and errno, if that fails. */
bool launch_become_sudo_user(void);

/* Fails unless @program can be found, so that a slip costs no earlier recording. */
int launch_check(const char *program, struct diag *diag);

/* From now on SIGINT, SIGTERM and SIGHUP ask for a stop, and reach the command too. */
void launch_catch_signals(void);
bool launch_stop_requested(void);

/* Whether a SIGUSR2 has come since the last call. */
bool launch_save_requested(void);

/*
 * Starts the one command, as the sudo user if there is one. @environment holds "NAME=value" to
 * add and ends with NULL, or is NULL. Orphans among its descendants stay ours.
 */
int launch_start(char *const *argv, char *const *environment, struct diag *diag);

/* False too if there is no command. */
bool launch_has_ended(void);

/* Its exit status as a shell gives it; 0 if there is no command. */
int launch_wait(void);

/* The status that a shell gives when launch_check() or launch_start() fails with @err. */
int launch_failure_status(int err);

#endif
