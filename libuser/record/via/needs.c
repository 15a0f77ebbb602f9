// SPDX-License-Identifier: MIT
#include "record/via/needs.h"

#include <glob.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "format/json.h"
#include "record/rocm/protocol.h"

#define RADV_MANIFEST "radeon_icd*.json"
#define LIBRARY_FOLDERS "/usr/lib64:/usr/lib/*-linux-gnu:/usr/lib:/usr/local/lib*"
#define TRACE_DECODER "librocprof-trace-decoder.so"
#define DECODER_VARIABLE "ROCPROF_ATT_LIBRARY_PATH"
#define HIP_LIBRARY "libamdhip64.so.[0-9]*"
#define KFD_PATH "/dev/kfd"
/* Enough for a driver; a program names its libraries near its start. */
#define SEARCHED_BYTES MIB(64)

/* Looks in each of @folders, which have colons between them, for a file that fits @pattern. */
static bool find_file(const char *folders, const char *pattern, char path[PATH_MAX])
{
	bool found = false;

	while (folders && *folders && !found) {
		int length = (int)strcspn(folders, ":");
		glob_t matches;

		snprintf(path, PATH_MAX, "%.*s/%s", length, folders, pattern);
		folders += length + (folders[length] == ':');
		if (!length || glob(path, GLOB_MARK, NULL, &matches))
			continue;
		/* x86_64 sorts after i686. */
		snprintf(path, PATH_MAX, "%s", matches.gl_pathv[matches.gl_pathc - 1]);
		found = !ends_with(path, "/");
		globfree(&matches);
	}
	return found;
}

static bool file_mentions(const char *path, const char *text)
{
	struct diag ignored = {};
	struct source source;
	bool found;
	u8 *bytes;

	if (source_from_file(&source, path, &ignored))
		return false;
	source = source_slice(&source, 0, SEARCHED_BYTES);
	if (source_load(&source, SEARCHED_BYTES, &bytes, &ignored))
		return false;
	found = memmem(bytes, source.size, text, strlen(text));
	free(bytes);
	return found;
}

/* Where the Vulkan loader looks. A list of drivers in the environment replaces the search. */
static bool find_radv_manifest(char path[PATH_MAX])
{
	const char *listed = getenv("VK_DRIVER_FILES") ?: getenv("VK_ICD_FILENAMES");
	const char *at = listed ? strstr(listed, "radeon") : NULL;

	if (!listed)
		return find_file(getenv("XDG_DATA_DIRS"), "vulkan/icd.d/" RADV_MANIFEST, path) ||
		       find_file("/etc:/usr/local/share:/usr/share", "vulkan/icd.d/" RADV_MANIFEST,
				 path);
	if (!at)
		return find_file(listed, RADV_MANIFEST, path);
	while (at > listed && at[-1] != ':')
		at--;
	snprintf(path, PATH_MAX, "%.*s", (int)strcspn(at, ":"), at);
	return !access(path, R_OK);
}

static int copy_path(void *path, const struct json_key *key __maybe_unused,
		     struct json_object *value)
{
	snprintf(path, PATH_MAX, "%s", json_object_get_string(value));
	return 0;
}

static bool find_radv_library(char path[PATH_MAX])
{
	static const struct json_key driver[] = { { "library_path", .handle = copy_path }, {} };
	static const struct json_key manifest[] = { { "ICD", .members = driver }, {} };
	struct diag ignored = {};
	char name[PATH_MAX] = "";
	struct source source;

	if (!find_radv_manifest(path) || source_from_file(&source, path, &ignored) ||
	    json_read(&source, manifest, name, &ignored) || !name[0])
		return false;
	if (name[0] == '/') {
		snprintf(path, PATH_MAX, "%s", name);
		return !access(path, R_OK);
	}
	return find_file(getenv("LD_LIBRARY_PATH"), name, path) ||
	       find_file(LIBRARY_FOLDERS, name, path);
}

bool mesa_traces_submissions(void)
{
	char library[PATH_MAX];

	return find_radv_library(library) && file_mentions(library, MESA_PER_SUBMIT);
}

/* Sets the outcome of @need, which has failed if there is a @fix. */
__printf(3, 4) static void judge(struct need *need, const char *fix, const char *detail, ...)
{
	va_list arguments;

	need->outcome = fix ? OUTCOME_FAILED : OUTCOME_PASSED;
	need->fix = fix;
	va_start(arguments, detail);
	vsnprintf(need->detail, sizeof(need->detail), detail, arguments);
	va_end(arguments);
}

static u32 mesa_needs(struct need *needs)
{
	struct need *driver = &needs[0], *capture = &needs[1];
	char path[PATH_MAX];

	*driver = (struct need){ .name = "radv" };
	*capture = (struct need){ .name = "radv_capture", .outcome = OUTCOME_SKIPPED };
	if (find_radv_manifest(path))
		judge(driver, NULL, "%s", path);
	else
		judge(driver,
		      "install it (mesa-vulkan-drivers on Debian), and see that VK_DRIVER_FILES does not hide it",
		      "the Vulkan loader will not find RADV, Mesa's driver");

	if (!find_radv_library(path))
		return 2;
	if (!file_mentions(path, MESA_ANNOUNCEMENT))
		judge(capture, "use a Mesa that was built with libelf", "%s cannot write captures",
		      path);
	else if (access("/tmp", W_OK))
		judge(capture, "make it writable", "Mesa cannot write its captures to /tmp");
	else
		judge(capture, NULL, "%s",
		      file_mentions(path, MESA_PER_SUBMIT)
			      ? "frames and submissions"
			      : "frames only; --per-submit needs a newer Mesa");
	return 2;
}

bool rocprofv3_find(char path[PATH_MAX])
{
	return find_file(getenv("PATH"), "rocprofv3", path) ||
	       find_file(getenv("ROCM_PATH") ?: "/opt/rocm", "bin/rocprofv3", path);
}

bool rocprofv3_chosen_decoder(char folder[PATH_MAX])
{
	const char *chosen = getenv(DECODER_VARIABLE) ?: "";

	if (find_file(chosen, TRACE_DECODER "*", folder))
		folder[path_leaf(folder) - 1 - folder] = '\0';
	else
		snprintf(folder, PATH_MAX, "%s", chosen);
	return *chosen;
}

/* rocprofv3 refuses to trace without it, although sqtrace decodes for itself. */
static bool find_decoder(const char *program, char path[PATH_MAX])
{
	const char *chosen = getenv(DECODER_VARIABLE);
	char folder[PATH_MAX];

	if (chosen && *chosen)
		return find_file(chosen, TRACE_DECODER "*", path);
	if (find_file(getenv("LD_LIBRARY_PATH"), TRACE_DECODER "*", path))
		return true;
	if (!realpath(program, folder))
		return false;
	folder[path_leaf(folder) - folder] = '\0';
	return find_file(folder, "../lib/" TRACE_DECODER "*", path);
}

static u32 rocprofv3_needs(struct need *needs)
{
	struct need *tool = &needs[0], *decoder = &needs[1];
	char program[PATH_MAX], path[PATH_MAX];

	*tool = (struct need){ .name = "rocprofv3" };
	*decoder = (struct need){ .name = "trace_decoder", .outcome = OUTCOME_SKIPPED };
	if (!rocprofv3_find(program)) {
		judge(tool, ROCPROFV3_FIX, ROCPROFV3_MISSING);
		return 2;
	}
	judge(tool, NULL, "%s", program);

	if (find_decoder(program, path))
		judge(decoder, NULL, "%s", path);
	else
		judge(decoder,
		      "install rocprof-trace-decoder, or set " DECODER_VARIABLE
		      " to its folder; -e pc works without it",
		      "rocprofv3 does not trace threads without " TRACE_DECODER);
	return 2;
}

/* Beside the command in a build, and in ../lib/sqtrace once installed. */
void rocm_agent_need(struct need *need)
{
	static const char *const places[] = { AGENT_LIBRARY, "../lib/sqtrace/" AGENT_LIBRARY };
	char folder[PATH_MAX] = "", path[2 * PATH_MAX], found[PATH_MAX];
	bool exists = false;

	*need = (struct need){ .name = "agent" };
	if (realpath("/proc/self/exe", folder))
		folder[path_leaf(folder) - folder] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(places) && !exists; i++) {
		snprintf(path, sizeof(path), "%s%s", folder, places[i]);
		exists = realpath(path, found) && !access(found, R_OK);
	}
	if (!exists)
		judge(need, "install sqtrace again, with \"make install\" or its package",
		      AGENT_LIBRARY " is neither in %s nor in ../lib/sqtrace from there", folder);
	else if (strpbrk(found, " :\"\\"))
		judge(need, "install sqtrace under a path without spaces, colons or quotes",
		      "%s cannot be preloaded", found);
	else
		judge(need, NULL, "%s", found);
}

bool rocm_find_hip(char path[PATH_MAX])
{
	return find_file(getenv("LD_LIBRARY_PATH"), HIP_LIBRARY, path) ||
	       find_file(getenv("ROCM_PATH") ?: "/opt/rocm", "lib/" HIP_LIBRARY, path) ||
	       find_file(LIBRARY_FOLDERS, HIP_LIBRARY, path);
}

static u32 rocm_needs(struct need *needs)
{
	struct need *kfd = &needs[0];

	*kfd = (struct need){ .name = "kfd" };
	if (!access(KFD_PATH, R_OK | W_OK))
		judge(kfd, NULL, KFD_PATH);
	else
		judge(kfd,
		      errno == ENOENT ? "load amdgpu; in a container, pass the device through"
				      : "join the group that owns it, usually \"render\"",
		      "ROCm cannot open " KFD_PATH ": %s", strerror(errno));
	rocm_agent_need(&needs[1]);
	return 2;
}

u32 runtime_needs(enum runtime_id runtime, struct need needs[RUNTIME_NEEDS_MAX])
{
	if (runtime == RUNTIME_ROCM)
		return rocm_needs(needs);
	return runtime == RUNTIME_MESA ? mesa_needs(needs) : rocprofv3_needs(needs);
}

const struct need *first_unmet(const struct need *needs, u32 count)
{
	return find_first(need, needs, count, need->outcome == OUTCOME_FAILED);
}

static bool program_mentions(const char *program, const char *text)
{
	char path[PATH_MAX];

	if (strchr(program, '/'))
		return file_mentions(program, text);
	return find_file(getenv("PATH"), program, path) && file_mentions(path, text);
}

/*
 * An interpreter or script names neither library. For those, ROCm wins if it is installed, and for
 * Python, whose packages bring their own.
 */
enum runtime_id runtime_for_program(const char *program)
{
	char path[PATH_MAX];

	if (program_mentions(program, "libamdhip64.so") ||
	    program_mentions(program, "libhsa-runtime64.so"))
		return RUNTIME_ROCM;
	if (program_mentions(program, "libvulkan.so") || program_mentions(program, "libGL.so") ||
	    program_mentions(program, "libEGL.so") || program_mentions(program, "libOpenGL.so"))
		return RUNTIME_MESA;
	if (!find_radv_manifest(path) || rocm_find_hip(path) || program_mentions(program, "python"))
		return RUNTIME_ROCM;
	return RUNTIME_MESA;
}
