// SPDX-License-Identifier: MIT
#include "base/text.h"
#include "code/object/image.h"
#include "format/att/code.h"
#include "format/code/match.h"

#define TABLE_SUFFIX "_kernel.txt"

static int set_text(struct att_code *code, struct map *map, const char *text, size_t length,
		    u32 index)
{
	return map_set_bytes(map, text, length, index) ? diag_no_memory(code->reading->diag) : 0;
}

/* Code objects are recognised by content. This saves opening thousands of files that are none. */
static bool is_never_code(const char *leaf)
{
	return ends_with(leaf, ATT_SUFFIX) || ends_with(leaf, ".csv") || ends_with(leaf, ".json") ||
	       ends_with(leaf, ".txt");
}

/* Whether it is named as profilers name the objects that they save. Any file may end in a number. */
static bool is_numbered(const struct att_name *name)
{
	return name->number && strstr(name->leaf, "code_object");
}

/* A bundle with one object stands for that object. */
static int look_inside(struct reading *reading, struct att_object *object)
{
	struct embedded_objects found = { 0 };
	int err = embedded_find(&reading->unpacked->spill, &object->source, &found, reading->diag);

	if (found.list.count == 1) {
		object->source = found.list.items->source;
		object->target = found.list.items->target;
		object->is_container = false;
	}
	vec_free(&found.list);
	return err;
}

static int consider_object(struct att_code *code, const char *path)
{
	struct reading *reading = code->reading;
	struct att_object object = { .added = NO_INDEX }, *slot;
	int err = reading_look(reading, path, &object.source, reading->diag);

	if (!err) {
		err = image_identify(&object.source, &object.target, reading->diag);
		object.is_container = err == -ENOEXEC && may_embed_code(&object.source);
	}
	if (err && !object.is_container) {
		/* Batch systems call their logs *.out too. */
		bool expected = (strstr(path_leaf(path), "code_object") &&
				 ends_with(path, ".out")) ||
				ends_with(path, ".hsaco");

		return expected || err == -ENOMEM ? diag_contain(reading->diag, err) : 0;
	}
	err = reading_open(reading, path, &object.source);
	if (err)
		return diag_contain(reading->diag, err);
	path = pool_strdup(&reading->capture->pool, path_leaf(path));
	slot = path ? vec_push(&code->objects) : NULL;
	if (!slot)
		return diag_no_memory(reading->diag);
	object.name = att_object_name(path);
	*slot = object;
	return set_text(code, &code->by_name, object.name.leaf, strlen(object.name.leaf),
			vec_index(&code->objects, slot));
}

static int read_load_list(struct att_code *code, const char *path)
{
	struct diag *diag = code->reading->diag;
	struct source source;

	return diag_contain(diag, reading_open(code->reading, path, &source)
					  ?: load_list_read(&code->loads, &source, diag));
}

static struct att_object *listed_object(const struct att_code *code, const struct listed_load *load)
{
	u32 index = map_get_text(&code->by_name, load->name);

	return index == NO_INDEX ? NULL : &code->objects.items[index];
}

static void mark_listed(const struct att_code *code, const char *list)
{
	const struct listed_load *first = NULL;
	u32 count = 0;

	vec_for_each(load, &code->loads.loads) {
		struct att_object *object = listed_object(code, load);

		if (object)
			object->is_listed = true;
		else if (!count++)
			first = load;
	}
	if (first)
		diag_warn(code->reading->diag,
			  "%s: line %u: there is no code object called \"%s\" beside it%s", list,
			  first->line, first->name, count > 1 ? ", and it names others too" : "");
}

static int link_processes(struct att_code *code)
{
	int err = 0;

	for (u32 i = code->objects.count; !err && i--;) {
		struct att_object *object = &code->objects.items[i];
		const struct att_name *name = &object->name;

		object->next_of_process = map_get_bytes(&code->first_of_process, name->leaf,
							name->process_length);
		err = set_text(code, &code->first_of_process, name->leaf, name->process_length, i);
	}
	return err;
}

int att_code_find(struct att_code *code, const struct folder *folder)
{
	const char *list = NULL;
	int err = 0;

	code->folder = folder;
	for (u32 i = 0; !err && i < folder->files.count; i++) {
		const char *path = folder->files.items[i], *leaf = path_leaf(path);

		if (!strcasecmp(leaf, ATT_LOAD_LIST))
			list = path;
		else if (ends_with(leaf, TABLE_SUFFIX))
			err = set_text(code, &code->tables, leaf,
				       strlen(leaf) - strlen(TABLE_SUFFIX), i);
		else if (!is_never_code(leaf))
			err = consider_object(code, path);
	}
	if (!err && list) {
		err = read_load_list(code, list);
		mark_listed(code, list);
	}
	vec_for_each(object, &code->objects) {
		if (!err && object->is_container &&
		    (object->is_listed || is_numbered(&object->name)))
			err = look_inside(code->reading, object);
	}
	return err ?: link_processes(code);
}

void att_code_free(struct att_code *code)
{
	vec_free(&code->objects);
	map_free(&code->by_name);
	map_free(&code->first_of_process);
	map_free(&code->tables);
	map_free(&code->numbers);
	load_list_free(&code->loads);
}

const char *att_code_table(const struct att_code *code, const struct att_name *trace)
{
	u32 index = map_get_bytes(&code->tables, trace->leaf, trace->stem_length);

	return index == NO_INDEX ? NULL : code->folder->files.items[index];
}

static bool was_added(const struct att_code *code, const struct att_object *object, u32 process)
{
	return object->added != NO_INDEX &&
	       code->reading->capture->objects.items[object->added].process == process;
}

static int add_object(struct att_code *code, struct att_object *object, u64 number,
		      struct att_process *process)
{
	struct reading *reading = code->reading;

	if (object->is_container || was_added(code, object, process->index))
		return 0;
	/* Check for a cut file now: a conversion copies code without ever parsing it. */
	if (object->added == NO_INDEX &&
	    diag_contain(reading->diag, image_check_end(&object->source, reading->diag)))
		return -ENOMEM;
	if (object->target && !process->targets[object->target->generation])
		process->targets[object->target->generation] = object->target;
	object->added = reading_next(reading, objects);
	if (map_set(&code->numbers, process->index, number, object->added))
		return diag_no_memory(reading->diag);
	return reading_add(reading, objects,
			   (struct code_object){ .origin = reading->origin,
						 .process = process->index,
						 .number = number,
						 .name = object->name.leaf,
						 .source = object->source });
}

static int add_loads(struct att_code *code, const struct load_list *list, u32 process)
{
	vec_for_each(load, &list->loads) {
		const struct att_object *object = listed_object(code, load);

		if (object && was_added(code, object, process) &&
		    reading_add(code->reading, loads,
				(struct code_load){ .process = process,
						    .object = object->added,
						    .base = load->address & GPU_ADDRESS_MASK }))
			return -ENOMEM;
	}
	return 0;
}

static int add_from_table(struct att_code *code, const char *path, struct att_process *process)
{
	struct diag *diag = code->reading->diag;
	struct load_list table = { 0 };
	struct source source;
	int err = diag_contain(diag, reading_open(code->reading, path, &source)
					     ?: load_list_read_rocprofv2(&table, &source, diag));

	process->dispatch = table.dispatch;
	vec_for_each(load, &table.loads) {
		struct att_object *object = listed_object(code, load);

		if (!err && object)
			err = add_object(code, object, load->number, process);
	}
	err = err ?: add_loads(code, &table, process->index);
	load_list_free(&table);
	return err;
}

/* The first object with a number keeps it. A later one is used only if it is listed, or fits. */
static int add_if_placed(struct att_code *code, struct att_object *object,
			 struct att_process *process)
{
	u64 number = object->name.number;
	bool is_taken = map_get(&code->numbers, process->index, number) != NO_INDEX;

	if (object->is_listed)
		return add_object(code, object, is_taken ? 0 : number, process);
	return is_numbered(&object->name) && !is_taken ? add_object(code, object, number, process)
						       : 0;
}

static int add_chain(struct att_code *code, const char *name, size_t length,
		     struct att_process *process)
{
	u32 next = map_get_bytes(&code->first_of_process, name, length);
	int err = 0;

	while (!err && next != NO_INDEX) {
		struct att_object *object = &code->objects.items[next];

		err = add_if_placed(code, object, process);
		next = object->next_of_process;
	}
	return err;
}

/* An object whose name has no process prefix belongs to every process, after rocprofv3's own. */
static int add_by_name(struct att_code *code, const struct att_name *trace,
		       struct att_process *process)
{
	int err = 0;

	if (trace->process_length)
		return add_chain(code, trace->leaf, trace->process_length, process)
			       ?: add_chain(code, "", 0, process);
	vec_for_each(object, &code->objects) {
		if (!err && object->name.process_length)
			err = add_if_placed(code, object, process);
	}
	return err ?: add_chain(code, "", 0, process);
}

static void number_the_rest(struct capture *capture, u32 first)
{
	struct code_object *objects = capture->objects.items;
	u64 highest = 0;

	for (u32 i = first; i < capture->objects.count; i++)
		highest = max(highest, objects[i].number);
	for (u32 i = first; i < capture->objects.count; i++)
		objects[i].number = objects[i].number ?: ++highest;
}

int att_code_add_process(struct att_code *code, const struct att_name *trace,
			 struct att_process *process)
{
	struct reading *reading = code->reading;
	const char *table = att_code_table(code, trace);
	u32 first = reading_next(reading, objects);
	int err;

	*process = (struct att_process){ 0 };
	err = reading_add_process(reading, att_name_pid(trace), &process->index);
	if (!err && table)
		err = add_from_table(code, table, process);
	if (!err && first == reading_next(reading, objects))
		err = add_by_name(code, trace, process);
	number_the_rest(reading->capture, first);
	return err ?: add_loads(code, &code->loads, process->index);
}

int att_code_match_rest(struct att_code *code, u32 first_stream)
{
	struct diag *diag = code->reading->diag;
	struct loose_code loose = { 0 };
	int err = 0;

	/* rocprofv3 also saves the code of processes that it did not trace. */
	vec_for_each(object, &code->objects) {
		if (!err && object->added == NO_INDEX &&
		    (!object->name.process_length || object->is_container))
			err = loose_code_add(&loose, &object->source, diag);
	}
	err = err ?: code_match(code->reading, first_stream, &loose);
	if (!err)
		loose_code_tell(&loose, code->reading);
	loose_code_free(&loose);
	return err;
}
