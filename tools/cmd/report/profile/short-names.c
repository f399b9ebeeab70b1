// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <ctype.h>

#include "short-names.h"

static bool is_word_char(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '$' || c & 0x80;
}

/* The length of the word, operator or single character at @at, in which no bracket opens or closes anything */
static size_t token_length(const char *at)
{
	static const char * const operators[] = {
		"<=>", "<<=", ">>=", "->*", "()", "[]", "<<", ">>", "<=", ">=", "->", "<", ">", ",", "*", "&",
	};
	static const char anonymous[] = "(anonymous namespace)";
	size_t len = 0;

	if (starts_with(at, anonymous))
		return strlen(anonymous);
	if (starts_with(at, "->"))
		return 2;
	while (is_word_char(at[len]))
		len++;
	for (size_t i = 0; len == strlen("operator") && starts_with(at, "operator") && i < ARRAY_SIZE(operators); i++)
		if (starts_with(at + len, operators[i]))
			return len + strlen(operators[i]);
	return len ?: 1;
}

/* Past the bracket that closes the one at @at, or NULL. Within parentheses, < and > may compare. */
static const char *skip_group(const char *at)
{
	size_t angles = 0, others = 0;

	do {
		size_t len = token_length(at);

		if (len == 1 && strchr("([{", *at))
			others++;
		else if (len == 1 && others && strchr(")]}", *at))
			others--;
		else if (len == 1 && !others)
			angles += (*at == '<') - (*at == '>');
		at += len;
	} while (*at && (angles || others));
	return angles || others ? NULL : at;
}

/*
 * Whether the bracket at @at belongs to the name that ends in the token @before it. Rust's
 * "<T as Trait>::method" and "slice::<impl [T]>" have brackets that are names themselves.
 */
static bool follows_name(const char *before, const char *at)
{
	if (!before)
		return false;
	if (*before == ' ')
		return *at == '<' && before[-1] == '<';
	if (*before == ':')
		return *at == '<' && !starts_with(at, "<impl ");
	return is_word_char(*before) || strchr("=+-/%^|!~]", *before) || (*before == '<' && at - before > 1);
}

char *name_in_form(const char *name, enum name_form form)
{
	char *result = must(malloc(strlen(name) + 1)), *out = result;
	const char *at = name + strspn(name, " "), *before = NULL;

	if (form == NAME_FULL)
		return strcpy(result, name);
	while (*at) {
		size_t len = token_length(at);
		bool parameters = *at == '(' && len == 1 && form >= NAME_SHORT;
		const char *end = (parameters || *at == '<') && follows_name(before, at) ? skip_group(at) : at;

		if (!end)
			break;
		if (end == at) {
			out = mempcpy(out, at, len);
			end += len;
		} else if (form != NAME_BARE && (size_t)(end - at) <= strlen("<...>")) {
			out = mempcpy(out, at, end - at);
		} else if (form != NAME_BARE) {
			out += sprintf(out, "%c...%c", *at, end[-1]);
		} else if (parameters && *end == ' ') {
			/* " const" and " [clone .cold]" go with them, but not the "::" before a lambda. */
			end = strstr(end, "::") ?: end + strlen(end);
		} else if (out - result > 2 && out[-1] == ':') {
			out -= strlen("::");
		} else if (out[-1] == ' ') {
			out--;
		}
		before = at;
		at = end;
	}
	strcpy(out, at);
	return result;
}

size_t first_name_length(const char *list)
{
	const char *at = list, *line_end = list + strcspn(list, "\r\n");

	while (at < line_end && *at != ',') {
		size_t len = token_length(at);
		const char *end = len == 1 && strchr("<([{", *at) ? skip_group(at) : NULL;

		at = end && end <= line_end ? end : at + len;
	}
	return at - list;
}
