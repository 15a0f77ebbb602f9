# SPDX-License-Identifier: MIT

# In these loops, gathering a few scalars into a vector costs more than the stores that it saves.
$(call objects,libuser/analyze/pass/traced/classify.c libuser/analyze/pass/traced/sweep.c): \
	ALL_CFLAGS += -fno-tree-slp-vectorize
