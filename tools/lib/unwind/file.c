// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <sys/stat.h>
#include <unistd.h>

#include "bare.h"
#include "base/bytes.h"
#include "file.h"
#include "rows.h"

/* In a large section, a shorter gap between two functions is taken for padding, and is not read. */
#define LARGE_SECTION	(256 << 10)
#define MIN_GAP		17

/* The code at the entry point of a program or of the dynamic loader is no longer than this. */
#define MAX_START_CODE	128

/**
 * struct unwind_file
 * @arch: NULL if it is for another one than we unwind
 * @entry: the address at which the kernel starts it, or 0
 * @gaps: the code that no table covers. The fde member of each is its offset in @bare_code.
 * @has_code: the file itself was found, and not only its debug file
 */
struct unwind_file {
	const struct arch *arch;
	__u64 entry;
	struct unwind_table eh_frame, debug_frame;
	struct ranges gaps;
	struct bytes bare_code;
	struct bare_rules bare;
	struct rule_store store;
	bool has_code;
};

static const struct range *find_function(const struct unwind_file *file, __u64 addr)
{
	return mmap3_ranges_find(&file->eh_frame.functions, addr) ?:
	       mmap3_ranges_find(&file->debug_frame.functions, addr);
}

/* One that cannot be read is left out. All together are no larger than the file. */
static int add_gap(struct unwind_file *file, const struct image *image, struct range gap, __u64 offset,
		   __u64 file_size)
{
	struct bytes *code = &file->bare_code;
	__u64 size = gap.end - gap.start;

	if (size > min(file_size, (__u64)UINT32_MAX) - code->size)
		return 0;
	if (mmap3_grow(&code->data, &code->capacity, code->size + size, 1))
		return -ENOMEM;
	if (pread(image->fd, code->data + code->size, size, offset) != (ssize_t)size)
		return 0;
	gap.fde = code->size;
	code->size += size;
	return mmap3_ranges_add(&file->gaps, gap);
}

static int add_gaps(struct unwind_file *file, const struct image *image, const struct segment *segment,
		    __u64 file_size)
{
	__u64 in_file = file_size - min(file_size, segment->offset), end = segment->vaddr + min(segment->size, in_file);
	int err = 0;

	for (__u64 at = segment->vaddr; at < end && !err && store_spend(&file->store, 1);) {
		const struct range *function = find_function(file, at);
		struct range gap = { .start = at };

		if (function) {
			at = function->end;
			continue;
		}
		gap.end = min(mmap3_ranges_next_start(&file->eh_frame.functions, at), end);
		gap.end = min(mmap3_ranges_next_start(&file->debug_frame.functions, at), gap.end);
		if (gap.end - at >= MIN_GAP || segment->size < LARGE_SECTION)
			err = add_gap(file, image, gap, at - segment->vaddr + segment->offset, file_size);
		at = gap.end;
	}
	return err;
}

/* A segment may hold much data beside its code, so only the parts that are code sections are read. */
static int read_bare_code(struct unwind_file *file, const struct image *image)
{
	struct segment *segments;
	int nr = mmap3_image_segments(image, &segments), err = min(nr, 0);
	struct ranges code = {};
	struct stat st;

	if (!err)
		err = mmap3_image_code(image, &code);
	for (size_t i = 0; i < code.nr && !err && !fstat(image->fd, &st); i++) {
		for (int j = 0; j < nr && store_spend(&file->store, 1); j++) {
			__u64 skipped = code.items[i].start - segments[j].vaddr;
			const struct segment part = {
				.offset = segments[j].offset + skipped,
				.vaddr = code.items[i].start,
				.size = code.items[i].end - code.items[i].start,
			};

			if (skipped >= segments[j].size)
				continue;
			err = add_gaps(file, image, &part, st.st_size);
			break;
		}
	}
	mmap3_ranges_sort(&file->gaps);
	free(code.items);
	free(segments);
	return err;
}

static int read_file(struct unwind_file *file, const struct image *image, const struct image *debug)
{
	int err = debug->elf ? mmap3_table_read_debug_frame(&file->debug_frame, debug) : 0;

	if (err || !image->elf)
		return err;
	if (!file->debug_frame.spans)
		err = mmap3_table_read_debug_frame(&file->debug_frame, image);
	if (!err)
		err = mmap3_table_read_eh_frame(&file->eh_frame, image);
	return err ? err : read_bare_code(file, image);
}

struct unwind_file *mmap3_unwind_file_new(const struct image *image, const struct image *debug)
{
	const GElf_Ehdr *ehdr = image->elf ? &image->ehdr : &debug->ehdr;
	struct unwind_file *file = calloc(1, sizeof(*file));

	if (!file)
		return NULL;
	if (ehdr->e_ident[EI_CLASS] == ELFCLASS64 && ehdr->e_ident[EI_DATA] == ELFDATA2LSB)
		file->arch = arch_of_machine(ehdr->e_machine);
	file->entry = ehdr->e_entry;
	file->has_code = image->elf;
	if (!file->arch || !read_file(file, image, debug))
		return file;
	mmap3_unwind_file_free(file);
	return NULL;
}

void mmap3_unwind_file_free(struct unwind_file *file)
{
	if (!file)
		return;
	mmap3_table_release(&file->eh_frame);
	mmap3_table_release(&file->debug_frame);
	mmap3_rule_store_release(&file->store);
	table_free(&file->bare.known);
	free(file->gaps.items);
	free(file->bare_code.data);
	free(file);
}

static bool same_bytes(const void *a, size_t a_size, const void *b, size_t b_size)
{
	return a_size == b_size && (!a_size || !memcmp(a, b, a_size));
}

static bool same_table(const struct unwind_table *a, const struct unwind_table *b)
{
	return same_bytes(a->entries.view.bytes, a->entries.view.size, b->entries.view.bytes, b->entries.view.size);
}

bool mmap3_unwind_file_equal(const struct unwind_file *a, const struct unwind_file *b)
{
	if (!a || !b)
		return a == b;
	return same_table(&a->eh_frame, &b->eh_frame) && same_table(&a->debug_frame, &b->debug_frame) &&
	       same_bytes(a->bare_code.data, a->bare_code.size, b->bare_code.data, b->bare_code.size);
}

/*
 * Functions that are at the bottom of a stack, or that Go calls others on another stack from,
 * and whose tables do not say so. Returns NULL for any other.
 */
static const struct rule *rule_by_name(const char *name)
{
	static const struct {
		const char *name;
		enum mmap3_stack_end end;
	} known[] = {
		{ "_start", MMAP3_END_NONE }, { "_dl_start_user", MMAP3_END_NONE },
		{ "__start_context", MMAP3_END_NONE }, { "__startcontext", MMAP3_END_NONE },
		{ "runtime.goexit", MMAP3_END_NONE }, { "runtime.mstart", MMAP3_END_NONE },
		{ "runtime.rt0_go", MMAP3_END_NONE },
		{ "runtime.systemstack", MMAP3_END_OTHER_STACK }, { "runtime.morestack", MMAP3_END_OTHER_STACK },
		{ "runtime.mcall", MMAP3_END_OTHER_STACK }, { "runtime.asmcgocall", MMAP3_END_OTHER_STACK },
		{ "runtime.cgocallback", MMAP3_END_OTHER_STACK }, { "runtime.nanotime1", MMAP3_END_OTHER_STACK },
		{ "time.now", MMAP3_END_OTHER_STACK },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known) && strchr("_rt", *name); i++) {
		const char *rest = starts_with(name, known[i].name) ? name + strlen(known[i].name) : NULL;

		if (rest && (!*rest || !strcmp(rest, ".abi0")))
			return mmap3_rule_ending(known[i].end);
	}
	return NULL;
}

/* The code at an entry point makes a call, and ends without returning. A library's may be any function. */
static bool is_start_code(const struct arch *arch, const struct view *code, __u64 entry, __u64 offset)
{
	bool calls = false;

	for (__u64 at = entry; at - entry < MAX_START_CODE;) {
		struct insn insn = arch->decode(code, at);

		if (insn.flow == FLOW_RETURN)
			return false;
		if (insn.flow == FLOW_JUMP || insn.flow == FLOW_UNKNOWN)
			return calls && offset <= at;
		calls |= insn.flow == FLOW_CALL;
		at += insn.size;
	}
	return false;
}

/* @next is where the function goes on, which is past @addr if that is within a call. */
static const struct rule *bare_rule(struct unwind_file *file, const struct range *gap, const struct sym *sym,
				    __u64 addr, __u64 next)
{
	struct code_position position = {
		.code = { .bytes = (__u8 *)file->bare_code.data + gap->fde, .size = gap->end - gap->start },
		.offset = next - gap->start,
		.after_call = next != addr,
	};

	if (!sym && file->entry >= gap->start && addr - file->entry < MAX_START_CODE &&
	    is_start_code(file->arch, &position.code, file->entry - gap->start, addr - gap->start))
		return mmap3_rule_ending(MMAP3_END_NONE);
	position.start_known = sym && sym->start >= gap->start;
	position.start = position.start_known ? sym->start - gap->start : 0;
	position.end = sym ? sym->end - gap->start : position.code.size;
	return mmap3_bare_rule(&file->bare, file->arch, &file->store, &position, false);
}

const struct rule *mmap3_unwind_file_rule(struct unwind_file *file, const struct symfile *symfile,
					  const struct arch *arch, __u64 addr, bool return_address)
{
	const struct range *function, *gap;
	__u64 next = addr + return_address;
	const struct rule *rule;
	const struct sym *sym;

	if (file->arch != arch)
		return mmap3_rule_ending(MMAP3_END_OTHER_ARCH);
	/* A trampoline is returned to without having called, so the byte before it is another's. */
	if (return_address && mmap3_symfile_is_trampoline(symfile, next))
		addr = next;
	sym = mmap3_symtab_find(&symfile->symtab, addr);
	rule = sym ? rule_by_name(symtab_name(&symfile->symtab, sym)) : NULL;
	if (rule)
		return rule;

	function = mmap3_ranges_find(&file->eh_frame.functions, addr);
	if (function)
		return mmap3_table_rule(&file->eh_frame, arch, &file->store, function, addr);
	function = mmap3_ranges_find(&file->debug_frame.functions, addr);
	if (function)
		return mmap3_table_rule(&file->debug_frame, arch, &file->store, function, addr);
	gap = mmap3_ranges_find(&file->gaps, addr);
	if (gap)
		return bare_rule(file, gap, sym, addr, next);
	return mmap3_rule_ending(file->has_code ? MMAP3_END_NO_RULE : MMAP3_END_NO_FILE);
}
