// SPDX-License-Identifier: MIT
/*
 * While any recorder runs, a hidden file beside the output holds the job's state. POSIX locks on
 * it say who is alive: they end with a killed process, and NFS and Lustre pass them between hosts.
 * No clocks are compared.
 */
#include "cmd/record/job.h"

#include <fcntl.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/text.h"
#include "format/data/data.h"
#include "format/data/job.h"

/* Offsets in the hidden file that are locked. */
enum lock_byte {
	LOCK_STATE,   /* by the one who reads or changes it */
	LOCK_RUNNING, /* shared by all recorders */
	LOCK_RANKS,   /* from here on, one for each rank's file */
};

struct job_state {
	u32 id, key;
	u32 recorders;
	u32 files;	/* claimed so far; the first is the job's path itself */
	u32 is_resumed; /* taken up from files on disk, with nobody running */
};

static int lock_byte(const struct job *job, int command, short type, off_t offset)
{
	struct flock range = { .l_type = type, .l_start = offset, .l_len = 1 };

	return fcntl(job->lock, command, &range);
}

static bool others_are_running(const struct job *job)
{
	struct flock range = { .l_type = F_WRLCK, .l_start = LOCK_RUNNING, .l_len = 1 };

	return !fcntl(job->lock, F_GETLK, &range) && range.l_type != F_UNLCK;
}

static bool read_state(const struct job *job, struct job_state *state)
{
	*state = (struct job_state){ 0 };
	return !lock_byte(job, F_SETLKW, F_WRLCK, LOCK_STATE) &&
	       pread(job->lock, state, sizeof(*state), 0) >= 0;
}

static bool write_state(const struct job *job, const struct job_state *state)
{
	return pwrite(job->lock, state, sizeof(*state), 0) == sizeof(*state) &&
	       !lock_byte(job, F_SETLK, F_UNLCK, LOCK_STATE);
}

/* The last to leave removes the file, while it still holds LOCK_STATE. */
static void close_lock(struct job *job)
{
	if (!job->lock_path)
		return;
	if (!lock_byte(job, F_SETLKW, F_WRLCK, LOCK_STATE) && !others_are_running(job))
		unlink(job->lock_path);
	close(job->lock);
	job->lock_path = NULL;
}

/* Moves to @path, and takes its LOCK_STATE. On failure errno says why. */
static bool open_lock(struct job *job, const char *path, struct job_state *state)
{
	const char *leaf = path_leaf(path);
	const char *name = pool_printf(&job->names, "%.*s.%s.lock", (int)(leaf - path), path, leaf);
	struct stat opened, named;

	close_lock(job);
	job->path = path;
	while (name) {
		int failure;

		job->lock = open(name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, OUTPUT_MODE);
		if (job->lock < 0)
			return false;
		if (!read_state(job, state) || fstat(job->lock, &opened) || lstat(name, &named))
			failure = errno;
		else if (opened.st_ino != named.st_ino)
			failure = ESTALE;
		else
			failure = S_ISREG(opened.st_mode) && opened.st_nlink == 1 ? 0 : EEXIST;
		if (!failure) {
			job->lock_path = name;
			return true;
		}
		close(job->lock);
		errno = failure;
		/* Those two mean that it was removed while we waited for it. */
		if (failure != ENOENT && failure != ESTALE)
			return false;
	}
	return false;
}

static const char *part_name(struct job *job, u32 id, const char *kind, u32 number)
{
	const char *label = pool_printf(&job->names, "%s%u", kind, number);

	return label ? job_part_name(&job->names, job->path, id, label) : NULL;
}

static bool exists(const char *path)
{
	return path && !access(path, F_OK);
}

/* Whether the files on disk are those of this recorder's launcher, and lack only its rank. */
static bool can_resume(struct job *job, struct job_mark first)
{
	u32 rank = job->launcher.rank;

	return rank != NO_INDEX && first.id && first.key == job->launcher.key &&
	       first.rank_plus_one != rank + 1 && !exists(part_name(job, first.id, "rank", rank));
}

static u32 new_id(void)
{
	u32 id;

	return getrandom(&id, sizeof(id), GRND_INSECURE) == sizeof(id) && id ? id : (u32)getpid();
}

/* Brings @state up to date, and gives whether this recorder carries on a job that has begun. */
static bool find_job(struct job *job, struct job_state *state)
{
	struct job_mark first = job_mark_of_file(job->path);
	u32 key = job->launcher.key;

	if (!others_are_running(job)) {
		bool resumes = can_resume(job, first);

		*state = (struct job_state){ .id = resumes ? first.id : new_id(),
					     .key = key,
					     .files = resumes,
					     .is_resumed = resumes };
		return resumes;
	}
	/* This rank is on disk already, so those who resumed that job began a new one. */
	if (state->key == key && state->is_resumed && !can_resume(job, first))
		*state = (struct job_state){ .id = new_id(),
					     .key = key,
					     .recorders = state->recorders };
	return state->key == key;
}

/* "run.data" becomes "run.3f9a1c2e.data". */
static const char *variant_name(struct job *job, const char *path, const char *variant)
{
	size_t stem = path_stem_length(path);

	return variant ? pool_printf(&job->names, "%.*s.%s%s", (int)stem, path, variant,
				     path + stem)
		       : NULL;
}

/* On failure errno says why. */
static bool enter(struct job *job, const char *path, const char *spare)
{
	const char *const choices[] = { spare, path, spare };
	struct job_state state;

	/* Ranks that came earlier may have had to take the spare name, so that is looked at first. */
	for (size_t i = 0; i < ARRAY_SIZE(choices); i++) {
		if (!open_lock(job, choices[i], &state))
			return false;
		job->is_new = !find_job(job, &state);
		if (!job->is_new || (i && state.key == job->launcher.key))
			break;
	}
	state.recorders++;
	return !lock_byte(job, F_SETLK, F_RDLCK, LOCK_RUNNING) && write_state(job, &state);
}

/* Without locks, ranks can still keep out of each other's way by their numbers. */
static int go_alone(struct job *job, const char *path, struct diag *diag)
{
	u32 rank = job->launcher.rank;

	diag_set_errno(diag, "cannot lock %s, so other recorders will not be merged with this one",
		       path);
	diag_warn(diag, "%s", diag->error);
	close_lock(job);
	job->is_new = true;
	job->path = rank && rank != NO_INDEX
			    ? variant_name(job, path, pool_printf(&job->names, "rank%u", rank))
			    : path;
	return job->path ? 0 : diag_no_memory(diag);
}

int job_join(struct job *job, const char *path, const char *purpose, struct diag *diag)
{
	const char *spare;

	*job = (struct job){ .launcher = launcher_ask(purpose) };
	spare = variant_name(job, path, pool_printf(&job->names, "%08x", job->launcher.key));
	if (!spare)
		return diag_no_memory(diag);
	if (!enter(job, path, spare))
		return go_alone(job, path, diag);
	if (job->path == spare && job->is_new)
		diag_note(diag, "another job is recording to %s, so this one takes %s", path,
			  spare);
	return 0;
}

static const char *claim_part(struct job *job, struct job_state *state)
{
	u32 rank = job->launcher.rank;
	const char *name = part_name(job, state->id, "rank", rank);

	/* One rank may run several recorders. */
	if (rank != NO_INDEX && !exists(name) &&
	    !lock_byte(job, F_SETLK, F_WRLCK, LOCK_RANKS + (off_t)rank))
		return name;
	while (exists(name = part_name(job, state->id, "", state->files)))
		state->files++;
	return name;
}

int job_claim(struct job *job, const char **path, struct job_mark *mark, struct diag *diag)
{
	struct job_state state = { .id = new_id() };

	if (job->lock_path && !read_state(job, &state))
		return diag_errno(diag, "cannot read %s", job->lock_path);
	*mark = (struct job_mark){ .rank_plus_one = job->launcher.rank + 1 };
	if (state.files++) {
		*path = claim_part(job, &state);
	} else {
		const char *old = pool_printf(&job->names, "%s" DATA_OLD_SUFFIX, job->path);

		job->expired_id = old ? job_mark_of_file(old).id : 0;
		mark->id = state.id;
		mark->key = state.key;
		mark->recorders = state.recorders;
		*path = job->path;
	}
	if (job->lock_path && !write_state(job, &state))
		return diag_errno(diag, "cannot write %s", job->lock_path);
	job->claimed_id = state.id;
	return *path ? 0 : diag_no_memory(diag);
}

bool job_leave(struct job *job)
{
	struct job_state state = { .id = job->claimed_id };

	job_remove_parts(job->path, job->expired_id);
	if (job->lock_path && !read_state(job, &state))
		return false;
	if (!job->lock_path || !others_are_running(job))
		return state.id && job_mark_of_file(job->path).id == state.id;
	state.recorders -= !job->claimed_id;
	/* Before the state is let go, or the next to leave would not know that it is the last. */
	lock_byte(job, F_SETLK, F_UNLCK, LOCK_RUNNING);
	write_state(job, &state);
	close(job->lock);
	job->lock_path = NULL;
	return false;
}

void job_free(struct job *job)
{
	close_lock(job);
	pool_free(&job->names);
}
