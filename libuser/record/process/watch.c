// SPDX-License-Identifier: MIT
#include "record/process/watch.h"

#include "record/origin.h"
#include "record/system.h"

#define SEARCH_INTERVAL_NS NSEC_PER_SEC
/* Routine searches and polls rest this many times as long as they took. */
#define REST_PER_WORK 10
#define COMMAND_MAX 64
#define MAX_SEARCH_TRIES 3
#define STILL_HELD UINT64_MAX

static struct address_space *space_of(struct watch *watch, u32 gpu, u32 pasid)
{
	return map_item(&watch->spaces, &watch->space_index, gpu, pasid,
			{ gpu, pasid, .process = NO_INDEX });
}

static int set_owner(struct watch *watch, struct address_space *space, u32 process, u64 time,
		     struct diag *diag)
{
	struct capture *capture = watch->code.capture;

	if (space->process == process)
		return 0;
	if (!vec_push(&capture->pasid_owners))
		return diag_no_memory(diag);
	/* The intervals of two polls overlap, and owners must stay in order. */
	space->owned_from = max(space->owned_from, time);
	space->process = process;
	*vec_last(&capture->pasid_owners) = (struct pasid_owner){ watch->first_device + space->gpu,
								  space->pasid, process,
								  space->owned_from };
	return 0;
}

/* Gives a PASID to the unknown process. PASIDs are reused, so its last owner must not keep it. */
static int disown(struct watch *watch, struct address_space *space, u64 time, struct diag *diag)
{
	struct capture *capture = watch->code.capture;

	if (!watch->stranger) {
		int err = origin_add_process(capture, 0, "", diag);

		if (err)
			return err;
		watch->stranger = capture->processes.count;
	}
	return set_owner(watch, space, watch->stranger - 1, time, diag);
}

/* Starts to follow @pid's code, unless we do already. Gives its index in the capture. */
static int follow(struct watch *watch, u32 pid, u32 *process, struct diag *diag)
{
	struct capture *capture = watch->code.capture;
	char command[COMMAND_MAX];
	int err;

	vec_for_each(loader, &watch->loaders) {
		*process = loader->process;
		if (loader->remote.pid == pid)
			return 0;
	}
	*process = capture->processes.count;
	if (!vec_push(&watch->loaders))
		return diag_no_memory(diag);

	watch->next_poll = 0;
	err = loader_open(vec_last(&watch->loaders), pid, *process, watch->searched, diag);
	/* Opening its memory waits for an exec that is under way, so this is that program's name. */
	read_text(command, sizeof(command), "/proc/%u/comm", pid);
	if (err && err != -ENOENT && err != -ESRCH)
		diag_warn(diag, "%s; the code of %s will be missing", diag->error, command);
	err = origin_add_process(capture, pid, command, diag);
	if (err)
		loader_close(&watch->loaders.items[--watch->loaders.count]);
	return err;
}

static int take_space(struct watch *watch, struct address_space *space, u32 pid, u64 since,
		      struct diag *diag)
{
	u64 from = space->pid ? since : max(since, space->until);
	u32 process;
	int err;

	space->held = true;
	/* Its loader may be gone, and it would then pass for a new program with the same pid. */
	if (space->pid == pid && client_is_exiting(pid))
		return 0;
	err = follow(watch, pid, &process, diag);
	if (err)
		return err;

	/* We cannot tell when the PASID changed hands, so neither owner gets the time in doubt. */
	if (space->pid && space->process != process) {
		err = disown(watch, space, since, diag);
		from = watch->clients_time;
	}
	if (space->until < since)
		space->since = since;
	space->until = STILL_HELD;
	space->pid = pid;
	return err ?: set_owner(watch, space, process, from, diag);
}

/* A forked child shares its parent's PASID, which stays the parent's for as long as that has it. */
static int assign_spaces(struct watch *watch, u64 since, struct diag *diag)
{
	vec_for_each(space, &watch->spaces)
		space->held = false;
	for (int newcomers = 0; newcomers <= 1; newcomers++) {
		vec_for_each(client, &watch->clients.clients) {
			struct address_space *space = space_of(watch, client->gpu, client->pasid);
			int err;

			if (!space)
				return diag_no_memory(diag);
			if (space->held || (!newcomers && space->pid != client->pid))
				continue;
			err = take_space(watch, space, client->pid, since, diag);
			if (err)
				return err;
		}
	}
	return 0;
}

static void release_space(struct address_space *space, u64 time)
{
	space->pid = 0;
	space->until = time;
	space->searched_for = false;
}

/* Searches again if a GPU was opened or closed meanwhile, since the list may be inconsistent. */
static int find_clients(struct watch *watch, u64 fingerprint, struct diag *diag)
{
	int tries = 0, err;

	do {
		watch->fingerprint = fingerprint;
		err = clients_find(&watch->clients, watch->gpus, &watch->scope, diag);
		watch->clients_time = monotonic_ns();
		fingerprint = clients_fingerprint(watch->gpus);
	} while (!err && fingerprint != watch->fingerprint && ++tries < MAX_SEARCH_TRIES);
	return err;
}

static int search(struct watch *watch, u64 fingerprint, u64 since, struct diag *diag)
{
	u64 start = monotonic_ns(), end;
	int err = find_clients(watch, fingerprint, diag) ?: assign_spaces(watch, since, diag);

	vec_for_each(space, &watch->spaces) {
		if (space->pid && !space->held)
			release_space(space, watch->clients_time);
	}
	end = monotonic_ns();
	watch->searched = start;
	watch->next_search = end + max(SEARCH_INTERVAL_NS, (end - start) * REST_PER_WORK);
	watch->wanted = false;
	return err;
}

static int drop_ended(struct watch *watch, struct diag *diag)
{
	for (u32 i = watch->loaders.count; i--;) {
		struct loader *loader = &watch->loaders.items[i];
		int err;

		if (!remote_has_ended(&loader->remote))
			continue;
		err = loader_unload_all(loader, &watch->code, diag);
		loader_close(loader);
		*loader = watch->loaders.items[--watch->loaders.count];
		/* After an exec, the same pid may still have the GPU open. */
		watch->wanted = true;
		if (err)
			return err;
	}
	return 0;
}

static int poll_code(struct watch *watch, struct diag *diag)
{
	const struct capture *capture = watch->code.capture;
	u32 loads = capture->loads.count;
	u64 start = monotonic_ns(), cost;
	int err = 0;

	if (start < watch->next_poll)
		return 0;
	vec_for_each(loader, &watch->loaders)
		err = err ?: loader_poll(loader, &watch->code, diag);
	/* Fetching new code is slow but rare, and more is likely to follow. */
	if (loads != capture->loads.count)
		return err;
	/* One slow poll may have been preempted, and a long rest could miss a whole program. */
	cost = monotonic_ns() - start;
	watch->next_poll = start + min(cost, watch->last_poll_cost) * REST_PER_WORK;
	watch->last_poll_cost = cost;
	return err;
}

int watch_notice(struct watch *watch, u32 gpu, u32 pasid, struct diag *diag)
{
	struct address_space *space = space_of(watch, gpu, pasid);

	if (!space)
		return diag_no_memory(diag);
	if (pasid && !space->pid && !space->searched_for)
		watch->wanted = space->searched_for = true;
	return 0;
}

int watch_refresh(struct watch *watch, u64 since, struct diag *diag)
{
	u64 fingerprint = clients_fingerprint(watch->gpus);
	int err = drop_ended(watch, diag);

	if (!err && (watch->wanted || fingerprint != watch->fingerprint ||
		     monotonic_ns() >= watch->next_search))
		err = search(watch, fingerprint, since, diag);
	return err ?: poll_code(watch, diag);
}

int watch_admit(struct watch *watch, u32 gpu, u32 pasid, u64 time, struct diag *diag)
{
	struct address_space *space = space_of(watch, gpu, pasid);

	if (!space)
		return diag_no_memory(diag);
	if (watch->scope.count)
		return time >= space->since && time < space->until;
	if (space->process == NO_INDEX || time < space->until)
		return 1;
	return disown(watch, space, space->until, diag) ?: 1;
}

void watch_free(struct watch *watch)
{
	vec_for_each(loader, &watch->loaders)
		loader_close(loader);
	vec_free(&watch->loaders);
	vec_free(&watch->spaces);
	map_free(&watch->space_index);
	vec_free(&watch->clients.clients);
	code_store_free(&watch->code);
}
