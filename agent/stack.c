// SPDX-License-Identifier: MIT
/*
 * The CPU stack of a launch. Each module, place in one and stack of places is logged once, and the
 * recorder finds their names. A stack that has been seen before costs one lookup for each frame.
 */
#include <stdio.h>

#include "agent.h"
#include "unwind.h"

#define STACKS_MAX 65536
#define NOTE_ALIGNMENT 4
/* glibc takes an unlimited stack to reach down to the heap, which then grows into that room. */
#define DEEPEST_STACK GIB(64)

/* What is known of a return address. */
struct site {
	struct unwind_rule rule;
	u32 place; /* NO_INDEX outside every module, as in code that a JIT compiler made */
	bool in_python;
};

struct search {
	uintptr_t pc;
	struct site site;
	uintptr_t bias;
	struct log_module module;
	struct fingerprint identity;
};

/* An address may mean other code after any dlopen() or dlclose(), so these two are then emptied. */
static VEC(struct site) sites;
static struct map site_at;
static u64 loader_changes;

static struct map module_of, place_of, stack_of;

/*
 * glibc does not release the lock of dl_iterate_phdr() in a child, whose next dlopen() would hang.
 * So fork() waits for this one. Nothing allocates under it, as fork() may hold malloc's locks.
 */
static pthread_mutex_t loader_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_loader(void)
{
	pthread_mutex_lock(&loader_lock);
}

static void unlock_loader(void)
{
	pthread_mutex_unlock(&loader_lock);
}

__attribute__((constructor)) static void guard_forks(void)
{
	pthread_atfork(lock_loader, unlock_loader, unlock_loader);
}

static bool visit_modules(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data)
{
	int found;

	lock_loader();
	found = dl_iterate_phdr(visit, data);
	unlock_loader();
	return found;
}

static void forget_sites(void)
{
	sites.count = 0;
	map_free(&site_at);
}

void stack_reset(void)
{
	forget_sites();
	map_free(&module_of);
	map_free(&place_of);
	map_free(&stack_of);
}

static int count_changes(struct dl_phdr_info *module, size_t size __maybe_unused, void *changes)
{
	*(u64 *)changes = module->dlpi_adds + module->dlpi_subs;
	return true;
}

static void read_build_id(struct cursor notes, struct log_module *fields)
{
	const ElfW(Nhdr) * note;

	while ((note = (const void *)cursor_take(&notes, sizeof(*note)))) {
		const u8 *owner = cursor_take(&notes,
					      round_up((u64)note->n_namesz, NOTE_ALIGNMENT));
		const u8 *id = cursor_take(&notes, round_up((u64)note->n_descsz, NOTE_ALIGNMENT));

		if (owner && id && note->n_type == NT_GNU_BUILD_ID &&
		    note->n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(owner, ELF_NOTE_GNU, note->n_namesz) &&
		    note->n_descsz <= sizeof(fields->build_id)) {
			fields->build_id_size = note->n_descsz;
			memcpy(fields->build_id, id, note->n_descsz);
		}
	}
}

static int search_module(struct dl_phdr_info *module, size_t size __maybe_unused, void *data)
{
	struct search *search = data;

	if (module_memory(module, search->pc).overrun)
		return false;
	for (u32 i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
		struct cursor notes = module_memory(module, module->dlpi_addr + segment->p_vaddr);

		notes.left = min(notes.left, (size_t)segment->p_memsz);
		if (segment->p_type == PT_NOTE)
			read_build_id(notes, &search->module);
	}
	search->site.rule = unwind_find_rule(module, search->pc);
	search->site.in_python = !module_memory(module, python_address()).overrun;
	search->bias = module->dlpi_addr;
	fingerprint_add(&search->identity, module->dlpi_name, strlen(module->dlpi_name));
	fingerprint_add(&search->identity, &search->module, sizeof(search->module));
	/* Without a build ID, a module that is loaded again may be another. */
	fingerprint_add_word(&search->identity,
			     search->module.build_id_size ? 0 : module->dlpi_subs);
	return true;
}

/* The loader's name for a file may be empty or relative, so this asks the kernel. */
static u32 log_module(const struct search *search)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	const char *path = "";
	char *line = NULL;
	size_t room = 0;
	u32 index;

	while (maps && !*path && getline(&line, &room, maps) > 0) {
		char *rest;
		uintptr_t start = strtoul(line, &rest, 16);

		if (search->pc >= start && search->pc < strtoul(rest + 1, NULL, 16))
			path = strchrnul(rest, '/');
	}
	index = log_add(LOG_MODULE, &search->module, sizeof(search->module), path,
			strcspn(path, "\n"));
	free(line);
	if (maps)
		fclose(maps);
	return index;
}

static u32 find_place(const struct search *search)
{
	struct fingerprint key = search->identity;
	struct log_place fields = { .vaddr = search->pc - search->bias,
				    .module = map_get(&module_of, key.low, key.high) };
	u32 index;

	if (fields.module == NO_INDEX)
		fields.module = agent_remember(&module_of, key.low, key.high, log_module(search));
	index = map_get(&place_of, fields.module, fields.vaddr);
	if (index != NO_INDEX)
		return index;
	return agent_remember(&place_of, fields.module, fields.vaddr,
			      log_add(LOG_PLACE, &fields, sizeof(fields), NULL, 0));
}

/* NULL without memory. */
static const struct site *add_site(uintptr_t return_address)
{
	/* One byte back lies in the call, whose function may end with it. */
	struct search search = { .pc = return_address - 1, .site.place = NO_INDEX };

	if (visit_modules(search_module, &search))
		search.site.place = find_place(&search);
	if (vec_add(&sites, search.site) || map_set(&site_at, return_address, 0, sites.count - 1))
		return NULL;
	return vec_last(&sites);
}

/* 0 unless @sp lies in this thread's own stack: where a coroutine's ends is not known. */
static uintptr_t stack_end(uintptr_t sp)
{
	static __thread void *start;
	static __thread size_t size;
	static __thread bool asked;
	pthread_attr_t attributes;
	uintptr_t end;

	if (!asked && !pthread_getattr_np(pthread_self(), &attributes)) {
		pthread_attr_getstack(&attributes, &start, &size);
		pthread_attr_destroy(&attributes);
	}
	asked = true;
	end = (uintptr_t)start + size;
	return end - sp < min((u64)size, DEEPEST_STACK) ? end : 0;
}

/* The caller's. Asking for this function's frame address makes the compiler push the caller's. */
__attribute__((noinline)) static struct unwind_frame own_frame(void)
{
	struct unwind_frame frame = {};
#ifdef __x86_64__
	const uintptr_t *pushed = __builtin_frame_address(0);

	frame.fp = pushed[0];
	frame.pc = (uintptr_t)__builtin_return_address(0);
	frame.sp = (uintptr_t)(pushed + 2);
	frame.stack_end = stack_end(frame.sp);
#endif
	return frame;
}

/* The interpreter's own frames say nothing, so Python's take over from the first of those. */
static void walk(struct places *places, bool runs_python, const void *python_frame)
{
	struct unwind_frame frame = own_frame();
	bool is_whole = false;
	u64 changes = 0;

	visit_modules(count_changes, &changes);
	if (changes != loader_changes)
		forget_sites();
	loader_changes = changes;

	while (frame.stack_end) {
		u32 index = map_get(&site_at, frame.pc, 0);
		const struct site *site = index == NO_INDEX ? add_site(frame.pc)
							    : &sites.items[index];

		if (!site || site->place == NO_INDEX)
			break;
		if (runs_python && site->in_python) {
			is_whole = python_frame;
			break;
		}
		is_whole = site->rule.pc.base == BASE_UNDEFINED;
		if (is_whole || !places_add(places, site->place) ||
		    !unwind_step(&frame, &site->rule))
			break;
	}
	if (!is_whole)
		places_add(places, NO_INDEX);
}

u32 stack_of_launch(void)
{
	struct fingerprint key = {};
	const void *python_frame;
	bool runs_python = python_find_frame(&python_frame);
	struct places places;
	u32 index;

	places.count = 0;
	/* The walk takes the loader's lock, under which threadpoolctl waits for the GIL. */
	if (!python_frame || !python_has_gil())
		walk(&places, runs_python, python_frame);
	python_add_places(&places, python_frame);
	fingerprint_add(&key, places.items, places.count * sizeof(places.items[0]));
	index = map_get(&stack_of, key.low, key.high);
	if (index != NO_INDEX || stack_of.count == STACKS_MAX)
		return index;
	return agent_remember(&stack_of, key.low, key.high,
			      log_add(LOG_STACK, NULL, 0, places.items,
				      places.count * sizeof(places.items[0])));
}
