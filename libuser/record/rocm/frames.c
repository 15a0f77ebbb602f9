// SPDX-License-Identifier: MIT
/*
 * Turns the stacks and ranges in an agent's log into the capture's frames. Their names are found
 * at once and stored, so the capture needs none of the program's files.
 */
#include <assert.h>
#include <fnmatch.h>

#include "base/text.h"
#include "code/symbolize/lines.h"
#include "record/rocm/session.h"

/* Frames in these files only lead into a thread, or from a call of HIP to the queue, and are left out. */
static const char *const plumbing[] = {
	AGENT_LIBRARY,	 "libhsa-runtime*", "libamdhip*", "libamdocl*",	    "librocprofiler*",
	"libroctracer*", "libc.so*",	    "libc-2*",	  "libpthread*",    "ld-*.so*",
	"libstdc++*",	 "libffi*",	    "_ctypes.*",  "lib[at]san.so*",
};

/* clang puts such a function between <<<...>>> and HIP. */
#define LAUNCH_STUB "__device_stub__"

/* Code that launches on its caller's behalf. The first pattern that fits a path decides. */
static const struct {
	const char *pattern;
	enum frame_kind kind;
} owners[] = {
	{ "*-packages/torch/*", FRAME_LIBRARY },
	{ "*-packages/triton/*", FRAME_LIBRARY },
	{ "*-packages/jax*", FRAME_LIBRARY },
	{ "*-packages/cupy*", FRAME_LIBRARY },
	{ "*-packages/tensorflow/*", FRAME_LIBRARY },
	{ "*/__triton_launcher*", FRAME_LIBRARY },
	{ "*/torchinductor_*", FRAME_LIBRARY },
	{ "*/libroc*.so*", FRAME_LIBRARY },
	{ "*/libhip*.so*", FRAME_LIBRARY },
	{ "*/libMIOpen.so*", FRAME_LIBRARY },
	{ "*/librccl.so*", FRAME_LIBRARY },
	{ "*-packages/*", FRAME_PROGRAM },
	{ "*/lib/python3*", FRAME_LIBRARY },
	{ "<frozen *", FRAME_LIBRARY },
	{ "*/include/c++/*", FRAME_LIBRARY },
	{ "/opt/rocm*", FRAME_LIBRARY },
	{ "/usr/include/*", FRAME_LIBRARY },
	{ "/usr/lib*", FRAME_LIBRARY },
	{ "/lib*", FRAME_LIBRARY },
};

static enum frame_kind kind_of_path(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(owners); i++) {
		if (!fnmatch(owners[i].pattern, path, 0))
			return owners[i].kind;
	}
	return FRAME_PROGRAM;
}

static bool is_plumbing(const char *path)
{
	return array_find(pattern, plumbing, !fnmatch(*pattern, path_leaf(path), 0));
}

static int name_frame(struct rocm_session *session, struct host_frame *frame, const char *name,
		      const char *file)
{
	return launch_writer_name(&session->launch_writer, &session->capture, name, &frame->name)
		       ?: launch_writer_name(&session->launch_writer, &session->capture, file,
					     &frame->file);
}

/* Each makes *@innermost a frame inside the one that it was. */
static int nest(struct rocm_session *session, struct host_frame frame, u32 *innermost)
{
	frame.outer = *innermost;
	return launch_writer_frame(&session->launch_writer, &session->capture, frame, innermost);
}

static int nest_named(struct rocm_session *session, enum frame_kind kind, const char *name,
		      u32 *innermost)
{
	struct host_frame frame = { .kind = kind };

	return name_frame(session, &frame, name, "") ?: nest(session, frame, innermost);
}

int rocm_add_module(struct rocm_session *session, struct rocm_process *process,
		    const struct log_module *identity, const char *path)
{
	static const char deleted[] = " (deleted)";
	size_t length = strlen(path) - (ends_with(path, deleted) ? strlen(deleted) : 0);

	if (identity->build_id_size > sizeof(identity->build_id))
		return -EBADMSG;
	path = pool_strndup(&session->pool, path, length);
	return path ? vec_add(&process->modules, (struct rocm_module){ *identity, path, false })
		    : -ENOMEM;
}

static const char *take_text(struct cursor *in)
{
	return in->left ? (const char *)cursor_take(in, strnlen((const char *)in->at, in->left) + 1)
			: NULL;
}

/* Leaves the helper's reply in @message; or one frame with no name, if the file defeats it. */
static void ask_helper(struct rocm_session *session, struct rocm_module *module, u64 vaddr,
		       struct buffer *message)
{
	struct host_request request = { vaddr, module->identity.build_id_size, {} };
	struct diag problem = {};

	static_assert(sizeof(request.build_id) == AGENT_BUILD_ID_MAX, "a build ID must fit");
	memcpy(request.build_id, module->identity.build_id, sizeof(request.build_id));
	buffer_add(message, &request, sizeof(request));
	buffer_add(message, module->path, strlen(module->path) + 1);
	if (!module->unreadable &&
	    helper_ask(code_cache_helper(session->names), SERVICE_HOST, 0, message, &problem)) {
		module->unreadable = true;
		diag_warn(session->diag, "cannot name the functions of %s: %s", module->path,
			  problem.error);
	}
	if (module->unreadable) {
		message->size = 0;
		buffer_extend(message, sizeof(u32) + 2 * sizeof(""));
	}
}

/* Fills @frames, innermost first. */
static int symbolize(struct rocm_session *session, struct rocm_module *module, u64 vaddr,
		     struct host_frame frames[SOURCE_FRAMES_MAX], u32 *count)
{
	const char *binary = path_leaf(module->path);
	const char *address = pool_printf(&session->pool, "%s+%#" PRIx64, binary, vaddr);
	struct buffer message = {};
	struct cursor in;
	int err;

	ask_helper(session, module, vaddr, &message);
	err = message.failed || !address ? -ENOMEM : 0;
	for (in = cursor_over(message.bytes, message.size); !err && *count < SOURCE_FRAMES_MAX;) {
		struct host_frame frame = { .line = cursor_u32(&in) };
		const char *function = take_text(&in), *file = take_text(&in);

		if (!function || !file)
			break;
		if (strstr(function, LAUNCH_STUB))
			continue;
		frame.kind = max(kind_of_path(module->path), kind_of_path(file));
		err = name_frame(session, &frame, *function ? function : address,
				 frame.line ? file : binary);
		frames[(*count)++] = frame;
	}
	buffer_free(&message);
	return err;
}

int rocm_add_place(struct rocm_session *session, struct rocm_process *process,
		   const struct log_place *place, const char *names, size_t size)
{
	struct host_frame frames[SOURCE_FRAMES_MAX];
	struct rocm_place found = {};
	int err = 0;

	if (place->module == NO_INDEX) {
		const char *file = names + min(strlen(names) + 1, size);

		frames[found.frame_count++] = (struct host_frame){ .kind = kind_of_path(file),
								   .line = place->line };
		err = name_frame(session, frames, names, file);
	} else if (place->module >= process->modules.count) {
		return -EBADMSG;
	} else if (!is_plumbing(process->modules.items[place->module].path)) {
		err = symbolize(session, &process->modules.items[place->module], place->vaddr,
				frames, &found.frame_count);
	}
	if (!err && found.frame_count) {
		found.frames = pool_copy(&session->pool, frames,
					 found.frame_count * sizeof(*frames));
		err = found.frames ? 0 : -ENOMEM;
	}
	return err ?: vec_add(&process->places, found);
}

int rocm_add_stack(struct rocm_session *session, struct rocm_process *process, const u32 *places,
		   size_t count)
{
	u32 innermost = NO_INDEX;
	int err = count > AGENT_STACK_MAX ? -EBADMSG : 0;

	while (!err && count--) {
		const struct rocm_place *place;

		if (places[count] == NO_INDEX) {
			err = nest_named(session, FRAME_LIBRARY, UNKNOWN_FRAME_NAME, &innermost);
			continue;
		}
		if (places[count] >= process->places.count)
			return -EBADMSG;
		place = &process->places.items[places[count]];
		for (u32 i = place->frame_count; !err && i--;)
			err = nest(session, place->frames[i], &innermost);
	}
	if (!err && innermost == NO_INDEX)
		err = nest_named(session, FRAME_LIBRARY, "[a thread of the runtime]", &innermost);
	return err ?: vec_add(&process->stacks, innermost);
}

int rocm_add_range(struct rocm_session *session, struct rocm_process *process, u32 outer,
		   const char *name)
{
	u32 frame = outer < process->ranges.count ? process->ranges.items[outer] : NO_INDEX;

	if (outer != NO_INDEX && frame == NO_INDEX)
		return -EBADMSG;
	return nest_named(session, FRAME_RANGE, *name ? name : "[unnamed]", &frame)
		       ?: vec_add(&process->ranges, frame);
}

int rocm_find_frames(struct rocm_session *session, const struct rocm_process *process,
		     const struct log_launch *logged, struct launch_record *launch)
{
	u32 stack = NO_INDEX;
	int err = 0;

	if (logged->range < process->ranges.count)
		launch->range_plus_one = process->ranges.items[logged->range] + 1;
	if (logged->stack < process->stacks.count)
		stack = process->stacks.items[logged->stack];
	else
		err = nest_named(session, FRAME_LIBRARY, UNKNOWN_FRAME_NAME, &stack);
	launch->stack_plus_one = stack + 1;
	return err;
}
