// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Usage: trace-vs-table FILE [EVERY]
 *
 * Follows the code from every instruction that .eh_frame describes, or from every so many, as
 * if the file had no table and no symbols. It prints how often that finds the return address
 * and the caller's stack pointer where the table has them, and each address where it does not.
 * One rule may go by the stack pointer and the other by the frame pointer, and is then "unlike".
 */
#include <err.h>
#include <stdio.h>

#include "base/files.h"
#include "unwind/rows.h"
#include "unwind/trace.h"

enum { SAME, DIFFERENT, UNLIKE, UNTRACED, NR_RESULTS };

static struct place absolute(const struct rule *rule, struct place place)
{
	if (place.base == BASE_CFA) {
		place.base = rule->cfa.base;
		place.offset += rule->cfa.offset;
	}
	return place;
}

static struct place return_address(const struct arch *arch, const struct rule *rule)
{
	for (unsigned int i = 0; i < rule->nr_places; i++)
		if (rule->places[i].reg == arch->pc)
			return absolute(rule, rule->places[i]);
	return (struct place){};
}

/* On arm64 the return address may be in the link register and on the stack at once. */
static int compare(const struct arch *arch, const struct rule *traced, const struct rule *listed)
{
	struct place ours = return_address(arch, traced), theirs = return_address(arch, listed);

	if (listed->kind != RULE_PLAIN || listed->cfa.nr_ops || traced->cfa.base != listed->cfa.base)
		return UNLIKE;
	if (traced->cfa.offset != listed->cfa.offset)
		return DIFFERENT;
	if (ours.base != theirs.base)
		return UNLIKE;
	return ours.offset == theirs.offset && ours.in_memory == theirs.in_memory ? SAME : DIFFERENT;
}

static struct unwind_table table;
static struct rule_store store;
static unsigned long counts[NR_RESULTS], every = 1, seen;

static void check(const struct arch *arch, const struct range *function, const struct code_position *position)
{
	__u64 addr = position->code.addr + position->offset, steps;
	const struct rule *listed = mmap3_table_rule(&table, arch, &store, function, addr - position->after_call);
	struct rule traced = {};
	int result;

	if (!listed || listed->end)
		errx(1, "no rule at %llx", addr);
	result = mmap3_trace_code(arch, position, &traced, &steps) ? compare(arch, &traced, listed) : UNTRACED;
	counts[result]++;
	if (result == DIFFERENT)
		printf("%llx%s\n", addr, position->after_call ? " after a call" : "");
}

/* Padding is never run, and the table says nothing true of it. */
static void check_function(const struct arch *arch, const struct view *text, const struct range *function)
{
	struct code_position position = { .code = *text, .offset = function->start - text->addr, .end = text->size };
	bool reachable = true;

	while (position.offset < function->end - text->addr) {
		struct insn insn = arch->decode(text, position.offset);

		reachable |= insn.flow != FLOW_PADDING && view_number(text, position.offset, 4) != 0xd503201f &&
			     (insn.size > 1 || text->bytes[position.offset] != 0x90);
		if (reachable && seen++ % every == 0)
			check(arch, function, &position);
		if (!insn.size)
			return;
		position.offset += insn.size;
		position.after_call = insn.flow == FLOW_CALL;
		reachable &= insn.flow < FLOW_JUMP;
	}
}

int main(int argc, char **argv)
{
	const struct arch *arch;
	struct image image;
	struct view text;
	GElf_Shdr shdr;
	Elf_Scn *scn;

	if (argc < 2 || mmap3_image_open(&image, open_regular(argv[1])) || mmap3_table_read_eh_frame(&table, &image))
		errx(1, "cannot read the file");
	every = argc > 2 ? strtoul(argv[2], NULL, 10) : 1;
	arch = arch_of_machine(image.ehdr.e_machine);
	scn = mmap3_image_section(&image, ".text", &shdr);
	if (!arch || !scn || !every)
		errx(1, "no code that can be traced");

	text = view_of(&image, elf_rawdata(scn, NULL), shdr.sh_addr);
	for (size_t i = 0; i < table.functions.nr; i++)
		if (view_has(&text, table.functions.items[i].start - text.addr, 1))
			check_function(arch, &text, &table.functions.items[i]);
	printf("same=%lu different=%lu unlike=%lu untraced=%lu work=%llu\n", counts[SAME], counts[DIFFERENT],
	       counts[UNLIKE], counts[UNTRACED], store.work);
	return 0;
}
