/* SPDX-License-Identifier: MIT */
#ifndef UNIT_EXPOSURE_MODEL_H
#define UNIT_EXPOSURE_MODEL_H

#include "unit/decoded.h"

/* Checks each RDNA row's exposed cycles against their definition, one cycle at a time. Reorders. */
void assert_exposure_by_definition(struct decoded *decoded);

#endif
