// SPDX-License-Identifier: MIT
/* The directives of the trace language. */
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "traces/player.h"
#include "traces/statement.h"

#define TRACE_LINE_BITS 256
#define GFX9_HEADER_BITS 64 /* software puts it before the hardware's lines */

#define RGP_USER_EVENT 5
#define RGP_USER_EVENT_TYPE GENMASK(19, 12)
#define LABEL_DWORDS_MAX 256

#define ROCM_ENABLE 0x434f5200
#define ROCM_FIELD(type) (4 | (type) << 8)
#define ROCM_TAIL_UNLOAD BIT(0)
#define ROCM_TAIL_EARLIER BIT(1)
#define ROCM_TAIL_ID GENMASK(31, 2)

enum rocm_field {
	ROCM_TAIL,
	ROCM_SIZE_LOW,
	ROCM_ADDRESS_LOW,
	ROCM_ADDRESS_HIGH,
	ROCM_SIZE_HIGH
};

struct setting {
	const char *name;
	u64 *value;
};

#define SETTINGS(...) ((const struct setting[]){ __VA_ARGS__, { 0 } })

static void take_settings(struct assembly *assembly, const struct statement *statement,
			  const struct setting *settings)
{
	for (const struct field_value *field = statement->fields; field->name; field++) {
		const struct setting *setting = settings;

		while (setting->name && strcmp(setting->name, field->name))
			setting++;
		if (setting->name)
			*setting->value = field->value;
		else
			encoder_fail(&assembly->encoder, "'%s' has no setting '%s'",
				     statement->name, field->name);
	}
}

static void keep_error(struct assembly *assembly, int err)
{
	assembly->encoder.error = assembly->encoder.error ?: err;
}

u64 assembly_value(struct assembly *assembly, const char *text)
{
	const struct program_object *object;
	const char *plus = strchrnul(text, '+'), *symbol;
	u64 value = 0, vaddr;

	if (parse_u64(text, &value))
		return value;
	symbol = pool_strndup(&assembly->program.pool, text, (size_t)(plus - text));
	object = symbol ? program_find(&assembly->program, symbol, &vaddr) : NULL;
	if (object && (!*plus || parse_u64(plus + 1, &value)))
		return object->base + vaddr + value;
	encoder_fail(&assembly->encoder, "'%s' is neither a number nor a symbol", text);
	return 0;
}

static void set_target(struct assembly *assembly, const struct statement *statement)
{
	struct encoder *encoder = &assembly->encoder;
	const char *name = assembly->forced_target ?: statement->words[0];

	encoder->target = target_by_name(name);
	if (encoder->target)
		encoder->dialect = target_is_rdna(encoder->target) ? &rdna_dialect : &gfx9_dialect;
	else
		encoder_fail(encoder, "no target '%s'", name);
}

static void add_object(struct assembly *assembly, const struct statement *statement,
		       const char *source, const char *define)
{
	struct program_object *object;
	u64 listed = true;
	int err = source ? program_compile(&assembly->program, assembly->encoder.target, source,
					   define, &object, assembly->encoder.diag)
			 : diag_no_memory(assembly->encoder.diag);

	keep_error(assembly, err);
	if (err)
		return;
	take_settings(assembly, statement,
		      SETTINGS({ "base", &object->base }, { "listed", &listed }));
	object->listed = listed;
}

/* Each label that does not start with a dot becomes a function. */
static void write_assembly(struct output *output, const char *body)
{
	output_string(output, ".text\n");
	for (const char *line = body; *line; line += *line == '\n') {
		const char *word = line + strspn(line, " \t");
		int length = (int)strcspn(line, "\n");
		int name = *word == '"' ? 2 + (int)strcspn(word + 1, "\"\n")
					: (int)strcspn(word, ": \t\n");

		if (*word != '.' && word + name < line + length && word[name] == ':')
			output_printf(output,
				      ".globl %.*s\n.protected %.*s\n.type %.*s,@function\n", name,
				      word, name, word, name, word);
		output_printf(output, "%.*s\n", length, line);
		line += length;
	}
}

static void assemble_code(struct assembly *assembly, const struct statement *statement)
{
	const char *path = pool_printf(&assembly->program.pool, "%s/code.s",
				       assembly->program.folder);
	struct diag *diag = assembly->encoder.diag;
	struct output output;

	keep_error(assembly,
		   path ? output_create(&output, path, 0666, diag) : diag_no_memory(diag));
	if (!path || assembly->encoder.error)
		return;
	write_assembly(&output, statement->body ?: "");
	keep_error(assembly, output_commit(&output, diag));
	if (!assembly->encoder.error)
		add_object(assembly, statement, path, NULL);
	unlink(path);
}

static void compile_file(struct assembly *assembly, const struct statement *statement)
{
	const char *from = assembly->source_name, *file = statement->words[0];
	int folder = *file == '/' ? 0 : (int)(path_leaf(from) - from);

	add_object(assembly, statement,
		   pool_printf(&assembly->program.pool, "%.*s%s", folder, from, file),
		   statement->words[1]);
}

void assembly_end_stream(struct assembly *assembly)
{
	struct encoder *encoder = &assembly->encoder;
	struct output output;
	const char *path;
	u32 header_bits;

	if (!assembly->stream_name || encoder->error)
		return;
	header_bits = target_is_rdna(encoder->target) ? 0 : GFX9_HEADER_BITS;
	while (encoder->bit_count % TRACE_LINE_BITS != header_bits && !encoder->error)
		emit_bits(encoder, 0, 4);
	path = pool_printf(&assembly->program.pool, "%s/%s.att", assembly->program.folder,
			   assembly->stream_name);
	keep_error(assembly, path ? output_create(&output, path, 0666, encoder->diag)
				  : diag_no_memory(encoder->diag));
	if (encoder->error)
		return;
	output_write(&output, encoder->bytes.bytes, encoder->bytes.size);
	keep_error(assembly, output_commit(&output, encoder->diag));
}

static void begin_stream(struct assembly *assembly, const struct statement *statement)
{
	struct encoder *encoder = &assembly->encoder;

	assembly_end_stream(assembly);
	assembly->stream_name = pool_strdup(&assembly->program.pool, statement->words[0]);
	encoder->bytes.size = 0;
	encoder->bit_count = 0;
	encoder->clock = 0;
	encoder->time = 0;
	emit_token(encoder, "header", statement->fields);
}

static void dispatch(struct assembly *assembly, const struct statement *statement)
{
	struct launch launch = {
		.pc = assembly_value(assembly, statement->words[0]),
		.me = 1,
		.group = { 64, 1, 1 },
	};

	take_settings(assembly, statement,
		      SETTINGS({ "me", &launch.me }, { "pipe", &launch.pipe },
			       { "x", &launch.group[0] }, { "y", &launch.group[1] },
			       { "z", &launch.group[2] }, { "wave64", &launch.wave64 },
			       { "low_only", &launch.low_only }));
	emit_dispatch(&assembly->encoder, &launch);
}

struct playing {
	struct assembly *assembly;
	const struct program_object *object;
};

static const u8 *fetch_code(void *context, u64 vaddr, size_t *size)
{
	return image_code_at(((const struct playing *)context)->object->image, vaddr, size);
}

static void note_cycles(void *context, u64 vaddr, u64 cycles)
{
	const struct playing *playing = context;

	if (program_add_cycles(&playing->assembly->program, playing->object->base + vaddr, cycles))
		encoder_fail(&playing->assembly->encoder, "out of memory");
}

static void play(struct assembly *assembly, const struct statement *statement)
{
	struct play_options options = {
		.waves = 1,
		.resident = 1,
		.group = 1,
		.trips = 2,
		.latency = 400,
		.detail = true,
	};
	u64 entry;
	const struct program_object *object = program_find(&assembly->program, statement->words[0],
							   &entry);

	take_settings(assembly, statement,
		      SETTINGS({ "waves", &options.waves }, { "resident", &options.resident },
			       { "group", &options.group }, { "trips", &options.trips },
			       { "latency", &options.latency }, { "others", &options.others },
			       { "detail", &options.detail }, { "complete", &options.complete },
			       { "seed", &options.seed }));
	if (object)
		play_kernel(&assembly->encoder, entry, &options, fetch_code, note_cycles,
			    &(struct playing){ assembly, object });
	else
		encoder_fail(&assembly->encoder, "no kernel '%s'", statement->words[0]);
}

static void write_user_data(struct assembly *assembly, const struct statement *statement)
{
	u32 dwords[WORDS_MAX];
	u64 alternate = true;
	size_t count = 0;

	take_settings(assembly, statement, SETTINGS({ "alternate", &alternate }));
	for (; statement->words[count]; count++)
		dwords[count] = (u32)assembly_value(assembly, statement->words[count]);
	emit_user_data(&assembly->encoder, dwords, count, alternate);
}

static void write_label(struct assembly *assembly, const struct statement *statement)
{
	static const char *const types[] = { "point", "pop", "push" };
	const char *text = statement->words[1];
	u32 dwords[2 + LABEL_DWORDS_MAX] = { 0 }, type = 0;
	size_t length = text ? strnlen(text, sizeof(u32) * LABEL_DWORDS_MAX) : 0;

	while (type < ARRAY_SIZE(types) && strcmp(types[type], statement->words[0]))
		type++;
	if (type == ARRAY_SIZE(types))
		encoder_fail(&assembly->encoder, "a label is a push, a pop or a point");
	dwords[0] = RGP_USER_EVENT | FIELD_PREP(RGP_USER_EVENT_TYPE, type);
	dwords[1] = (u32)round_up(length, sizeof(u32));
	if (text)
		memcpy(&dwords[2], text, length);
	emit_user_data(&assembly->encoder, dwords, text ? 2 + dwords[1] / sizeof(u32) : 1, true);
}

static void write_code_marker(struct assembly *assembly, const struct statement *statement)
{
	u64 id = assembly_value(assembly, statement->words[0]);
	u64 address = 0, size = MIB(1), unload = false, earlier = false;

	if (id && id <= assembly->program.objects.count)
		address = assembly->program.objects.items[id - 1].base;
	take_settings(assembly, statement,
		      SETTINGS({ "address", &address }, { "size", &size }, { "unload", &unload },
			       { "earlier", &earlier }));

	/* clang-format off */
	const u32 dwords[] = {
		ROCM_ENABLE,
		ROCM_FIELD(ROCM_ADDRESS_LOW), (u32)address,
		ROCM_FIELD(ROCM_ADDRESS_HIGH), (u32)(address >> 32),
		ROCM_FIELD(ROCM_SIZE_LOW), (u32)size,
		ROCM_FIELD(ROCM_SIZE_HIGH), (u32)(size >> 32),
		ROCM_FIELD(ROCM_TAIL), FIELD_PREP(ROCM_TAIL_ID, id) | (unload ? ROCM_TAIL_UNLOAD : 0) |
				       (earlier ? ROCM_TAIL_EARLIER : 0),
	};
	/* clang-format on */
	emit_user_data(&assembly->encoder, dwords, ARRAY_SIZE(dwords), false);
}

static void write_raw(struct assembly *assembly, const struct statement *statement)
{
	u64 value = assembly_value(assembly, statement->words[0]), bits = 8;

	take_settings(assembly, statement, SETTINGS({ "bits", &bits }));
	if (bits % 4 || bits > 64)
		encoder_fail(&assembly->encoder, "raw takes a multiple of 4 bits, up to 64");
	emit_bits(&assembly->encoder, value, (u32)bits);
}

/* For tokens that move the clock by themselves, which the encoder cannot know. */
static void set_clock(struct assembly *assembly, const struct statement *statement)
{
	assembly->encoder.clock = assembly_value(assembly, statement->words[0]);
	assembly->encoder.time = assembly->encoder.clock;
}

enum needs {
	NEEDS_NOTHING,
	NEEDS_TARGET,
	NEEDS_STREAM
};

static const struct directive {
	const char *name;
	void (*run)(struct assembly *assembly, const struct statement *statement);
	enum needs needs;
	bool takes_word;
} directives[] = {
	{ "target", set_target, NEEDS_NOTHING, true },
	{ "code", assemble_code, NEEDS_TARGET, false },
	{ "compile", compile_file, NEEDS_TARGET, true },
	{ "stream", begin_stream, NEEDS_TARGET, true },
	{ "dispatch", dispatch, NEEDS_STREAM, true },
	{ "play", play, NEEDS_STREAM, true },
	{ "user_data", write_user_data, NEEDS_STREAM, true },
	{ "label", write_label, NEEDS_STREAM, true },
	{ "code_marker", write_code_marker, NEEDS_STREAM, true },
	{ "raw", write_raw, NEEDS_STREAM, true },
	{ "clock", set_clock, NEEDS_STREAM, true },
};

static void write_token(struct assembly *assembly, const struct statement *statement)
{
	emit_token(&assembly->encoder, statement->name, statement->fields);
}

void assembly_run(struct assembly *assembly, const struct statement *statement)
{
	static const struct directive token = { .run = write_token, .needs = NEEDS_STREAM };
	const struct directive *directive = &token;
	struct encoder *encoder = &assembly->encoder;

	for (size_t i = 0; i < ARRAY_SIZE(directives); i++) {
		if (!strcmp(directives[i].name, statement->name))
			directive = &directives[i];
	}
	if (directive->needs >= NEEDS_TARGET && !encoder->target)
		encoder_fail(encoder, "'target' must come first");
	if (directive->needs >= NEEDS_STREAM && !assembly->stream_name)
		encoder_fail(encoder, "'%s' needs a 'stream' before it", statement->name);
	if (directive->takes_word && !statement->words[0])
		encoder_fail(encoder, "'%s' needs an operand", statement->name);
	if (!directive->takes_word && statement->words[0])
		encoder_fail(encoder, "'%s' is not of the form field=value", statement->words[0]);
	if (!encoder->error)
		directive->run(assembly, statement);
}
