/* SPDX-License-Identifier: MIT */
/* The terminal browser of 'report --tui'. It only draws views and the timeline. */
#ifndef TOOLS_BROWSER_BROWSER_H
#define TOOLS_BROWSER_BROWSER_H

#include "view/view.h"

/* Shows the command's inputs, at one of the report's views or NULL. Gives the exit status. */
int browse(const struct view_spec *first, size_t label_width);

#endif
