// SPDX-License-Identifier: MIT
#include <limits.h>
#include <link.h>
#include <string.h>

#include "base/number.h"
#include "record/process/loader.h"
#include "record/system.h"

#define ANCHOR_SYMBOL "_amdgpu_r_debug"
/* Most processes that use a GPU never load ROCm, so the search for it slows down. */
#define FIRST_SEARCH_INTERVAL (100 * NSEC_PER_MSEC)
#define LAST_SEARCH_INTERVAL (5 * NSEC_PER_SEC)

#define URI_MAX (3 * PATH_MAX)
#define MAX_URI_BYTES MIB(16)
#define MAX_BYTES_PER_PROCESS GIB(8)

/* The heads of struct r_debug and struct link_map, in a 64-bit process. */
struct anchor {
	u64 version, first, breakpoint;
	u32 state;
};

struct link {
	u64 base, uri, dynamic, next;
};

static void free_list(struct code_list *list)
{
	vec_for_each(entry, &list->entries)
		free(entry->uri);
	vec_free(&list->entries);
	map_free(&list->by_place);
}

static const struct listed_code *find(const struct code_list *list, const struct listed_code *like)
{
	u32 index = map_get(&list->by_place, like->base, like->identity);

	return index == NO_INDEX ? NULL : &list->entries.items[index];
}

int loader_open(struct loader *loader, u32 pid, u32 process, u64 since, struct diag *diag)
{
	*loader = (struct loader){ .process = process,
				   .polled = since,
				   .max_bytes = MAX_BYTES_PER_PROCESS,
				   .search_interval = FIRST_SEARCH_INTERVAL };
	return remote_open(&loader->remote, pid, diag);
}

void loader_close(struct loader *loader)
{
	remote_close(&loader->remote);
	free_list(&loader->loaded);
}

static int add_entry(const struct loader *loader, struct code_list *list, u64 base, const char *uri)
{
	struct listed_code entry = { base, hash_bytes(uri, strlen(uri)).low, NO_INDEX, NULL };
	const struct listed_code *known = find(&loader->loaded, &entry);

	if (find(list, &entry))
		return 0;
	if (!vec_push(&list->entries))
		return -ENOMEM;
	if (known)
		entry.object = known->object;
	else
		entry.uri = strdup(uri);
	*vec_last(&list->entries) = entry;
	if (!known && !entry.uri)
		return -ENOMEM;
	return map_set(&list->by_place, base, entry.identity, list->entries.count - 1);
}

/* Reads the linked list at @address. After -ELOOP or -EFAULT, @list has the entries before that. */
static int walk(const struct loader *loader, u64 address, struct code_list *list)
{
	u64 landmark = 0, uri_bytes = 0;
	char uri[URI_MAX];
	struct link link;

	for (u32 step = 1; address; address = link.next, step++) {
		int err;

		if (address == landmark || step > LOADER_MAX_OBJECTS || uri_bytes > MAX_URI_BYTES)
			return -ELOOP;
		/* Brent's test: a cycle comes back to a landmark that moves ever more rarely. */
		if (!(step & (step - 1)))
			landmark = address;
		if (!remote_read(&loader->remote, address, &link, sizeof(link)) ||
		    !remote_read_string(&loader->remote, link.uri, uri, sizeof(uri)))
			return -EFAULT;
		uri_bytes += strlen(uri);
		err = add_entry(loader, list, link.base, uri);
		if (err)
			return err;
	}
	return 0;
}

static bool read_anchor(const struct loader *loader, struct anchor *anchor)
{
	return remote_read(&loader->remote, loader->anchor, anchor, sizeof(*anchor)) &&
	       anchor->state == RT_CONSISTENT;
}

/* -EAGAIN if the runtime is changing the list. */
static int read_list(struct loader *loader, struct code_list *list, struct diag *diag)
{
	struct anchor before, after;
	int err;

	if (!read_anchor(loader, &before))
		return -EAGAIN;
	err = walk(loader, before.first, list);
	if (!read_anchor(loader, &after) || after.first != before.first)
		return -EAGAIN;

	/*
	 * A change during the walk can look like corruption, so believe only the second in a row.
	 */
	loader->faults = err == -ELOOP || err == -EFAULT ? loader->faults + 1 : 0;
	if (!loader->faults)
		return err;
	if (loader->faults == 2 && !loader->complained) {
		diag_warn(
			diag,
			"the code list of process %u %s; only its first %u object%s will be known",
			loader->remote.pid,
			err == -ELOOP ? "is cyclic or too long"
				      : "points to memory that cannot be read",
			list->entries.count, plural(list->entries.count));
		loader->complained = true;
	}
	return loader->faults < 2 ? -EAGAIN : 0;
}

static int note(const struct loader *loader, struct code_store *store,
		const struct listed_code *entry, bool unload, u64 time, struct diag *diag)
{
	struct code_load load = { .process = loader->process,
				  .object = entry->object,
				  .unload = unload,
				  .base = entry->base,
				  .time = time };

	return entry->object == NO_INDEX ? 0 : code_store_note_load(store, load, diag);
}

static void warn_left_out(struct loader *loader, const char *uri, struct diag *diag)
{
	if (loader->warnings < LOADER_MAX_WARNINGS)
		diag_warn(diag, "process %u: %.300s is left out: %s", loader->remote.pid, uri,
			  diag->error);
	else if (loader->warnings == LOADER_MAX_WARNINGS)
		diag_warn(diag, "process %u: more code is left out, with no further warning",
			  loader->remote.pid);
	loader->warnings++;
}

/* The limit counts bytes read as well as kept: a list full of duplicates would stall recording. */
static int fetch(struct loader *loader, struct code_store *store, struct listed_code *entry,
		 struct diag *diag)
{
	u32 objects = store->capture->objects.count;
	int err;

	if (max(loader->kept_bytes, store->bytes_read - loader->read_before_poll) >
	    loader->max_bytes)
		err = diag_fail(diag, EFBIG, "the process is over its limit of %s of code",
				size_text(loader->max_bytes).text);
	else
		err = code_store_fetch(store, &loader->remote, entry->uri, &entry->object, diag);

	if (!err && entry->object == objects)
		loader->kept_bytes += store->capture->objects.items[objects].source.size;
	if (err && err != -ENOMEM) {
		warn_left_out(loader, entry->uri, diag);
		entry->object = NO_INDEX;
		err = 0;
	}
	free(entry->uri);
	entry->uri = NULL;
	return err;
}

/*
 * Records how @list differs from the last poll's. A change happened at some unknown time between
 * the start of that poll and the end of this one, and the code is taken as loaded for all of that
 * time. But if code both came and went, one object may have replaced another, so then neither is.
 */
static int apply(struct loader *loader, struct code_store *store, struct code_list *list, u64 start,
		 struct diag *diag)
{
	u64 now = monotonic_ns();
	bool came = vec_find(entry, &list->entries, entry->uri), went = false;
	int err = 0;

	loader->read_before_poll = store->bytes_read;
	vec_for_each(entry, &loader->loaded.entries) {
		if (err || find(list, entry))
			continue;
		went = true;
		err = note(loader, store, entry, true, came ? loader->polled : now, diag);
	}
	vec_for_each(entry, &list->entries) {
		if (!err && entry->uri)
			err = fetch(loader, store, entry, diag)
				      ?: note(loader, store, entry, false,
					      went ? now : loader->polled, diag);
	}
	swap(loader->loaded, *list);
	loader->polled = start;
	return err;
}

int loader_poll(struct loader *loader, struct code_store *store, struct diag *diag)
{
	struct code_list list = {};
	u64 now = monotonic_ns();
	int err;

	if (!loader->anchor && now >= loader->next_search) {
		loader->anchor = remote_find_symbol(&loader->remote, ANCHOR_SYMBOL);
		loader->next_search = now + loader->search_interval;
		loader->search_interval = min(2 * loader->search_interval, LAST_SEARCH_INTERVAL);
	}
	if (!loader->anchor)
		return 0;

	err = read_list(loader, &list, diag) ?: apply(loader, store, &list, now, diag);
	free_list(&list);
	if (err == -ENOMEM)
		return diag_no_memory(diag);
	return err == -EAGAIN ? 0 : err;
}

int loader_unload_all(struct loader *loader, struct code_store *store, struct diag *diag)
{
	struct code_list none = {};
	int err = apply(loader, store, &none, monotonic_ns(), diag);

	free_list(&none);
	return err;
}
