# SPDX-License-Identifier: MIT

# In these loops, gathering a few scalars into a vector costs more than the stores that it saves.
$(call objects,libuser/decode/gfx9_issue.c libuser/decode/rdna_scan.c libuser/decode/rdna_timing.c): \
	ALL_CFLAGS += -fno-tree-slp-vectorize
