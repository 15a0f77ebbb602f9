// SPDX-License-Identifier: MIT
#include "view/by_kernel.h"
#include "view/views.h"

struct bucket_row {
	u32 kernel;
	enum bucket bucket;
	u64 cycles;
};

static void add_kernel(struct view *view, u32 kernel)
{
	const struct topdown *topdown = &view_kernel(view, kernel)->topdown;
	enum bucket order[BUCKET_COUNT];
	u32 count = rank_buckets(topdown, order);

	for (u32 i = 0; i < count; i++)
		view_copy_row(view,
			      &(struct bucket_row){ kernel, order[i], topdown->buckets[order[i]] });
}

static int find_rows(struct view *view)
{
	return add_rows_by_kernel(view, add_kernel);
}

static void columns(struct view *view, const void *item)
{
	const struct bucket_row *row = item;
	const struct profile_kernel *kernel = view_kernel(view, row->kernel);
	const struct bucket_info *info = bucket_info(row->bucket);
	double percent = percent_of(row->cycles, kernel->topdown.cycles);

	LEADS_TO(view, site, bucket_main_site(view->profile, row->kernel, row->bucket));
	DATA_ONLY(view, kernel_column(view, row->kernel, false));
	COLUMN(view, NULL, COLUMN_PERCENT, percent, SEE("percent"), SHOWN("share"));
	COLUMN(view, NULL, COLUMN_DURATION, whole_ns(percent / 100 * (double)kernel->dispatch_ns),
	       SEE("duration_ns"), SHOWN("time"));
	COLUMN(view, "bucket", COLUMN_NAME, info->name,
	       "The busy pipe (matrix, valu, lds, vmem, scalar), or else the state of the waves, or empty",
	       SHOWN("bucket"));
	COLUMN(view, "cycles", COLUMN_COUNT, row->cycles,
	       "Its cycles, summed over the traced SIMDs");
	COLUMN(view, "percent", COLUMN_PERCENT, percent, "Its share of the kernel's time");
	COLUMN(view, "duration_ns", COLUMN_DURATION,
	       whole_ns(percent / 100 * (double)kernel->dispatch_ns),
	       "That share as time, over all the kernel's launches");
	COLUMN(view, "group", COLUMN_NAME, bound_name(info->bound),
	       "The bound that it counts towards");
	COLUMN(view, "vaddr", COLUMN_HEX,
	       site_vaddr_cell(view, bucket_main_site(view->profile, row->kernel, row->bucket)),
	       "The instruction that is charged the most of it", SHOWN_UNLESS_EMPTY("most at"));
	COLUMN(view, "description", COLUMN_NAME, info->description, "The bucket in words",
	       SHOWN("the SIMD was"));
	last_kernel_column(view, row->kernel);
}

const struct view_spec topdown_view = {
	.name = "topdown",
	.help = "For each kernel, a row for each bucket of its time, largest first. Every cycle of "
		"every traced SIMD is in one bucket, so they sum to the kernel's time",
	.parts = PROFILE_WAVES,
	.item_size = sizeof(struct bucket_row),
	.find_rows = find_rows,
	.columns = columns,
};
