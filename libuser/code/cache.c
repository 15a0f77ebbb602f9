// SPDX-License-Identifier: MIT
/* Each fact is worked out once, under a lock, and published through an atomic flag. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "base/budget.h"
#include "base/map.h"
#include "base/text.h"
#include "code/loads.h"
#include "code/pasid_index.h"
#include "code/symbolize/helper.h"
#include "code/symbolize/memo.h"

/* Linkers start each segment on a new page, so code may lie past its offset in the file. */
#define LINKER_PADDING KIB(16)
/* About what a decoder and a profile keep for an instruction that ran. */
#define BYTES_PER_INSN 512
#define MANGLED_MAX KIB(64)

struct entry {
	_Atomic bool identified, measured, opened;
	bool reported;
	u32 canonical;
	u32 previous_of_size; /* the nearest earlier object of the same size, or NO_INDEX */
	u32 next_of_size;
	bool hashed;
	struct code_extent extent;
	struct code_image *image;
	char *error;
};

struct code_cache {
	const struct capture *capture;
	struct entry *entries;
	u32 object_count;
	u32 load_count;
	u64 stored_size;
	bool has_compressed;
	struct map by_number;
	struct pasid_index pasids;
	struct helper *helper;
	_Atomic bool out_of_memory;

	pthread_mutex_t lock; /* for the entries and the rest of this group */
	struct map by_hash, admitted;
	struct memo names;
	struct diag name_failure; /* the first */
	bool name_failure_reported;

	pthread_mutex_t index_lock; /* taken before @lock */
	_Atomic bool indexed;
	struct load_index loads;
};

static const struct code_address no_address = { .object = NO_INDEX };

static const struct source *object_source(const struct code_cache *cache, u32 object)
{
	return &cache->capture->objects.items[object].source;
}

static int index_objects(struct code_cache *cache)
{
	struct map last_of_size = { 0 };
	int err = 0;

	for (u32 i = 0; !err && i < cache->object_count; i++) {
		const struct code_object *object = &cache->capture->objects.items[i];
		u32 previous = map_get(&last_of_size, object->source.size, 0);

		cache->stored_size += source_stored_size(&object->source);
		cache->has_compressed |= object->source.zstd_size != 0;
		cache->entries[i].canonical = i;
		cache->entries[i].previous_of_size = previous;
		if (previous != NO_INDEX)
			cache->entries[previous].next_of_size = i;
		err = map_set(&last_of_size, object->source.size, 0, i);
		if (!err && object->process != NO_INDEX)
			err = map_set(&cache->by_number, object->process, object->number, i);
	}
	map_free(&last_of_size);
	return err;
}

struct code_cache *code_cache_new(const struct capture *capture)
{
	struct code_cache *cache = calloc(1, sizeof(*cache));

	if (!cache)
		return NULL;
	pthread_mutex_init(&cache->lock, NULL);
	pthread_mutex_init(&cache->index_lock, NULL);
	cache->capture = capture;
	cache->load_count = capture->loads.count;
	cache->entries = calloc(capture->objects.count + 1UL, sizeof(*cache->entries));
	if (cache->entries)
		cache->object_count = capture->objects.count;
	cache->helper = helper_new();
	if (!cache->entries || !cache->helper || index_objects(cache) ||
	    pasid_index_build(&cache->pasids, capture)) {
		code_cache_free(cache);
		return NULL;
	}
	return cache;
}

void code_cache_free(struct code_cache *cache)
{
	if (!cache)
		return;
	for (u32 i = 0; i < cache->object_count; i++) {
		image_close(cache->entries[i].image);
		free(cache->entries[i].error);
	}
	memo_free(&cache->names);
	helper_free(cache->helper);
	load_index_free(&cache->loads);
	pasid_index_free(&cache->pasids);
	map_free(&cache->by_number);
	map_free(&cache->by_hash);
	map_free(&cache->admitted);
	pthread_mutex_destroy(&cache->lock);
	pthread_mutex_destroy(&cache->index_lock);
	free(cache->entries);
	free(cache);
}

/* One that cannot be read stays a code of its own; opening it will say why. */
static void hash_object(struct code_cache *cache, u32 object)
{
	struct entry *entry = &cache->entries[object];
	struct diag ignored = { 0 };
	struct hash hash;
	u32 first;

	entry->hashed = true;
	if (source_hash(object_source(cache, object), &hash, &ignored))
		return;
	first = map_get(&cache->by_hash, hash.low, hash.high);
	if (first < object)
		entry->canonical = first;
	else if (map_set(&cache->by_hash, hash.low, hash.high, object))
		cache->out_of_memory = true;
}

/* Only an earlier object of the same size can be its original, so no other is read. */
static void identify(struct code_cache *cache, u32 object)
{
	const struct entry *entries = cache->entries;
	u32 at = object;

	if (entries[object].hashed || entries[object].previous_of_size == NO_INDEX)
		return;
	while (entries[at].previous_of_size != NO_INDEX &&
	       !entries[entries[at].previous_of_size].hashed)
		at = entries[at].previous_of_size;
	for (; at != object; at = entries[at].next_of_size)
		hash_object(cache, at);
	hash_object(cache, object);
}

static void measure(struct code_cache *cache, u32 object)
{
	const struct source *source = object_source(cache, object);
	struct code_extent *extent = &cache->entries[object].extent;
	struct diag ignored = { 0 };

	/* A broken object is reported only if something ran where it would have been. */
	if (image_extent(source, extent, &ignored))
		*extent = (struct code_extent){ 0, source->size + LINKER_PADDING };
}

static void open_object(struct code_cache *cache, u32 object)
{
	struct entry *entry = &cache->entries[object];
	struct diag diag = { 0 };

	if (image_open(object_source(cache, object), &entry->image, &diag))
		entry->error = strdup(diag.error);
}

static void once(struct code_cache *cache, _Atomic bool *done,
		 void (*work)(struct code_cache *cache, u32 object), u32 object)
{
	if (likely(atomic_load_explicit(done, memory_order_acquire)))
		return;
	pthread_mutex_lock(&cache->lock);
	if (!*done)
		work(cache, object);
	*done = true;
	pthread_mutex_unlock(&cache->lock);
}

u32 code_cache_canonical(struct code_cache *cache, u32 object)
{
	if (object >= cache->object_count)
		return NO_INDEX;
	once(cache, &cache->entries[object].identified, identify, object);
	return cache->entries[object].canonical;
}

const struct code_image *code_cache_image(struct code_cache *cache, u32 object)
{
	object = code_cache_canonical(cache, object);
	if (object == NO_INDEX)
		return NULL;
	once(cache, &cache->entries[object].opened, open_object, object);
	return cache->entries[object].image;
}

static struct code_extent extent_of(void *context, u32 object)
{
	struct code_cache *cache = context;

	if (object >= cache->object_count)
		return (struct code_extent){ 0 };
	once(cache, &cache->entries[object].measured, measure, object);
	return cache->entries[object].extent;
}

struct code_address code_cache_address(struct code_cache *cache, u32 object, u64 vaddr)
{
	struct code_extent extent = extent_of(cache, object);
	const struct code_image *image;

	if (vaddr - extent.vaddr >= extent.size)
		return no_address;
	image = code_cache_image(cache, object);
	if (!image || !image_has_code(image, vaddr))
		return no_address;
	return (struct code_address){ code_cache_canonical(cache, object), vaddr };
}

struct function_view {
	const struct code_symbol *symbol;
	const u8 *code;
};

static struct function_view function_at(struct code_cache *cache, struct code_address address)
{
	const struct code_image *image = code_cache_image(cache, address.object);
	struct function_view view = { .symbol = image_symbol_at(image, address.vaddr) };
	size_t size;

	if (view.symbol)
		view.code = image_code_at(image, view.symbol->vaddr, &size);
	return view;
}

/* Pipelines share shaders, so two objects may hold the one function that was at an address. */
static bool same_function(struct code_cache *cache, struct code_address a, struct code_address b)
{
	struct function_view left = function_at(cache, a), right = function_at(cache, b);

	return left.code && right.code && left.symbol->size == right.symbol->size &&
	       a.vaddr - left.symbol->vaddr == b.vaddr - right.symbol->vaddr &&
	       !strcmp(left.symbol->name, right.symbol->name) &&
	       !memcmp(left.code, right.code, left.symbol->size);
}

struct search {
	struct code_cache *cache;
	struct code_address found;
};

static bool consider(void *context, u32 object, u64 vaddr)
{
	struct search *search = context;
	struct code_address *found = &search->found;
	struct code_address next = code_cache_address(search->cache, object, vaddr);

	if (next.object == NO_INDEX || (next.object == found->object && next.vaddr == found->vaddr))
		return true;
	if (found->object != NO_INDEX && !same_function(search->cache, *found, next))
		return false;
	if (next.object < found->object)
		*found = next;
	return true;
}

static void index_loads(struct code_cache *cache)
{
	const struct capture *capture = cache->capture;

	pthread_mutex_lock(&cache->index_lock);
	if (!cache->indexed &&
	    load_index_build(&cache->loads, capture->loads.items, cache->load_count,
			     capture->processes.items, extent_of, cache))
		cache->out_of_memory = true;
	cache->indexed = true;
	pthread_mutex_unlock(&cache->index_lock);
}

struct code_address code_locate(struct code_cache *cache, const struct code_scope *scope, u64 pc,
				u64 known)
{
	struct search search = { cache, no_address };

	if (unlikely(!atomic_load_explicit(&cache->indexed, memory_order_acquire)))
		index_loads(cache);
	if (!load_index_search(&cache->loads, scope, pc, known, consider, &search))
		return no_address;
	return search.found;
}

u64 code_cache_stored_size(const struct code_cache *cache)
{
	return cache->stored_size;
}

bool code_cache_admit(struct code_cache *cache, struct code_address address)
{
	bool fits;

	/* Plain code takes at least a word for an instruction, so it cannot spend the budget. */
	if (!cache->has_compressed)
		return true;
	pthread_mutex_lock(&cache->lock);
	fits = !map_set(&cache->admitted, address.object, address.vaddr, 0) &&
	       cache->admitted.count <= budget_for(cache->stored_size) / BYTES_PER_INSN;
	pthread_mutex_unlock(&cache->lock);
	return fits;
}

u32 code_cache_numbered(struct code_cache *cache, u32 process, u64 number)
{
	return map_get(&cache->by_number, process, number);
}

u32 code_cache_owner(const struct code_cache *cache, u32 device, u32 pasid, u64 time)
{
	return pasid ? pasid_index_find(&cache->pasids, device, pasid, time) : NO_INDEX;
}

struct helper *code_cache_helper(const struct code_cache *cache)
{
	return cache->helper;
}

static const char *demangle(struct code_cache *cache, const char *name, size_t size,
			    struct hash key)
{
	struct buffer message = { 0 };
	struct diag diag = { 0 };
	bool fits = cache->names.size * NAME_COPIES <= budget_for(cache->stored_size);
	int err;

	buffer_add(&message, name, size);
	err = fits ? helper_ask(cache->helper, SERVICE_NAME, size, &message, &diag)
		   : diag_fail(&diag, EFBIG, "together they expand past the limit");
	/* A name of another language may start as those of C++ do, so that is no failure. */
	if (err && err != -EBADMSG && !*cache->name_failure.error)
		diag_set(&cache->name_failure, "%.64s...: %s", name, diag.error);
	if (fits)
		name = err ? memo_put(&cache->names, key, name, size)
			   : memo_put(&cache->names, key, message.bytes, message.size + 1);
	buffer_free(&message);
	return name;
}

const char *code_demangle(struct code_cache *cache, const char *name)
{
	size_t length = strnlen(name, MANGLED_MAX);
	struct hash key;

	if (!starts_with(name, "_Z") || length == MANGLED_MAX)
		return name;
	key = hash_bytes(name, length);
	pthread_mutex_lock(&cache->lock);
	name = memo_get(&cache->names, key) ?: demangle(cache, name, length + 1, key);
	pthread_mutex_unlock(&cache->lock);
	return name;
}

void code_cache_report(struct code_cache *cache, struct diag *diag)
{
	pthread_mutex_lock(&cache->lock);
	if (*cache->name_failure.error && !cache->name_failure_reported)
		diag_warn(diag, "some C++ names stay mangled, such as %s",
			  cache->name_failure.error);
	cache->name_failure_reported = *cache->name_failure.error;
	if (atomic_exchange(&cache->out_of_memory, false))
		diag_damage(diag, "out of memory while indexing code: some addresses are missing");
	for (u32 i = 0; i < cache->object_count; i++) {
		struct entry *entry = &cache->entries[i];
		const char *damage;

		if (!entry->opened || entry->reported)
			continue;
		damage = entry->image ? image_damage(entry->image) : entry->error ?: "out of memory";
		/* A cut was told of when the input was read. */
		if (damage && !losses_hold(&cache->capture->losses, damage))
			diag_damage(diag, "%s", damage);
		entry->reported = damage;
	}
	pthread_mutex_unlock(&cache->lock);
}
