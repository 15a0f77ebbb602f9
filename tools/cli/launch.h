/* SPDX-License-Identifier: MIT */
/* Running the user's command beside a recording, and the signals that end or save one. */
#ifndef TOOLS_CLI_LAUNCH_H
#define TOOLS_CLI_LAUNCH_H

#include "base/diag.h"

/* Under sudo, files that this thread creates from now on belong to whoever ran it. We stay root. */
int launch_create_files_as_sudo_user(struct diag *diag);

/* Under sudo, gives up root for good. On failure, gives false and sets errno. */
bool launch_become_sudo_user(void);

/* Fails unless @program can be found, so that a typo does not replace an earlier recording. */
int launch_check(const char *program, struct diag *diag);

/* From now on SIGINT, SIGTERM and SIGHUP ask for a stop, and reach the command too. */
void launch_catch_signals(void);
bool launch_stop_requested(void);

/* Whether a SIGUSR2 has come since the last call. */
bool launch_save_requested(void);

/*
 * Starts the command, as the sudo user if there is one. Only one can be started. @environment is
 * NULL, or a list of "NAME=value" to add that ends with NULL. We adopt its orphaned descendants, so
 * that they stay in scope.
 */
int launch_start(char *const *argv, char *const *environment, struct diag *diag);

/* False while it runs, and if none was started. */
bool launch_has_ended(void);

/* Waits for the command, and gives its exit status as a shell would; 0 if none was started. */
int launch_wait(void);

/* The status that a shell gives when launch_check() or launch_start() fails with @err. */
int launch_failure_status(int err);

#endif
