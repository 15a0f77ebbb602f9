// SPDX-License-Identifier: MIT
/* Lists amdgpu's devices from sysfs, and picks out those that the user names. */
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "record/amdgpu/gpu.h"
#include "record/system.h"

#define SYSFS_DRM "/sys/class/drm"

/* The number after @prefix in the entry's name, as in "renderD128"; or NO_INDEX. */
static u32 entry_number(const struct dirent *entry, const char *prefix)
{
	u64 number;

	if (starts_with(entry->d_name, prefix) &&
	    parse_u64(entry->d_name + strlen(prefix), &number) && number < NO_INDEX)
		return (u32)number;
	return NO_INDEX;
}

static const char *link_leaf(u32 render, const char *link, char target[PATH_MAX])
{
	char path[PATH_MAX];
	ssize_t length;

	snprintf(path, sizeof(path), SYSFS_DRM "/renderD%u/%s", render, link);
	length = readlink(path, target, PATH_MAX - 1);
	target[length < 0 ? 0 : length] = '\0';
	return path_leaf(target);
}

static u32 card_of(u32 render)
{
	char path[PATH_MAX];
	struct dirent *entry;
	u32 card = NO_INDEX;
	DIR *folder;

	snprintf(path, sizeof(path), SYSFS_DRM "/renderD%u/device/drm", render);
	folder = opendir(path);
	if (!folder)
		return NO_INDEX;
	while (card == NO_INDEX && (entry = readdir(folder)))
		card = entry_number(entry, "card");
	closedir(folder);
	return card;
}

static int by_address(const void *a, const void *b)
{
	const struct gpu_node *first = a, *second = b;

	return strcmp(first->pci_address, second->pci_address);
}

int gpu_list_all(struct gpu_list *list, struct diag *diag)
{
	DIR *folder = opendir(SYSFS_DRM);
	char target[PATH_MAX];
	struct dirent *entry;

	*list = (struct gpu_list){};
	if (!folder)
		return 0;
	while ((entry = readdir(folder))) {
		u32 render = entry_number(entry, "renderD");
		struct gpu_node *node;

		if (render == NO_INDEX ||
		    strcmp(link_leaf(render, "device/driver", target), "amdgpu"))
			continue;
		node = vec_push(&list->nodes);
		if (!node) {
			closedir(folder);
			vec_free(&list->nodes);
			return diag_no_memory(diag);
		}
		node->render = render;
		node->card = card_of(render);
		snprintf(node->pci_address, sizeof(node->pci_address), "%.16s",
			 link_leaf(render, "device", target));
	}
	closedir(folder);

	vec_sort(&list->nodes, by_address);
	vec_for_each(node, &list->nodes)
		node->index = vec_index(&list->nodes, node);
	return 0;
}

/* As lspci does, an address may leave out the domain. */
static bool is_called(const struct gpu_node *node, const char *name)
{
	const char *after_domain = strchr(node->pci_address, ':');
	u64 index;

	if (parse_u64(name, &index))
		return index == node->index;
	return !strcasecmp(name, node->pci_address) ||
	       (after_domain && !strcasecmp(name, after_domain + 1));
}

static int mark_chosen(const struct gpu_list *list, const char *name, bool *chosen,
		       struct diag *diag)
{
	u32 matches = 0;

	vec_for_each(node, &list->nodes) {
		if (is_called(node, name)) {
			chosen[vec_index(&list->nodes, node)] = true;
			matches++;
		}
	}
	if (matches > 1)
		return diag_fail(diag, EINVAL, "several GPUs are at %s; give the PCI domain too",
				 name);
	if (!matches)
		return diag_fail(
			diag, ENODEV,
			"there is no GPU '%s'; \"sqtrace list\" shows the %u that amdgpu drives",
			name, list->nodes.count);
	return 0;
}

int gpu_list_choose(struct gpu_list *list, const char *choice, struct diag *diag)
{
	bool *chosen = calloc(list->nodes.count + 1, sizeof(*chosen));
	char *names = strdup(choice), *rest = names;
	int err = chosen && names ? 0 : diag_no_memory(diag);

	while (!err && rest)
		err = mark_chosen(list, strsep(&rest, ","), chosen, diag);
	if (!err)
		vec_keep(node, &list->nodes, chosen[vec_index(&list->nodes, node)]);
	free(chosen);
	free(names);
	return err;
}

bool gpu_read_attribute(const struct gpu_node *node, const char *name, char *text, size_t size)
{
	return read_text(text, size, SYSFS_DRM "/renderD%u/device/%s", node->render, name);
}
