// SPDX-License-Identifier: MIT
/* Names for addresses in this machine's programs and libraries, which stay open once asked about. */
#include <elfutils/libdwfl.h>
#include <sys/stat.h>

#include "base/budget.h"
#include "base/map.h"
#include "code/helper/dwarf.h"
#include "code/helper/services.h"

struct function {
	u64 start, size;
	const char *name;
};

/* One that could not be opened has nothing. */
struct module {
	/* By address. libdw would search them all for each request. */
	VEC(struct function) functions;
	struct line_table *lines; /* or NULL */
	Dwarf_Addr dwarf_bias;
};

static int compare_functions(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return cmp_int(a->start, b->start) ?: strcmp(b->name, a->name);
}

static int list_functions(struct module *module, Dwfl_Module *file)
{
	int count = dwfl_module_getsymtab(file);

	for (int i = 1; i < count; i++) {
		struct function function;
		GElf_Sym symbol;

		function.name = dwfl_module_getsym_info(file, i, &symbol, &function.start, NULL,
							NULL, NULL);
		if (!function.name || GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_size)
			continue;
		function.size = symbol.st_size;
		if (vec_add(&module->functions, function))
			return -ENOMEM;
	}
	vec_sort(&module->functions, compare_functions);
	return 0;
}

static bool is_same_build(Dwfl_Module *file, const struct host_request *request)
{
	const unsigned char *id;
	GElf_Addr vaddr;

	return !request->build_id_size ||
	       (dwfl_module_build_id(file, &id, &vaddr) == (int)request->build_id_size &&
		!memcmp(id, request->build_id, request->build_id_size));
}

/* libdw finds a separate file of debug information. It asks no server, as none is in our environment. */
static int open_module(struct module *module, const struct host_request *request, const char *path)
{
	static const Dwfl_Callbacks callbacks = { .find_elf = dwfl_build_id_find_elf,
						  .find_debuginfo = dwfl_standard_find_debuginfo };
	Dwfl *session = dwfl_begin(&callbacks);
	Dwfl_Module *file = session ? dwfl_report_elf(session, path, path, -1, 0, true) : NULL;
	Dwarf *dwarf;

	if (!file || dwfl_report_end(session, NULL, NULL) || !is_same_build(file, request)) {
		dwfl_end(session);
		return 0;
	}
	dwarf = dwfl_module_getdwarf(file, &module->dwarf_bias);
	module->lines = dwarf ? lines_of_host(dwarf) : NULL;
	return list_functions(module, file);
}

/* Its build ID says which file is meant, even once that has gone. NULL without memory. */
static struct module *find_module(const struct host_request *request, const char *path)
{
	static VEC(struct module) modules;
	static struct map module_of;
	struct hash key = hash_bytes(path, strlen(path));
	struct stat status = { 0 };
	bool exists = !stat(path, &status) && S_ISREG(status.st_mode);
	u32 index;

	key.high = request->build_id_size
			   ? hash_bytes(request->build_id, request->build_id_size).low
			   : hash_bytes(&status.st_mtim, sizeof(status.st_mtim)).low;
	limit_growth(budget_for((u64)status.st_size));
	index = map_get(&module_of, key.low, key.high);
	if (index != NO_INDEX)
		return &modules.items[index];
	if (!vec_push(&modules) || map_set(&module_of, key.low, key.high, modules.count - 1) ||
	    (exists && open_module(vec_last(&modules), request, path)))
		return NULL;
	return vec_last(&modules);
}

static const char *symbol_at(const struct module *module, u64 vaddr)
{
	const struct function *functions = module->functions.items;
	u32 after = bisect(at, 0, module->functions.count, functions[at].start <= vaddr);

	if (!after || vaddr - functions[after - 1].start >= functions[after - 1].size)
		return "";
	return functions[after - 1].name;
}

int serve_host(struct cursor request, struct buffer *reply, struct diag *diag __maybe_unused)
{
	const struct host_request *head = (const void *)cursor_take(&request, sizeof(*head));
	const struct module *module = find_module(head, (const char *)request.at);
	struct source_frame frames[SOURCE_FRAMES_MAX] = { { .function = "", .file = "" } };
	u32 count = 1;

	if (!module)
		return -ENOMEM;
	if (module->lines)
		count = max(count, lines_at(module->lines, head->vaddr - module->dwarf_bias, frames,
					    ARRAY_SIZE(frames)));
	/* DWARF leaves out the namespace of a static function, and a symbol does not. */
	if (*symbol_at(module, head->vaddr))
		frames[count - 1].function = symbol_at(module, head->vaddr);
	for (const struct source_frame *frame = frames; frame < frames + count; frame++) {
		buffer_u32(reply, frame->line);
		/* A part or copy that the compiler made, such as "solve.cold", is that function too. */
		buffer_add(reply, frame->function, strcspn(frame->function, ".@"));
		buffer_u8(reply, 0);
		buffer_add(reply, frame->file, strlen(frame->file) + 1);
	}
	return 0;
}
