/* SPDX-License-Identifier: MIT */
/*
 * Which local files may be quoted in a file that is made for sharing. A stranger's capture can name
 * any path as its source, so without an MD5 as proof a file must lie in a folder that the user has
 * pointed at, after all links are followed.
 */
#ifndef CODE_SYMBOLIZE_SHARING_H
#define CODE_SYMBOLIZE_SHARING_H

#include "base/util.h"

/* Whether the name ends as a source file's does, or is that of a system header. */
bool is_named_as_source(const char *path);

/*
 * In these, @file has no links in it. It must be named as source, and neither it nor a folder on
 * the way down to it may be hidden, as .ssh is.
 */

/* @place is a folder that the user gave for sources, or else the file itself, with any name. */
bool is_in_source_folder(const char *file, const char *place);

/* The working folder does not count if it holds much more than a project, as a home or /tmp does. */
bool is_in_working_folder(const char *file);

/* Nor does the capture's. @capture is the file or folder as the user named it. */
bool is_in_capture_folder(const char *file, const char *capture);

#endif
