/* SPDX-License-Identifier: MIT */
/* Ways to call a function that are hard on whatever walks the stack. */
#ifndef ROCM_THROUGH_H
#define ROCM_THROUGH_H

/* @way is named in through.c, or is the path of a library that is opened for this one call. */
void call_through(const char *way, void (*function)(void));

#endif
