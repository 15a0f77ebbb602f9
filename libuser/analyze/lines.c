// SPDX-License-Identifier: MIT
#include <string.h>

#include "analyze/lines.h"
#include "base/map.h"
#include "base/progress.h"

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

static bool is_system_file(const char *path)
{
	static const char *const folders[] = { "/opt/rocm",	 "/usr/include/", "/usr/lib",
					       "/include/hip/",	 "/lib/clang/",	  "/site-packages/",
					       "/dist-packages/" };

	return array_find(folder, folders, strstr(path, *folder));
}

/* The outermost frame that is the user's, or the outermost if none is. */
static u32 users_frame(const struct source_frame *frames, u32 count)
{
	for (u32 i = count; i--;) {
		if (frames[i].line && !is_system_file(frames[i].file))
			return i;
	}
	return count - 1;
}

struct source_frame source_of(struct inspector *inspector, struct code_address address)
{
	struct source_frame frames[SOURCE_FRAMES_MAX], *call;
	u32 count = source_frames(inspector, address, frames);

	if (!count || !*frames[0].file)
		return (struct source_frame){ .function = "", .file = "" };
	call = &frames[users_frame(frames, count)];
	if (call->line &&
	    (call->line != frames[0].line || strcmp(call->file, frames[0].file) != 0)) {
		frames[0].call_file = call->file;
		frames[0].call_line = call->line;
	}
	return frames[0];
}

static struct profile_line *find_line(struct profile_lines *lines, struct map *index, u32 kernel,
				      const struct source_frame *source)
{
	const char *call_file = source->call_file ?: "";
	u64 file = hash_bytes(source->file, strlen(source->file)).low +
		   hash_bytes(call_file, strlen(call_file)).high + source->call_line;
	u64 place = (u64)kernel << 32 | source->line;

	return map_item(&lines->lines, index, file, place,
			{ .kernel = kernel, .main_site = NO_INDEX, .source = *source });
}

/* A breakdown is large, so only those of one kernel's lines are held at a time. */
static int find_main_reasons(struct profile_lines *lines, const struct profile *profile,
			     const struct profile_kernel *kernel)
{
	const u32 *line_of = &lines->line_of_site[kernel->first_site];
	VEC(struct breakdown) sums = { 0 };
	u32 i;

	for (i = 0; i < kernel->site_count; i++) {
		struct breakdown reasons =
			site_reasons(profile, &profile->sites.items[kernel->first_site + i]);
		u32 line = line_of[i] - line_of[0];

		if (line == sums.count && !vec_push(&sums))
			break;
		breakdown_add(&sums.items[line], &reasons);
	}
	vec_for_each(sum, &sums)
		lines->lines.items[line_of[0] + vec_index(&sums, sum)].main_reason =
			breakdown_main_reason(sum);
	vec_free(&sums);
	return i < kernel->site_count ? -ENOMEM : 0;
}

int profile_lines_build(struct profile_lines *lines, const struct profile *profile,
			struct inspector *inspector, struct diag *diag)
{
	const struct profile_site *sites = profile->sites.items;
	struct map index = { 0 };
	struct progress_goal outer;
	u32 i;

	*lines = (struct profile_lines){ .line_of_site = calloc(profile->sites.count + 1,
								sizeof(u32)) };
	if (!lines->line_of_site)
		return diag_no_memory(diag);
	outer = progress_begin(PHASE_LINES, TALLY_INSNS, profile->sites.count);
	for (i = 0; i < profile->sites.count; i++) {
		struct source_frame source = source_of(inspector, sites[i].address);
		struct profile_line *line = find_line(lines, &index, sites[i].kernel, &source);
		struct share blamed = site_blamed(profile, &sites[i]);

		if (!line)
			break;
		progress_count(TALLY_INSNS, 1);
		lines->line_of_site[i] = vec_index(&lines->lines, line);
		if (line->main_site == NO_INDEX ||
		    cost_compare(&sites[i].cost, &sites[line->main_site].cost) < 0)
			line->main_site = i;
		cost_add(&line->cost, &sites[i].cost);
		share_add(&line->blamed, &blamed);
		if (*source.file)
			cost_add(&lines->placed, &sites[i].cost);
	}
	progress_resume(outer);
	map_free(&index);
	vec_for_each(kernel, &profile->kernels) {
		if (i < profile->sites.count || find_main_reasons(lines, profile, kernel))
			return diag_no_memory(diag);
	}
	return 0;
}

void profile_lines_free(struct profile_lines *lines)
{
	vec_free(&lines->lines);
	free(lines->line_of_site);
	lines->line_of_site = NULL;
}
