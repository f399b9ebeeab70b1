// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Any bytes as a mapped file, for its unwind tables and its code, and as the stack that they are applied to. */
#include "target.h"
#include "unwind/file.h"
#include "unwind/step.h"

#define MAX_ADDRESSES	256

/* Every register points into the stack. A shortcut must lead where the whole step does. */
static void apply(const struct arch *arch, const struct rule *rule, const __u8 *data, size_t size)
{
	struct unwind_state quick, whole = {
		.arch = arch, .known = REG_BIT(arch->pc + 1) - 1, .stack = (const char *)data,
		.base = 0x1000, .size = size, .interrupted = true, .steps_left = 2,
	};

	for (int reg = 0; reg <= arch->pc; reg++)
		whole.regs[reg] = whole.base + (reg == arch->sp ? 0 : 8 * reg);
	quick = whole;
	if (rule->kind >= RULE_OUTERMOST)
		return;
	sink = mmap3_state_step(&whole, rule);
	if (state_take_shortcut(&quick, mmap3_shortcut_of(arch, rule)) &&
	    (sink || quick.regs[arch->pc] != whole.regs[arch->pc] || quick.regs[arch->sp] != whole.regs[arch->sp] ||
	     quick.regs[arch->fp] != whole.regs[arch->fp]))
		abort();
	sink = mmap3_state_step(&whole, rule);
}

static void check_rules(struct unwind_file *file, const struct symfile *symfile, const struct image *image,
			const __u8 *data, size_t size)
{
	const struct arch *arch = arch_of_machine(image->ehdr.e_machine) ?: &mmap3_arch_x86_64;
	struct ranges code = {};
	int left = MAX_ADDRESSES;

	mmap3_image_code(image, &code);
	for (size_t i = 0; i < code.nr; i++) {
		for (__u64 addr = code.items[i].start; addr < code.items[i].end && left-- > 0; addr++) {
			const struct rule *rule = mmap3_unwind_file_rule(file, symfile, arch, addr, addr % 3 == 0);

			if (rule)
				apply(arch, rule, data, size);
		}
	}
	free(code.items);
}

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size)
{
	struct image image, copy, debug = IMAGE_CLOSED;
	struct symfile *symfile = mmap3_symfile_new("");
	struct unwind_file *file = NULL;

	if (!mmap3_image_open(&image, file_of(data, size)) && !mmap3_image_open(&copy, file_of(data, size))) {
		file = mmap3_unwind_file_new(&copy, &debug);
		if (file && !mmap3_symfile_read_elf(symfile, &copy, &debug, false))
			check_rules(file, symfile, &image, data, size);
		mmap3_image_close(&copy);
	}
	mmap3_unwind_file_free(file);
	mmap3_symfile_free(symfile);
	mmap3_image_close(&image);
	return 0;
}
