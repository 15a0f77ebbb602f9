/* SPDX-License-Identifier: MIT */
/*
 * What a file made for sharing may say of the user's machine: the names of programs and files, but
 * not a command's arguments, which can hold secrets, nor the user's own folders.
 */
#ifndef FORMAT_SHARING_H
#define FORMAT_SHARING_H

#include "base/bytes.h"
#include "capture/capture.h"

/* Cuts the labels of @capture down to such names, so that a writer may show any of them. */
int share_capture(struct capture *capture, struct diag *diag);

/* The end of a source file's @path that follows the working folder or the home folder, or all. */
const char *shared_source_path(const char *path);

/* Appends a message such as "in/d1.att: offset 8: cut short" without its folders. */
void share_message(struct buffer *buffer, const char *message);

#endif
