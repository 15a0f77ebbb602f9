// SPDX-License-Identifier: MIT
/*
 * The Python functions on the launching thread's stack. PyTorch and ctypes launch without the GIL,
 * which CPython's calls for frames need; and waiting for it here, under the queue's lock, could
 * deadlock. So the frames are read where they lie, as faulthandler does. Only this thread pushes
 * and pops them, each keeps its code object alive, and what is read of that never changes.
 */
#include <dlfcn.h>
#include <stdio.h>

#include "agent.h"

#define PLACES_MAX 262144

/* Offsets that all these versions share, in an object and in a string. */
#define OBJECT_TYPE 8
#define REFERENCE_TAG ((uintptr_t)3)
#define STRING_LENGTH 16
#define STRING_STATE 32
#define STATE_CHARACTER_SIZE GENMASK(4, 2)
#define STATE_COMPACT BIT(5)
#define STATE_ASCII BIT(6)
/* A frame with this owner or a later one only marks a call from C. */
#define OWNED_BY_INTERPRETER 3
/* A byte of a file name that is not UTF-8 is held as one of these. */
#define ESCAPED_BYTES 0xdc80

/* Offsets in CPython's structures, from each version's headers. */
static const struct layout {
	int minor;
	u8 frame;      /* in the thread's state; or where that has a _PyCFrame, which has it */
	int8_t cframe; /* -1 if there is none */
	u8 previous, code, instruction, owner; /* in a frame; 0 for no owner */
	u8 index_bytes; /* where the instruction is an index, and no pointer: the size of its steps */
	u8 name, file, bytecode;   /* in a code object */
	u8 ascii_text, other_text; /* in a string */
} layouts[] = {
	{ 9, 24, -1, 24, 32, 104, 0, 1, 112, 104, 0, 48, 72 },
	{ 10, 24, -1, 24, 32, 96, 0, 2, 112, 104, 0, 48, 72 },
	{ 11, 56, 8, 48, 32, 56, 0, 0, 128, 112, 184, 48, 72 },
	{ 12, 56, 0, 8, 0, 56, 70, 0, 128, 112, 192, 40, 56 },
	{ 13, 72, -1, 8, 0, 56, 70, 0, 128, 112, 200, 40, 56 },
	{ 14, 72, -1, 8, 0, 56, 74, 0, 128, 112, 208, 40, 56 },
};

static const struct layout *layout; /* NULL if there is no Python that is known */

/* None of these needs the GIL. */
static struct {
	const u8 *(*own_state)(void);
	const u8 *(*state_with_gil)(void);
	int (*is_finalizing)(void);
	int (*line_of)(const u8 *code, int offset);
	const u8 *code_type;
} python;

static struct map place_of;
static pid_t main_thread;

static void *find_symbol(const char *name, const char *older_name)
{
	return dlsym(RTLD_DEFAULT, name) ?: older_name ? dlsym(RTLD_DEFAULT, older_name) : NULL;
}

/* A prerelease ("3.14.0a1") and a build without the GIL have layouts of their own. */
static const struct layout *find_layout(const char *version)
{
	char after;
	int minor;

	if (sscanf(version, "3.%d.%*d%c", &minor, &after) != 2 || (after != ' ' && after != '+') ||
	    strstr(version, "free-threading"))
		return NULL;
	return array_find(known, layouts, known->minor == minor);
}

void python_reset(void)
{
	const char *(*version)(void) = find_symbol("Py_GetVersion", NULL);

	python.own_state = find_symbol("PyGILState_GetThisThreadState", NULL);
	python.state_with_gil = find_symbol("PyThreadState_GetUnchecked",
					    "_PyThreadState_UncheckedGet");
	python.is_finalizing = find_symbol("Py_IsFinalizing", "_Py_IsFinalizing");
	python.line_of = find_symbol("PyCode_Addr2Line", NULL);
	python.code_type = find_symbol("PyCode_Type", NULL);
	dlerror();
	layout = NULL;
	if (version && python.own_state && python.state_with_gil && python.is_finalizing &&
	    python.line_of && python.code_type)
		layout = find_layout(version());
	main_thread = getpid();
	map_free(&place_of);
}

uintptr_t python_address(void)
{
	return (uintptr_t)python.code_type;
}

static const u8 *pointer_at(const u8 *object, size_t offset)
{
	return (const u8 *)(uintptr_t)get_le64(object + offset);
}

bool python_has_gil(void)
{
	return python.state_with_gil() == python.own_state();
}

/*
 * As Python ends, its main thread frees the frames of any other thread that is still running, and
 * holds the GIL while it does. So another thread's frames are safe only while it has the GIL.
 */
bool python_find_frame(const void **innermost)
{
	const u8 *state = layout && !python.is_finalizing() ? python.own_state() : NULL, *frame;

	*innermost = NULL;
	if (!state || (agent_thread() != main_thread && !python_has_gil()))
		return state;
	frame = pointer_at(state, layout->frame);
	*innermost = frame && layout->cframe >= 0 ? pointer_at(frame, (size_t)layout->cframe)
						  : frame;
	return *innermost;
}

struct string {
	const u8 *text;
	size_t size, character_size;
};

static struct string string_at(const u8 *code, size_t offset)
{
	const u8 *object = pointer_at(code, offset);
	u32 state = get_le32(object + STRING_STATE), width = FIELD_GET(STATE_CHARACTER_SIZE, state);
	u64 length = min(get_le64(object + STRING_LENGTH), (u64)AGENT_TEXT_MAX);

	return (struct string){ object + (state & STATE_ASCII ? layout->ascii_text
							      : layout->other_text),
				state & STATE_COMPACT ? length * width : 0, width };
}

/* The C library converts only in the program's locale, which may be any. */
static void add_utf8(struct buffer *out, struct string string)
{
	static const u8 first_bytes[] = { 0x00, 0xc0, 0xe0, 0xf0 };

	for (size_t at = 0; at < string.size; at += string.character_size) {
		u32 point = 0, more;

		memcpy(&point, string.text + at, min(string.character_size, sizeof(point)));
		more = (u32)((point >= 0x80) + (point >= 0x800) + (point >= 0x10000));
		if ((point & ~0x7fU) == ESCAPED_BYTES)
			more = 0;
		buffer_u8(out, (u8)(first_bytes[more] | point >> 6 * more));
		while (more--)
			buffer_u8(out, 0x80 | (point >> 6 * more & 0x3f));
	}
	buffer_u8(out, 0);
}

/* In bytes; negative before the first. */
static int instruction_of(const u8 *frame, const u8 *code)
{
	if (layout->index_bytes)
		return (int)get_le32(frame + layout->instruction) * layout->index_bytes;
	return (int)(pointer_at(frame, layout->instruction) - (code + layout->bytecode));
}

/* A code object's address may be used again, so its names are part of the key. */
static u32 find_place(const u8 *code, int instruction)
{
	struct string name = string_at(code, layout->name), file = string_at(code, layout->file);
	struct log_place fields = { .module = NO_INDEX };
	struct fingerprint key = {};
	struct buffer text = {};
	u32 index;

	fingerprint_add_word(&key, (uintptr_t)code);
	fingerprint_add_word(&key, (u64)instruction);
	fingerprint_add(&key, name.text, name.size);
	fingerprint_add(&key, file.text, file.size);
	index = map_get(&place_of, key.low, key.high);
	if (index != NO_INDEX || place_of.count == PLACES_MAX)
		return index;
	fields.line = (u32)max(python.line_of(code, instruction), 0);
	add_utf8(&text, name);
	add_utf8(&text, file);
	index = log_add(LOG_PLACE, &fields, sizeof(fields), text.bytes, text.size);
	buffer_free(&text);
	return agent_remember(&place_of, key.low, key.high, index);
}

void python_add_places(struct places *places, const void *innermost)
{
	for (const u8 *frame = innermost; frame; frame = pointer_at(frame, layout->previous)) {
		/* From 3.14 on, the lowest bits of a reference say how it is counted. */
		const u8 *code = (const u8 *)((uintptr_t)pointer_at(frame, layout->code) &
					      ~REFERENCE_TAG);

		if (layout->owner && frame[layout->owner] >= OWNED_BY_INTERPRETER)
			continue;
		if (!code || pointer_at(code, OBJECT_TYPE) != python.code_type) {
			places_add(places, NO_INDEX);
			return;
		}
		if (!places_add(places, find_place(code, instruction_of(frame, code))))
			return;
	}
}
