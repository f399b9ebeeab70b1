// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdio.h>

#include "base/files.h"
#include "jitdump.h"
#include "table.h"

#define MAGIC			0x4a695444
#define FLAG_CPU_CLOCK		1
#define MAX_NAME		16384
#define MAX_FUNCTION_SIZE	(1U << 30)
#define MAX_KEPT_CODE		(256 << 20)

/* The C library writes a file in multiples of this size. */
#define SMALLEST_BUFFER		4096

enum { CODE_LOAD, CODE_MOVE, CODE_DEBUG_INFO, CODE_CLOSE, NR_PLAUSIBLE_TYPES = 64 };

struct header {
	__u32 magic, version, size, machine, unused, pid;
	__u64 time, flags;
};

struct prefix {
	__u32 type, size;
	__u64 time;
};

/* It is followed by the name and the instructions. */
struct load {
	__u32 pid, tid;
	__u64 vma, addr, size, number;
};

struct move {
	__u32 pid, tid;
	__u64 vma, old_addr, new_addr, size, number;
};

/* The runtime numbers its functions, and a move refers to that. */
struct numbered {
	__u64 number;
	__u32 function;
};

/* @left is what remains of the present record. @next_symbol is free in @tab. */
struct parser {
	struct jitdump *dump;
	struct symtab *tab;
	FILE *file;
	__u64 left, next_symbol;
	bool with_code, closed;

	TABLE(struct numbered) numbers;
	char name[MAX_NAME];
};

static bool take(struct parser *p, void *buf, size_t size)
{
	if (size > p->left || fread(buf, 1, size, p->file) != size)
		return false;
	p->left -= size;
	return true;
}

/* Returns its length, which is cut to what there is room for, or -1 if it has no end. */
static ssize_t take_name(struct parser *p)
{
	size_t len = 0;

	while (p->left) {
		int byte = getc_unlocked(p->file);

		p->left--;
		if (byte <= 0)
			return byte ? -1 : (ssize_t)len;
		if (len < MAX_NAME)
			p->name[len++] = byte;
	}
	return -1;
}

/* Some runtimes leave the instructions out. */
static int take_code(struct parser *p, struct jit_function *function)
{
	struct bytes *code = &p->dump->code;

	function->bytes = NO_BYTES;
	if (!p->with_code || function->size > p->left || function->size > MAX_KEPT_CODE - code->size)
		return 0;
	if (mmap3_grow(&code->data, &code->capacity, code->size + function->size, 1))
		return -ENOMEM;
	if (!take(p, code->data + code->size, function->size))
		return -EBADMSG;
	function->bytes = code->size;
	code->size += function->size;
	return 0;
}

static bool has_number(const struct numbered *a, const struct numbered *b)
{
	return a->number == b->number;
}

static int add_entry(struct parser *p, __u64 addr, __u64 size, __u64 time, __u32 pid, __u32 function)
{
	return mmap3_timeline_add(&p->dump->timeline, (struct timeline_entry){
		.start = addr, .end = addr + size, .time = time, .item = function,
		.owner = pid == p->dump->pid ? 0 : pid,
	});
}

static int read_load(struct parser *p, __u64 time)
{
	struct jit_function function = { .symbol = p->next_symbol };
	struct jitdump *dump = p->dump;
	struct numbered *numbered, key;
	struct load load;
	ssize_t len;
	int err;

	len = take(p, &load, sizeof(load)) ? take_name(p) : -1;
	if (len < 0 || load.size > MAX_FUNCTION_SIZE || load.addr + load.size < load.addr)
		return -EBADMSG;
	if (!load.size)
		return 0;
	function.size = load.size;
	err = take_code(p, &function);
	if (err)
		return err;

	key = (struct numbered){ load.number, dump->nr_functions };
	numbered = table_intern(&p->numbers, key.number, has_number, &key);
	if (!numbered || mmap3_grow(&dump->functions, &dump->functions_capacity, key.function + 1UL, sizeof(function)))
		return -ENOMEM;
	*numbered = key;
	dump->functions[dump->nr_functions++] = function;
	p->next_symbol += load.size;
	err = mmap3_symtab_add(p->tab, (struct sym){ .start = function.symbol, .end = p->next_symbol }, p->name, len);
	return err ? err : add_entry(p, load.addr, load.size, time, load.pid, key.function);
}

static int read_move(struct parser *p, __u64 time)
{
	const struct numbered *numbered;
	struct move move;
	__u32 function;

	if (!take(p, &move, sizeof(move)) || move.size > MAX_FUNCTION_SIZE)
		return -EBADMSG;
	numbered = table_find(&p->numbers, move.number, has_number, &(struct numbered){ .number = move.number });
	function = numbered && p->dump->functions[numbered->function].size == move.size ? numbered->function : NO_ITEM;
	if (add_entry(p, move.old_addr, move.size, time, move.pid, NO_ITEM))
		return -ENOMEM;
	return add_entry(p, move.new_addr, move.size, time, move.pid, function);
}

/* Returns -ENODATA if the file ends within the record, and -EBADMSG if that is damaged. */
static int read_record(struct parser *p, __u64 *offset, __u64 file_size)
{
	struct jitdump *dump = p->dump;
	struct prefix prefix;
	int err = 0;

	p->left = file_size - *offset;
	if (!take(p, &prefix, sizeof(prefix)))
		return -ENODATA;
	if (prefix.size < sizeof(prefix) || prefix.type >= NR_PLAUSIBLE_TYPES)
		return -EBADMSG;
	if (prefix.size > file_size - *offset)
		return -ENODATA;

	p->left = prefix.size - sizeof(prefix);
	p->closed = prefix.type == CODE_CLOSE;
	if (prefix.type == CODE_LOAD)
		err = read_load(p, prefix.time);
	else if (prefix.type == CODE_MOVE)
		err = read_move(p, prefix.time);
	if (err)
		return err;
	if (prefix.type <= CODE_MOVE) {
		dump->first_time = min(dump->first_time ?: prefix.time, prefix.time);
		dump->last_time = max(dump->last_time, prefix.time);
	}
	*offset += prefix.size;
	return p->left && fseeko(p->file, *offset, SEEK_SET) ? -ENODATA : 0;
}

static int read_records(struct parser *p, __u64 file_size)
{
	struct header header;
	__u64 offset;
	int err = 0;

	p->left = file_size;
	if (fseeko(p->file, 0, SEEK_SET) || !take(p, &header, sizeof(header)))
		return -ENODATA;
	if (header.magic != MAGIC || header.size < sizeof(header) || header.size > file_size ||
	    fseeko(p->file, header.size, SEEK_SET))
		return -EBADMSG;
	p->dump->pid = header.pid;
	p->dump->machine = header.machine;
	p->dump->cpu_clock = header.flags & FLAG_CPU_CLOCK;

	for (offset = header.size; !err && offset < file_size;)
		err = read_record(p, &offset, file_size);
	return !err && !p->closed && file_size % SMALLEST_BUFFER == 0 ? -ENODATA : err;
}

int mmap3_jitdump_read(struct jitdump *dump, struct symtab *tab, int fd, bool with_code)
{
	struct parser parser = { .dump = dump, .tab = tab, .with_code = with_code };
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0), err = -ENODATA;
	struct stat st;

	parser.file = copy < 0 || fstat(fd, &st) ? NULL : fdopen(copy, "r");
	if (parser.file) {
		err = read_records(&parser, st.st_size);
		fclose(parser.file);
	} else {
		close_fd(&copy);
	}
	table_free(&parser.numbers);
	if (err == -ENOMEM)
		return err;

	dump->cut = err == -ENODATA;
	dump->damaged = err == -EBADMSG;
	mmap3_symtab_sort(tab);
	return mmap3_timeline_sort(&dump->timeline);
}

void mmap3_jitdump_release(struct jitdump *dump)
{
	mmap3_timeline_release(&dump->timeline);
	free(dump->functions);
	free(dump->code.data);
}
