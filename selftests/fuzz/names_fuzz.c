// SPDX-License-Identifier: MIT
/* Demangled C++ names, one on each line, as they are taken apart and shortened together. */
#include "code/symbolize/names.h"
#include "fuzz/fuzz.h"

#define NAMES_MAX 8U
#define LEAST_WIDTH 16

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor input = cursor_over(data, size);
	size_t width = LEAST_WIDTH + (size_t)cursor_u8(&input);
	const char *names[NAMES_MAX], *labels[NAMES_MAX];
	struct pool pool = { 0 };
	char *text = pool_strndup(&pool, (const char *)input.at, input.left);
	u32 count = 0;

	while (text && count < NAMES_MAX)
		names[count++] = strsep(&text, "\n");
	check(count && !names_shorten(names, count, width, labels, &pool));
	for (u32 i = 0; i < count; i++) {
		check(strlen(labels[i]) <= width);
		for (u32 j = 0; j < i; j++)
			check(!strcmp(names[i], names[j]) == !strcmp(labels[i], labels[j]));
	}
	pool_free(&pool);
	return 0;
}
