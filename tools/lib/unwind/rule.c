// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "rule.h"

/* Memory counts as work too, so that a file's rules cannot fill it. */
#define WORK_PER_BYTE	16

static size_t used_size(const struct rule *rule)
{
	return offsetof(struct rule, places) + rule->nr_places * sizeof(*rule->places);
}

static __u64 hash_words(__u64 hash, const void *words, size_t size)
{
	for (size_t i = 0; i < size / sizeof(__u64); i++)
		hash = hash_add(hash, ((const __u64 *)words)[i]);
	return hash;
}

static bool is_rule(struct rule * const *known, const struct rule *rule)
{
	return !memcmp(*known, rule, used_size(rule)) &&
	       (!rule->nr_ops || !memcmp((*known)->ops, rule->ops, rule->nr_ops * sizeof(*rule->ops)));
}

const struct rule *mmap3_rule_intern(struct rule_store *store, const struct rule *rule)
{
	size_t ops_size = rule->nr_ops * sizeof(*rule->ops);
	__u64 hash = hash_words(hash_words((uintptr_t)store, rule, used_size(rule)), rule->ops, ops_size);
	struct rule *copy, **known = table_find(&store->rules, hash, is_rule, rule);

	if (known)
		return *known;
	store_spend(store, WORK_PER_BYTE * (sizeof(*copy) + ops_size));
	copy = malloc(sizeof(*copy) + ops_size);
	if (!copy || !table_add(&store->rules, hash, &copy)) {
		free(copy);
		return NULL;
	}
	*copy = *rule;
	copy->ops = (struct op *)(copy + 1);
	if (ops_size)
		memcpy(copy->ops, rule->ops, ops_size);
	return copy;
}

void mmap3_rule_store_release(struct rule_store *store)
{
	table_for_each(rule, &store->rules)
		free(*rule);
	table_free(&store->rules);
}

const struct rule *mmap3_rule_ending(enum mmap3_stack_end end)
{
	static const struct rule rules[] = {
		{ .kind = RULE_OUTERMOST, .end = MMAP3_END_NONE },
		{ .kind = RULE_NONE, .end = MMAP3_END_OTHER_STACK },
		{ .kind = RULE_NONE, .end = MMAP3_END_OTHER_ARCH },
		{ .kind = RULE_NONE, .end = MMAP3_END_NO_FILE },
		{ .kind = RULE_NONE, .end = MMAP3_END_DAMAGED_TABLE },
		{ .kind = RULE_NONE, .end = MMAP3_END_NO_RULE },
	};
	size_t i = 0;

	while (i < ARRAY_SIZE(rules) - 1 && rules[i].end != end)
		i++;
	return &rules[i];
}

/* It points to the caller's, and the return address follows. Only on x86 does that end the frame. */
void mmap3_rule_for_frame_pointer(const struct arch *arch, struct rule *rule, bool assumed)
{
	rule->kind = RULE_FRAME_POINTER;
	rule->assumed = assumed;
	rule->unknown_sp = has_link_register(arch);
	rule->cfa = (struct place){ .base = arch->fp, .offset = 16 };
	rule_add(rule, (struct place){ .reg = arch->fp, .base = BASE_CFA, .in_memory = true, .offset = -16 });
	rule_add(rule, (struct place){ .reg = arch->pc, .base = BASE_CFA, .in_memory = true, .offset = -8 });
}

void mmap3_rule_for_sigreturn(const struct arch *arch, struct rule *rule)
{
	rule->kind = RULE_SIGNAL;
	rule->cfa = (struct place){ .base = arch->sp, .offset = 8 * arch->signal_start };
	for (unsigned int reg = 0; reg <= arch->pc; reg++)
		rule_add(rule, (struct place){
			.reg = reg, .base = BASE_CFA, .in_memory = true, .offset = 8 * arch->signal_slots[reg],
		});
}
