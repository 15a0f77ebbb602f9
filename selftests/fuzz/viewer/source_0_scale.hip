// SPDX-License-Identifier: MIT
float x = load(in);
out[i] = 2 * x;
