/* SPDX-License-Identifier: MIT */
#ifndef VIEW_LABELS_H
#define VIEW_LABELS_H

#include "analyze/profile.h"

/*
 * Gives each kernel a label of about @width bytes that no other kernel of @profile has. @width is
 * at least 16, or 0 for one that suits most uses.
 */
int label_kernels(struct profile *profile, size_t width, struct diag *diag);

#endif
