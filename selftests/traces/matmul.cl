// SPDX-License-Identifier: MIT
/*
 * C = A * B for square matrices, a 16 by 16 tile to a workgroup. As first written, each step waits
 * for its own loads. With -DPREFETCH, the next step's loads are under way while this one computes.
 */
#define TILE 16

static void sync_group(void)
{
	__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
	__builtin_amdgcn_s_barrier();
	__builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
}

static float dot_tile(__local const float *a_row, __local const float *b_column)
{
	float sum = 0;

#pragma unroll
	for (int k = 0; k < TILE; k++)
		sum += a_row[k] * b_column[k * TILE];
	return sum;
}

#define KERNEL __kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
KERNEL void matmul_tiled(global const float *a, global const float *b, global float *c, uint n)
{
	__local float a_tile[TILE * TILE], b_tile[TILE * TILE];
	uint x = __builtin_amdgcn_workitem_id_x(), y = __builtin_amdgcn_workitem_id_y();
	uint column = __builtin_amdgcn_workgroup_id_x() * TILE + x;
	uint row = __builtin_amdgcn_workgroup_id_y() * TILE + y;
	float sum = 0;
#ifdef PREFETCH
	float a_value = a[row * n + x], b_value = b[y * n + column];
#endif

#pragma nounroll
	for (uint step = 0; step < n; step += TILE) {
#ifndef PREFETCH
		float a_value = a[row * n + step + x];
		float b_value = b[(step + y) * n + column];
#endif

		a_tile[y * TILE + x] = a_value;
		b_tile[y * TILE + x] = b_value;
#ifdef PREFETCH
		uint next = step + TILE < n ? step + TILE : step;

		a_value = a[row * n + next + x];
		b_value = b[(next + y) * n + column];
#endif
		sync_group();
		sum += dot_tile(&a_tile[y * TILE], &b_tile[x]);
		sync_group();
	}
	c[row * n + column] = sum;
}
