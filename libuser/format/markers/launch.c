// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/number.h"
#include "format/markers/launch.h"
#include "format/packed/spill.h"

#define PAGE_LAUNCHES 64
#define PAGES_IN_MEMORY 211 /* a prime, so that engines of equal length do not share a page */

/* The markers of a dispatch take about 100 bytes, so no RGP file has room for more. */
#define LAUNCHES_MAX BIT(25)

struct launch_page {
	u32 number;
	bool is_used, is_changed;
	struct launch launches[PAGE_LAUNCHES];
};

static int make_file(struct launch_table *table)
{
	table->fd = temporary_file();
	table->has_file = table->fd >= 0;
	return table->has_file ? 0 : errno;
}

static int transfer(struct launch_table *table, struct launch_page *page, bool to_file)
{
	const size_t size = sizeof(page->launches);
	off_t offset = (off_t)(page->number * size);
	ssize_t done = to_file ? pwrite(table->fd, page->launches, size, offset)
			       : pread(table->fd, page->launches, size, offset);

	if (done < 0)
		return errno;
	/* A page that is read short has not been written yet. */
	return to_file && (size_t)done < size ? ENOSPC : 0;
}

static int turn_page(struct launch_table *table, struct launch_page *page, u32 number)
{
	int error = 0;

	if (page->is_changed)
		error = (table->has_file ? 0 : make_file(table)) ?: transfer(table, page, true);
	page->number = number;
	page->is_used = true;
	page->is_changed = false;
	return error || !table->has_file ? error : transfer(table, page, false);
}

/* NULL after a failure. */
static struct launch_page *page_of(struct launch_table *table, u32 index)
{
	u32 number = index / PAGE_LAUNCHES;
	struct launch_page *page;

	if (!table->pages)
		table->pages = calloc(PAGES_IN_MEMORY, sizeof(*table->pages));
	if (!table->pages)
		table->error = ENOMEM;
	if (table->error)
		return NULL;
	page = &table->pages[number % PAGES_IN_MEMORY];
	if (!page->is_used || page->number != number)
		table->error = turn_page(table, page, number);
	return table->error ? NULL : page;
}

u32 launch_add(struct launch_table *table)
{
	if (table->count < LAUNCHES_MAX)
		return table->count++;
	table->error = E2BIG;
	return table->count;
}

struct launch launch_get(struct launch_table *table, u32 index)
{
	const struct launch_page *page = page_of(table, index);

	if (!page)
		return (struct launch){ .event.kernel.object = NO_INDEX, .next = NO_INDEX };
	return page->launches[index % PAGE_LAUNCHES];
}

void launch_set(struct launch_table *table, u32 index, const struct launch *launch)
{
	struct launch_page *page = page_of(table, index);

	if (!page)
		return;
	page->launches[index % PAGE_LAUNCHES] = *launch;
	page->is_changed = true;
}

int launch_table_status(const struct launch_table *table, struct diag *diag)
{
	if (!table->error)
		return 0;
	if (table->error == ENOMEM)
		return diag_no_memory(diag);
	if (table->error == E2BIG)
		return diag_fail(diag, EFBIG,
				 "a window's engines hold over %s dispatches, too many for RGP",
				 count_text(LAUNCHES_MAX).text);
	errno = table->error;
	return diag_errno(diag, "cannot list a window's dispatches in %s (set TMPDIR to change it)",
			  temporary_folder());
}

void launch_table_free(struct launch_table *table)
{
	if (table->has_file)
		close(table->fd);
	free(table->pages);
	*table = (struct launch_table){ 0 };
}
