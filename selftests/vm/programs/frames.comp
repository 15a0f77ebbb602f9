// SPDX-License-Identifier: MIT
#version 450

layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { float values[]; };

void main()
{
	uint i = gl_GlobalInvocationID.x;

	values[i] = values[i] * 2.0 + 1.0;
}
