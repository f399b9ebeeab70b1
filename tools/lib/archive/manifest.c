// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <ctype.h>
#include <stdarg.h>
#include <zlib.h>

#include "base/lines.h"
#include "manifest.h"

#define MAGIC		"mmap3-archive"
#define MAX_NAME	1024

static const char * const kind_names[NR_OUTCOME_KINDS] = {
	[OUTCOME_SEARCH] = "search",
	[OUTCOME_MAPPING] = "mapping",
	[OUTCOME_SUPPLEMENT] = "supplement",
	[OUTCOME_KERNEL] = "kernel",
	[OUTCOME_MODULE] = "module",
	[OUTCOME_PERF_MAP] = "perf-map",
	[OUTCOME_JITDUMP] = "jitdump",
};

static bool has_name(const struct member *member, const char *name)
{
	return !strcmp(member->name, name);
}

__u32 mmap3_manifest_member(const struct manifest *manifest, const char *name)
{
	const struct member *member = table_find(&manifest->members, hash_string((uintptr_t)manifest, name),
						 has_name, name);

	return member ? member - manifest->members.items + 1 : 0;
}

int mmap3_manifest_add_member(struct manifest *manifest, const struct member *member)
{
	if (manifest->members.nr == MAX_MEMBERS)
		return -E2BIG;
	return table_add(&manifest->members, hash_string((uintptr_t)manifest, member->name), member) ? 0 : -ENOMEM;
}

static __u64 hash_key(const struct manifest *manifest, const struct outcome_key *key)
{
	__u64 hash = hash_add((uintptr_t)manifest, key->kind);

	for (size_t i = 0; i < ARRAY_SIZE(key->words); i++)
		hash = hash_add(hash, key->words[i]);
	return hash;
}

static bool has_key(const struct outcome *outcome, const struct outcome_key *key)
{
	return !memcmp(&outcome->key, key, sizeof(*key));
}

const struct outcome *mmap3_manifest_outcome(const struct manifest *manifest, const struct outcome_key *key)
{
	return table_find(&manifest->outcomes, hash_key(manifest, key), has_key, key);
}

int mmap3_manifest_add_outcome(struct manifest *manifest, const struct outcome *outcome)
{
	if (mmap3_manifest_outcome(manifest, &outcome->key))
		return 0;
	if (manifest->outcomes.nr == MAX_OUTCOMES)
		return -E2BIG;
	return table_add(&manifest->outcomes, hash_key(manifest, &outcome->key), outcome) ? 0 : -ENOMEM;
}

void mmap3_manifest_release(struct manifest *manifest)
{
	free(manifest->name);
	table_free(&manifest->members);
	table_free(&manifest->outcomes);
}

/* The last line has the checksum of those before it, without their line breaks. */
static __u32 add_to_crc(__u32 crc, const char *line)
{
	return crc32(crc, (const Bytef *)line, strlen(line));
}

static void __printf(3, 4) put_line(FILE *out, __u32 *crc, const char *fmt, ...)
{
	char line[4 * MAX_NAME];
	va_list args;

	va_start(args, fmt);
	vsnprintf(line, sizeof(line), fmt, args);
	va_end(args);
	*crc = add_to_crc(*crc, line);
	fprintf(out, "%s\n", line);
}

static void put_name(FILE *out, __u32 *crc, const char *name)
{
	char escaped[3 * MAX_NAME + 1] = "", *end = escaped;

	for (size_t i = 0; i < MAX_NAME && name[i]; i++) {
		__u8 byte = name[i];

		end += sprintf(end, byte > ' ' && byte <= '~' && byte != '%' ? "%c" : "%%%02x", byte);
	}
	put_line(out, crc, "name %s", escaped);
}

void mmap3_manifest_write(const struct manifest *manifest, FILE *out)
{
	__u32 crc = 0;

	put_line(out, &crc, MAGIC " %x", ARCHIVE_VERSION);
	if (manifest->name)
		put_name(out, &crc, manifest->name);
	put_line(out, &crc, "recording %llx %x", manifest->recorded_at, manifest->trusts_paths);
	table_for_each(member, &manifest->members)
		put_line(out, &crc, "member %s %llx %x", member->name, member->size, member->crc);
	table_for_each(o, &manifest->outcomes)
		put_line(out, &crc, "%s %llx %llx %llx %llx %x %x %x %x", kind_names[o->key.kind], o->key.words[0],
			 o->key.words[1], o->key.words[2], o->value, o->file, o->second, o->status, o->flags);
	fprintf(out, "end %x\n", crc);
}

struct parser {
	struct manifest *manifest;
	__u32 crc;
	bool ended;
};

/* Whether @text, which may be NULL, is just @nr hex numbers */
static bool parse_numbers(char *text, __u64 *numbers, size_t nr)
{
	for (size_t i = 0; text && i + 1 < nr; i++)
		text = mmap3_parse_hex_field(text, &numbers[i]);
	if (text)
		text = mmap3_parse_hex(text, &numbers[nr - 1]);
	return text && !*text;
}

static int parse_version(struct manifest *manifest, const char *word, char *rest)
{
	if (strcmp(word, MAGIC) || !parse_numbers(rest, &manifest->version, 1) || !manifest->version)
		return -ENOEXEC;
	return manifest->version > ARCHIVE_VERSION ? -ENOTSUP : 0;
}

static int parse_name(struct manifest *manifest, const char *text)
{
	char *end;

	if (manifest->name)
		return -EBADMSG;
	manifest->name = calloc(1, strlen(text) + 1);
	if (!manifest->name)
		return -ENOMEM;
	for (end = manifest->name; *text; text++) {
		*end++ = *text;
		if (*text != '%' || !isxdigit((__u8)text[1]) || !isxdigit((__u8)text[2]))
			continue;
		end[-1] = strtoul((char []){ text[1], text[2], '\0' }, NULL, 16);
		text += 2;
	}
	return 0;
}

static int parse_recording(struct manifest *manifest, char *text)
{
	__u64 numbers[2];

	if (!parse_numbers(text, numbers, ARRAY_SIZE(numbers)))
		return -EBADMSG;
	manifest->recorded_at = numbers[0];
	manifest->trusts_paths = numbers[1];
	return 0;
}

static int parse_member(struct manifest *manifest, char *text)
{
	const char *name = strsep(&text, " ");
	struct member member = {};
	__u64 numbers[2];

	if (strlen(name) >= sizeof(member.name) || mmap3_manifest_member(manifest, name) ||
	    !parse_numbers(text, numbers, ARRAY_SIZE(numbers)))
		return -EBADMSG;
	strcpy(member.name, name);
	member.size = numbers[0];
	member.crc = numbers[1];
	return mmap3_manifest_add_member(manifest, &member);
}

/* The members come first, so a number can be checked at once. */
static int parse_outcome(struct manifest *manifest, enum outcome_kind kind, char *text)
{
	__u64 n[8];

	if (!parse_numbers(text, n, ARRAY_SIZE(n)) || max(n[4], n[5]) > manifest->members.nr)
		return -EBADMSG;
	return mmap3_manifest_add_outcome(manifest, &(struct outcome){
		.key = { kind, { n[0], n[1], n[2] } },
		.value = n[3], .file = n[4], .second = n[5], .status = n[6], .flags = n[7],
	});
}

/* A line of an unknown kind is skipped, so that a later release can add some. */
static int parse_entry(struct manifest *manifest, const char *word, char *rest)
{
	if (!strcmp(word, "name"))
		return parse_name(manifest, rest);
	if (!strcmp(word, "recording"))
		return parse_recording(manifest, rest);
	if (!strcmp(word, "member"))
		return parse_member(manifest, rest);
	for (size_t kind = 0; kind < NR_OUTCOME_KINDS; kind++)
		if (!strcmp(word, kind_names[kind]))
			return parse_outcome(manifest, kind, rest);
	return 0;
}

static int parse_line(char *line, bool whole, void *ctx)
{
	struct parser *parser = ctx;
	__u32 crc_before = parser->crc;
	const char *word;
	__u64 crc;

	parser->crc = add_to_crc(parser->crc, line);
	word = strsep(&line, " ");
	if (!parser->manifest->version)
		return parse_version(parser->manifest, word, line);
	if (!line || parser->ended)
		return -EBADMSG;
	if (strcmp(word, "end"))
		return parse_entry(parser->manifest, word, line);
	parser->ended = true;
	return parse_numbers(line, &crc, 1) && crc == crc_before ? 0 : -EBADMSG;
}

int mmap3_manifest_read(struct manifest *manifest, int fd)
{
	struct parser parser = { .manifest = manifest };
	int err = mmap3_for_each_line(fd, parse_line, &parser);

	if (err || parser.ended)
		return err;
	return manifest->version ? -EBADMSG : -ENOEXEC;
}
