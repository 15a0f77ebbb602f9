// SPDX-License-Identifier: MIT
#include "cli/gpus.h"

#include "base/text.h"
#include "ui/ui.h"

const char *gpu_choice;

const struct option_spec gpu_options[] = {
	{ .name = "gpu",
	  .kind = OPTION_STRING,
	  .variable = &gpu_choice,
	  .argument = "GPU,...",
	  .help = "By index or PCI address [all]" },
	{ 0 },
};

int gpus_chosen(struct gpu_list *gpus)
{
	int err = gpu_list_all(gpus, &ui_diag);

	if (err || !gpu_choice || !gpus->nodes.count)
		return err;
	return gpu_list_choose(gpus, gpu_choice, &ui_diag);
}

void output_gpu_title(struct output *output, u32 index, const struct device *device)
{
	ui_style(output, STYLE_BOLD);
	output_printf(output, "GPU %u: ", index);
	output_text(output, device->name, TEXT_TERMINAL);
	ui_style(output, STYLE_PLAIN);
	output_printf(output, " (%s, %s)", device->target->name, device->pci_address);
}
