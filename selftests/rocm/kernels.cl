// SPDX-License-Identifier: MIT
/* The kernels that the ROCm programs launch. All take the same arguments. */
#include "../traces/matmul.cl"

static uint item(void)
{
	return __builtin_amdgcn_workgroup_id_x() * TILE * TILE +
	       __builtin_amdgcn_workitem_id_y() * TILE + __builtin_amdgcn_workitem_id_x();
}

KERNEL void add(global const float *a, global const float *b, global float *c, uint n)
{
	c[item()] = a[item()] + b[item()];
}

/* The symbol of C++'s blas::scale(float *). */
KERNEL void _ZN4blas5scaleEPf(global const float *a, global const float *b, global float *c, uint n)
{
	c[item()] = a[item()] * n;
}
