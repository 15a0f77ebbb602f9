// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "base/io/tree.h"
#include "record/rocm/session.h"
#include "record/via/runtime.h"

static const struct runtime *const runtimes[RUNTIME_COUNT] = {
	[RUNTIME_ROCM] = &rocm_runtime,
	[RUNTIME_MESA] = &mesa_runtime,
	[RUNTIME_ROCPROFV3] = &rocprofv3_runtime,
};

void via_add_word(struct via *via, struct word_list *list, char *word)
{
	if (!word || vec_add(&list->words, word))
		via->out_of_memory = true;
}

void via_add_input(struct via *via, const char *path)
{
	path = pool_strdup(&via->pool, path);
	if (!path || vec_add(&via->inputs, path))
		via->out_of_memory = true;
}

int via_make_folder(struct via *via, const char *prefix, struct diag *diag)
{
	char *name = prefix ? pool_printf(&via->pool, "%sXXXXXX", prefix)
			    : pool_printf(&via->pool, "%s.parts-XXXXXX", via->request->data_path);

	if (!name)
		return diag_no_memory(diag);
	if (!mkdtemp(name))
		return diag_errno(diag, "cannot make the folder %s", name);
	/* The command may change its directory. */
	via->folder = realpath(name, NULL);
	if (!via->folder) {
		int err = diag_errno(diag, "%s", name);

		remove(name);
		return err;
	}
	return 0;
}

const char *via_request_problem(const struct via_request *request)
{
	const struct trace_options *trace = &request->trace;

	if (trace->counters || trace->spm_interval || trace->window_ns)
		return "a runtime takes no --counters, --spm-interval or --window; -e records through the module";
	if (request->runtime != RUNTIME_ROCM && request->range)
		return "--range needs --via rocm";
	return runtimes[request->runtime]->problem(request);
}

int via_prepare(struct via *via, const struct via_request *request, struct diag *diag)
{
	int err;

	*via = (struct via){ .request = request };
	err = runtimes[request->runtime]->prepare(via, diag);
	for (char *const *word = request->command; *word; word++)
		via_add_word(via, &via->argv, *word);
	/* Each list ends with NULL. */
	via->out_of_memory |= !vec_push(&via->argv.words) || !vec_push(&via->environment.words);
	return !err && via->out_of_memory ? diag_no_memory(diag) : err;
}

bool via_serve(struct via *via)
{
	if (via->rocm)
		rocm_serve(via->rocm);
	return via->rocm;
}

int via_collect(struct via *via, struct capture *capture, struct diag *diag)
{
	const struct runtime *runtime = runtimes[via->request->runtime];
	int err = runtime->collect ? runtime->collect(via, capture, diag)
				   : runtime->gather(via, diag);

	if (via->out_of_memory)
		return diag_no_memory(diag);
	if (!err && !runtime->collect)
		err = via_merge(via, runtime, capture, diag);
	if (err == -ENODATA)
		diag_prefix(diag, "nothing was traced");
	return err;
}

void via_close(struct via *via, bool keep_files)
{
	rocm_close(via->rocm);
	if (via->folder && !keep_files)
		tree_remove(via->folder);
	free(via->folder);
	vec_free(&via->argv.words);
	vec_free(&via->environment.words);
	vec_free(&via->inputs);
	pool_free(&via->pool);
	*via = (struct via){};
}
