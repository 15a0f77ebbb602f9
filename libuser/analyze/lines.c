// SPDX-License-Identifier: MIT
#include <string.h>

#include "analyze/lines.h"
#include "base/map.h"

#define WORD_BYTES 4
#define FURTHEST_LOOK_BACK 256

u32 source_frames(struct inspector *inspector, struct code_address address,
		  struct source_frame frames[SOURCE_FRAMES_MAX])
{
	struct source_frame earlier[SOURCE_FRAMES_MAX];
	u32 count = 0;

	if (address.object != NO_INDEX)
		count = inspect_frames(inspector, address, frames, SOURCE_FRAMES_MAX);
	if (!count || frames[0].line)
		return count;
	for (u64 back = WORD_BYTES; back <= min(address.vaddr, (u64)FURTHEST_LOOK_BACK);
	     back += WORD_BYTES) {
		struct code_address before = { address.object, address.vaddr - back };
		u32 found = inspect_frames(inspector, before, earlier, SOURCE_FRAMES_MAX);

		if (!found || strcmp(earlier[found - 1].function, frames[count - 1].function))
			break;
		if (earlier[0].line) {
			memcpy(frames, earlier, found * sizeof(*frames));
			return found;
		}
	}
	return count;
}

struct source_frame source_of(struct inspector *inspector, struct code_address address)
{
	struct source_frame frames[SOURCE_FRAMES_MAX];

	if (source_frames(inspector, address, frames) && *frames[0].file)
		return frames[0];
	return (struct source_frame){ .function = "", .file = "" };
}

static struct profile_line *find_line(struct profile_lines *lines, struct map *index, u32 kernel,
				      const struct source_frame *source)
{
	u64 file = hash_bytes(source->file, strlen(source->file)).low;
	u64 place = (u64)kernel << 32 | source->line;
	u32 known = map_get(index, file, place);

	if (known != NO_INDEX)
		return &lines->lines.items[known];
	if (map_set(index, file, place, lines->lines.count) || !vec_push(&lines->lines))
		return NULL;
	*vec_last(&lines->lines) = (struct profile_line){ .kernel = kernel, .source = *source };
	return vec_last(&lines->lines);
}

int profile_lines_build(struct profile_lines *lines, const struct profile *profile,
			struct inspector *inspector, struct diag *diag)
{
	const struct profile_site *sites = profile->sites.items;
	struct map index = { 0 };
	u32 i;

	*lines = (struct profile_lines){ .line_of_site = calloc(profile->sites.count + 1,
								sizeof(u32)) };
	if (!lines->line_of_site)
		return diag_no_memory(diag);
	for (i = 0; i < profile->sites.count; i++) {
		struct source_frame source = source_of(inspector, sites[i].address);
		struct profile_line *line = find_line(lines, &index, sites[i].kernel, &source);

		if (!line)
			break;
		lines->line_of_site[i] = vec_index(&lines->lines, line);
		cost_add(&line->cost, &sites[i].cost);
		share_add(&line->blamed, &sites[i].blamed);
		if (sites[i].reasons)
			breakdown_add(&line->reasons, sites[i].reasons);
		if (*source.file)
			cost_add(&lines->placed, &sites[i].cost);
	}
	map_free(&index);
	return i < profile->sites.count ? diag_no_memory(diag) : 0;
}

void profile_lines_free(struct profile_lines *lines)
{
	vec_free(&lines->lines);
	free(lines->line_of_site);
	lines->line_of_site = NULL;
}
