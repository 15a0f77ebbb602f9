/* SPDX-License-Identifier: MIT */
/*
 * Who may use a file or folder that takes another's place. It is created within
 * permissions_limit(), which is safe whatever group it gets, and then given the rest by
 * permissions_copy(). So it is never open to more people than the one that it replaces.
 */
#ifndef BASE_IO_PERMISSIONS_H
#define BASE_IO_PERMISSIONS_H

#include <sys/stat.h>

/* The bits that allow nobody more than @model does; all of them if there is no such file. */
mode_t permissions_limit(const char *model);

/*
 * Gives @fd the owner, group, mode and access control lists of @model, as far as this user can.
 * @mode is what @fd would have had without a model. A link or a file that another user may have
 * planted is no model.
 */
void permissions_copy(int fd, const char *model, mode_t mode);

#endif
