/* SPDX-License-Identifier: MIT */
/* Clearing away a scratch folder. */
#ifndef BASE_IO_TREE_H
#define BASE_IO_TREE_H

/* Removes as much as it can of the folder @path. It follows no link and enters no mount. */
void tree_remove(const char *path);

#endif
