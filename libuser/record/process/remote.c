// SPDX-License-Identifier: MIT
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/process/remote.h"

#define STRING_PIECE ((size_t)256)
#define MAX_SEGMENTS 64
#define MAX_DYNAMIC_ENTRIES 1024
#define MAX_CHAIN_LENGTH 256
/* Reads of the process's memory. A real library takes about 40, and a crafted one up to 1,500. */
#define MAX_SEARCH_READS 200000
#define MAX_SYMBOL_NAME 64
#define MAX_AUXV_ENTRIES 64
#define AT_RANDOM_BYTES 16

int remote_open(struct remote *remote, u32 pid, struct diag *diag)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u", pid);
	remote->pid = pid;
	remote->folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	remote->memory = remote->folder < 0 ? -1
					    : openat(remote->folder, "mem", O_RDONLY | O_CLOEXEC);
	return remote->memory < 0 ? diag_errno(diag, "cannot read %s/mem", path) : 0;
}

void remote_close(struct remote *remote)
{
	if (remote->memory >= 0)
		close(remote->memory);
	if (remote->folder >= 0)
		close(remote->folder);
	remote->memory = remote->folder = -1;
}

/* An unmapped address is an error, but an address space that is gone reads as empty. */
bool remote_has_ended(const struct remote *remote)
{
	char byte;

	if (remote->memory < 0)
		return faccessat(remote->folder, "stat", F_OK, 0);
	return !pread(remote->memory, &byte, 1, 0);
}

bool remote_read(const struct remote *remote, u64 address, void *to, size_t size)
{
	return range_fits(address, size, INT64_MAX) &&
	       pread(remote->memory, to, size, (off_t)address) == (ssize_t)size;
}

bool remote_read_string(const struct remote *remote, u64 address, char *to, size_t size)
{
	/* An aligned piece never crosses into the next page, which may be unmapped. */
	for (size_t done = 0, piece; done < size; done += piece) {
		piece = min(STRING_PIECE - (address + done) % STRING_PIECE, size - done);
		if (!remote_read(remote, address + done, to + done, piece))
			return false;
		if (memchr(to + done, '\0', piece))
			return true;
	}
	return false;
}

/* Where the kernel put the random bytes of the program that the process runs now, or 0. */
static u64 find_random_bytes(const struct remote *remote)
{
	int fd = openat(remote->folder, "auxv", O_RDONLY | O_CLOEXEC);
	Elf64_auxv_t entries[MAX_AUXV_ENTRIES];
	ssize_t size;

	if (fd < 0)
		return 0;
	size = read(fd, entries, sizeof(entries));
	close(fd);
	for (ssize_t i = 0; i < size / (ssize_t)sizeof(*entries); i++) {
		if (entries[i].a_type == AT_RANDOM)
			return entries[i].a_un.a_val;
	}
	return 0;
}

/* Compares AT_RANDOM. A program cannot know those of a setuid successor, so cannot pass for it. */
bool remote_runs_same_program(const struct remote *remote)
{
	struct remote now = { .memory = openat(remote->folder, "mem", O_RDONLY | O_CLOEXEC) };
	u8 held[AT_RANDOM_BYTES], current[AT_RANDOM_BYTES];
	u64 address = find_random_bytes(remote);
	bool same;

	if (now.memory < 0)
		return false;
	same = address && remote_read(remote, address, held, sizeof(held)) &&
	       remote_read(&now, address, current, sizeof(current)) &&
	       !memcmp(held, current, sizeof(held));
	close(now.memory);
	return same;
}

struct symbol_table {
	u64 bias; /* from the file's addresses to the process's */
	u64 hash, symbols, strings;
};

struct search {
	const struct remote *remote;
	u32 reads;
};

static bool search_read(struct search *search, u64 address, void *to, size_t size)
{
	search->reads++;
	return remote_read(search->remote, address, to, size);
}

#define read_item(search, array, index, item) \
	search_read(search, (array) + (u64)(index) * sizeof(*(item)), item, sizeof(*(item)))

/* Gives where the dynamic section of the file mapped at @start is, or 0. */
static u64 find_dynamic(struct search *search, u64 start, u64 *bias)
{
	Elf64_Phdr segments[MAX_SEGMENTS];
	Elf64_Ehdr header;
	u64 dynamic = 0;

	if (!search_read(search, start, &header, sizeof(header)) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    header.e_phnum > MAX_SEGMENTS ||
	    !search_read(search, start + header.e_phoff, segments,
			 header.e_phnum * sizeof(*segments)))
		return 0;
	for (u32 i = 0; i < header.e_phnum; i++) {
		if (segments[i].p_type == PT_LOAD && !segments[i].p_offset)
			*bias = start - segments[i].p_vaddr;
		if (segments[i].p_type == PT_DYNAMIC)
			dynamic = segments[i].p_vaddr;
	}
	return dynamic ? *bias + dynamic : 0;
}

static bool find_table(struct search *search, u64 start, struct symbol_table *table)
{
	u64 dynamic = find_dynamic(search, start, &table->bias);
	Elf64_Dyn entry;

	for (u32 i = 0; dynamic && i < MAX_DYNAMIC_ENTRIES; i++) {
		u64 address;

		if (!read_item(search, dynamic, i, &entry) || entry.d_tag == DT_NULL)
			break;
		/* glibc relocates these in place, and musl does not. */
		address = entry.d_un.d_ptr + (entry.d_un.d_ptr < table->bias ? table->bias : 0);
		if (entry.d_tag == DT_GNU_HASH)
			table->hash = address;
		else if (entry.d_tag == DT_SYMTAB)
			table->symbols = address;
		else if (entry.d_tag == DT_STRTAB)
			table->strings = address;
	}
	return table->hash && table->symbols && table->strings;
}

static u32 gnu_hash(const char *name)
{
	u32 hash = 5381;

	while (*name)
		hash = hash * 33 + (u8)*name++;
	return hash;
}

static u64 look_up(struct search *search, const struct symbol_table *table, const char *name)
{
	struct {
		u32 buckets, first_symbol, filter_words, filter_shift;
	} header;
	char found[MAX_SYMBOL_NAME];
	u32 index, link = 0;
	Elf64_Sym symbol;
	u64 buckets;

	if (!read_item(search, table->hash, 0, &header) || !header.buckets)
		return 0;
	buckets = table->hash + sizeof(header) + header.filter_words * sizeof(u64);
	if (!read_item(search, buckets, gnu_hash(name) % header.buckets, &index) ||
	    index < header.first_symbol)
		return 0;

	/* The chains follow the buckets, and a set low bit ends one. */
	for (u32 step = 0; step < MAX_CHAIN_LENGTH && !(link & 1); step++, index++) {
		if (!read_item(search, buckets, header.buckets + index - header.first_symbol,
			       &link) ||
		    !read_item(search, table->symbols, index, &symbol))
			break;
		if (symbol.st_shndx != SHN_UNDEF &&
		    remote_read_string(search->remote, table->strings + symbol.st_name, found,
				       sizeof(found)) &&
		    !strcmp(found, name))
			return table->bias + symbol.st_value;
	}
	return 0;
}

/* A line of "maps" for the start of a private file mapping. Device memory is always shared. */
static bool maps_file_start(const char *line)
{
	const char *permissions = strchr(line, ' ');

	return permissions && strlen(permissions) > strlen(" r--p ") && permissions[1] == 'r' &&
	       permissions[4] == 'p' && !strtoull(permissions + strlen(" r--p "), NULL, 16) &&
	       strchr(permissions, '/');
}

u64 remote_find_symbol(const struct remote *remote, const char *name)
{
	int fd = openat(remote->folder, "maps", O_RDONLY | O_CLOEXEC);
	FILE *maps = fd < 0 ? NULL : fdopen(fd, "r");
	struct search search = { .remote = remote };
	size_t capacity = 0;
	char *line = NULL;
	u64 address = 0;

	if (!maps) {
		if (fd >= 0)
			close(fd);
		return 0;
	}
	while (!address && search.reads < MAX_SEARCH_READS && getline(&line, &capacity, maps) > 0) {
		struct symbol_table table = {};

		if (maps_file_start(line) && find_table(&search, strtoull(line, NULL, 16), &table))
			address = look_up(&search, &table, name);
	}
	free(line);
	fclose(maps);
	return address;
}
