// SPDX-License-Identifier: MIT
/* simkfd: builds a machine with simulated GPUs, runs a command on it, and gives the verdict. */
#include <err.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io/tree.h"
#include "base/number.h"
#include "base/text.h"
#include "kfd/machine.h"

#define STATUS_VIOLATION 99
#define STATUS_SIGNALLED 128
#define LIBRARY "libsimkfd.so"
#define TOPOLOGY "sys/devices/virtual/kfd/kfd/topology"
#define FIRST_PCI_BUS 3
/* Doorbells of type 2, and firmware that supports debugging, which PC sampling needs. */
#define CAPABILITY 0x20002280
#define FIRST_SIMD_ID 0x80000000
#define GWS_ENTRIES 64

static const char usage[] =
	"usage: simkfd [OPTION...] TARGET[,TARGET...] COMMAND [ARGUMENT...]\n"
	"Runs the command on a machine with those GPUs, such as gfx942. Exits with its status,\n"
	"or with 99 if it did anything that real hardware or the real driver would not allow.\n"
	"  --log FILE          add a line for each dispatch and trace\n"
	"  --tape FOLDER       gfx9 traces are its files se0.att, se1.att and so on\n"
	"  --first-cu N        an engine's waves land on that unit and those after it\n"
	"  --extra-ms N        each dispatch takes this much longer\n"
	"  --largest-mib N     larger allocations of VRAM fail\n"
	"  --write-errors MASK these engines of each XCC fail to write their traces\n"
	"  --samples           the driver offers PC sampling";

static const struct model {
	struct machine_gpu gpu;
	u32 target_version, waves_per_simd;
} models[] = {
	{ { "mi210", "gfx90a", 1 }, 90010, 8 },	    { { "mi300x", "gfx942", 8 }, 90402, 8 },
	{ { "mi350x", "gfx950", 8 }, 90500, 8 },    { { "navi21", "gfx1030", 1 }, 100300, 16 },
	{ { "navi31", "gfx1100", 1 }, 110000, 16 }, { { "gfx1201", "gfx1201", 1 }, 120001, 16 },
};

static char root[PATH_MAX];

/* Gives the path below the root, whose folders now exist. It lasts until the next call. */
__printf(1, 2) static const char *place(const char *format, ...)
{
	static char path[2 * PATH_MAX];
	int length = snprintf(path, sizeof(path), "%s/", root);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path + length, sizeof(path) - (size_t)length, format, arguments);
	va_end(arguments);
	for (char *slash = strchr(path + length, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
	return path;
}

__printf(2, 3) static void put(const char *path, const char *format, ...)
{
	FILE *file = fopen(path, "ae");
	va_list arguments;

	va_start(arguments, format);
	if (!file || vfprintf(file, format, arguments) < 0 || fclose(file))
		err(1, "%s", path);
	va_end(arguments);
}

static void link_to(const char *target, const char *path)
{
	if (symlink(target, path))
		err(1, "%s", path);
}

static void add_link(u32 from, u32 index, u32 to)
{
	put(place(TOPOLOGY "/nodes/%u/io_links/%u/properties", from, index),
	    "type 2\nnode_from %u\nnode_to %u\nweight 20\nflags 1\n", from, to);
}

static void add_cpu_node(u32 gpus)
{
	put(place(TOPOLOGY "/generation_id"), "1\n");
	put(place(TOPOLOGY "/system_properties"),
	    "platform_oem 0\nplatform_id 0\nplatform_rev 0\n");
	put(place(TOPOLOGY "/nodes/0/gpu_id"), "0\n");
	put(place(TOPOLOGY "/nodes/0/properties"),
	    "cpu_cores_count %ld\nmem_banks_count 1\nio_links_count %u\n",
	    sysconf(_SC_NPROCESSORS_ONLN), gpus);
	put(place(TOPOLOGY "/nodes/0/mem_banks/0/properties"),
	    "heap_type 0\nsize_in_bytes %" PRIu64 "\nwidth 64\nmem_clk_max 3200\n", GIB(64));
	put(place("dev/kfd"), "%s", "");
}

static void add_gpu_node(u32 index, const struct model *model, const struct sim_chip *chip)
{
	u32 node = 1 + index, xccs = model->gpu.xccs;
	u32 simds_per_cu = chip->generation->has_wgps ? 2 : 4;
	u32 cus = xccs * (u32)hweight32(chip->engines) * chip->arrays * chip->cus_per_array;
	u32 first_simd = FIRST_SIMD_ID + index * PAGE_SIZE;
	const char *properties;

	put(place(TOPOLOGY "/nodes/%u/gpu_id", node), "%u\n", FIRST_GPU_ID + index);
	properties = place(TOPOLOGY "/nodes/%u/properties", node);
	put(properties, "mem_banks_count 1\ncaches_count 2\nio_links_count 1\n");
	put(properties, "gfx_target_version %u\nvendor_id 4098\ndevice_id %u\n",
	    model->target_version, chip->device_id);
	put(properties, "location_id %u\ndrm_render_minor %u\n", (FIRST_PCI_BUS + index) << 8,
	    FIRST_RENDER_MINOR + index);
	put(properties, "simd_count %u\nsimd_per_cu %u\nsimd_id_base %u\nnum_xcc %u\n",
	    cus * simds_per_cu, simds_per_cu, first_simd, xccs);
	put(properties, "array_count %u\nsimd_arrays_per_engine %u\ncu_per_simd_array %u\n",
	    xccs * chip->engine_count * chip->arrays, chip->arrays, chip->cus_per_array);
	put(properties, "max_waves_per_simd %u\nwave_front_size %u\n", model->waves_per_simd,
	    chip->generation->has_wgps ? 32 : 64);
	put(properties, "lds_size_in_kb 64\nmax_slots_scratch_cu 32\nnum_gws %u\n", GWS_ENTRIES);
	put(properties, "num_sdma_engines 2\nnum_cp_queues 24\ncapability %u\n", CAPABILITY);
	put(properties, "max_engine_clk_fcompute %u\nfw_version %u\n", chip->engine_khz / 1000,
	    chip->mec_firmware);

	put(place(TOPOLOGY "/nodes/%u/mem_banks/0/properties", node),
	    "heap_type 1\nsize_in_bytes %" PRIu64 "\nwidth %u\nmem_clk_max %u\n",
	    MIB(chip->vram_mib), chip->vram_bits, chip->memory_khz / 1000);
	for (u32 level = 1; level <= 2; level++)
		put(place(TOPOLOGY "/nodes/%u/caches/%u/properties", node, level - 1),
		    "level %u\nsize %u\ncache_line_size 64\ntype 9\nsibling_map 1\nprocessor_id_low %u\n",
		    level, level == 1 ? 16 : 4096, first_simd);
	add_link(0, index, node);
	add_link(node, 0, 0);
}

static void add_drm_device(u32 index, const struct sim_chip *chip)
{
	u32 minor = FIRST_RENDER_MINOR + index;
	char device[NAME_MAX], path[2 * PATH_MAX];

	snprintf(device, sizeof(device), "sys/devices/pci/0000:%02x:00.0", FIRST_PCI_BUS + index);
	place("%s/drm/card%u/", device, index);
	put(place("%s/product_name", device), "simulated %s\n", chip->name);
	put(place("%s/power_dpm_force_performance_level", device), "auto\n");
	link_to("amdgpu", place("%s/driver", device));
	snprintf(path, sizeof(path), "%s/%s", root, device);
	link_to(path, place("sys/class/drm/renderD%u/device", minor));
	link_to(path, place("sys/dev/char/226:%u/device", minor));
	put(place("dev/dri/renderD%u", minor), "%s", "");
}

static void add_gpus(struct machine *machine, char *targets)
{
	while (targets) {
		const char *target = strsep(&targets, ",");
		const struct model *model = models;

		while (model < models + ARRAY_SIZE(models) && strcmp(model->gpu.target, target))
			model++;
		if (model == models + ARRAY_SIZE(models) || machine->gpu_count == SIM_MAX_GPUS) {
			tree_remove(root);
			errx(2,
			     "give up to %d of gfx90a, gfx942, gfx950, gfx1030, gfx1100 and gfx1201",
			     SIM_MAX_GPUS);
		}
		add_gpu_node(machine->gpu_count, model, sim_chip_find(model->gpu.chip));
		add_drm_device(machine->gpu_count, sim_chip_find(model->gpu.chip));
		machine->gpus[machine->gpu_count++] = model->gpu;
	}
	add_cpu_node(machine->gpu_count);
}

static u32 number(const char *text)
{
	u64 value;

	if (!parse_u64(text, &value) || value > UINT32_MAX)
		errx(2, "'%s' is not a number", text);
	return (u32)value;
}

/* The command may change its directory. */
static void make_absolute(char path[PATH_MAX], const char *name)
{
	char *folder = name[0] == '/' ? NULL : get_current_dir_name();

	snprintf(path, PATH_MAX, "%s/%s", folder ?: "", name);
	free(folder);
}

static void parse_options(int argc, char **argv, struct machine *machine)
{
	static const struct option options[] = {
		{ "log", required_argument, NULL, 'l' },
		{ "tape", required_argument, NULL, 't' },
		{ "first-cu", required_argument, NULL, 'c' },
		{ "extra-ms", required_argument, NULL, 'e' },
		{ "largest-mib", required_argument, NULL, 'm' },
		{ "write-errors", required_argument, NULL, 'w' },
		{ "samples", no_argument, NULL, 's' },
		{},
	};

	for (int option; (option = getopt_long(argc, argv, "+", options, NULL)) != -1;) {
		if (option == 'l')
			make_absolute(machine->log, optarg);
		else if (option == 't')
			make_absolute(machine->tape, optarg);
		else if (option == 'c')
			machine->first_cu = number(optarg);
		else if (option == 'e')
			machine->extra_ms = number(optarg);
		else if (option == 'm')
			machine->largest_mib = number(optarg);
		else if (option == 'w')
			machine->write_errors = number(optarg);
		else if (option == 's')
			machine->samples = true;
		else
			errx(2, "%s", usage);
	}
	if (argc - optind < 2)
		errx(2, "%s", usage);
}

static void set_environment(void)
{
	const char *earlier = getenv("LD_PRELOAD");
	char program[PATH_MAX], *preload;

	if (!realpath("/proc/self/exe", program))
		err(1, "finding " LIBRARY);
	if (asprintf(&preload, "%s%s%.*s" LIBRARY, earlier ?: "", earlier ? ":" : "",
		     (int)(path_leaf(program) - program), program) < 0)
		err(1, "preloading " LIBRARY);
	setenv("LD_PRELOAD", preload, true);
	setenv(MACHINE_VARIABLE, root, true);
	/* The copy engines are not simulated, so the runtime must copy with kernels. */
	setenv("HSA_ENABLE_SDMA", "0", true);
	free(preload);
}

static int run(char **command)
{
	pid_t pid = fork();
	int status;

	if (!pid) {
		set_environment();
		execvp(command[0], command);
		err(127, "%s", command[0]);
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		err(1, "%s", command[0]);
	return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNALLED + WTERMSIG(status);
}

static bool report_violations(void)
{
	FILE *file = fopen(place(VIOLATIONS_FILE), "re");
	char line[LINE_MAX];

	if (!file)
		return false;
	while (fgets(line, sizeof(line), file))
		fprintf(stderr, "simkfd: violation: %s", line);
	fclose(file);
	return true;
}

int main(int argc, char **argv)
{
	static struct machine machine;
	FILE *file;
	int status;

	parse_options(argc, argv, &machine);
	snprintf(root, sizeof(root), "%s/simkfd-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	if (!mkdtemp(root))
		err(1, "%s", root);
	add_gpus(&machine, argv[optind]);
	file = fopen(place(MACHINE_FILE), "we");
	if (!file || fwrite(&machine, sizeof(machine), 1, file) != 1 || fclose(file))
		err(1, "%s", root);

	status = run(argv + optind + 1);
	if (report_violations())
		status = STATUS_VIOLATION;
	tree_remove(root);
	return status;
}
