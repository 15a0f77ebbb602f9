# SPDX-License-Identifier: MIT

# In these loops, gathering a few scalars into a vector costs more than the stores that it saves.
$(call objects,libuser/decode/gfx9/issue.c libuser/decode/rdna/scan.c libuser/decode/rdna/timing.c): \
	ALL_CFLAGS += -fno-tree-slp-vectorize
