// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "x86-insn.h"

#define MAX_SIZE	15
#define OTHER_MAP	0x200

#define REX_B		1
#define REX_X		2
#define REX_R		4
#define REX_W		8

/*
 * What follows each opcode:
 *
 *	.  nothing		b  a byte		w  two bytes	o  an address
 *	m  a ModRM operand	B  that and a byte	g  that and, for "test", an immediate
 *	z  2 or 4 bytes		Z  ModRM and those	v  2, 4 or 8 bytes
 *	p  it is a prefix	e  it is an escape	x  it is refused
 */
static const char first_map[16][17] = {
	"mmmmbzxxmmmmbzxe", "mmmmbzxxmmmmbzxx", "mmmmbzpxmmmmbzpx", "mmmmbzpxmmmmbzpx",
	"pppppppppppppppp", "................", "xxemppppzZbB....", "bbbbbbbbbbbbbbbb",
	"BZxBmmmmmmmmmmmm", "..........x.....", "oooo....bz......", "bbbbbbbbvvvvvvvv",
	"BBw.eeBZx.xxxbxx", "mmmmxxx.mmmmmmmm", "bbbbbbbbzzxb....", "pxppx.gg......mm",
};

static const char second_map[16][17] = {
	"mmmmx..x..xxxm.x", "mmmmmmmmmmmmmmmm", "xxxxxxxxmmmmmmmm", "....xxxxexexxxxx",
	"mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "BBBBmmm.mmmmmmmm",
	"zzzzzzzzzzzzzzzz", "mmmmmmmmmmmmmmmm", "xx.mBmxxxxxmBmmm", "mmmmmmmmmxBmmmmm",
	"mmBmBBBm........", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmx",
};

/* Reading past the end of @code gives zeros, so one check at the end is enough. */
struct cursor {
	const struct view *code;
	__u64 at;
	__u8 rex;
	bool narrow, short_address;
};

static __s64 take_signed(struct cursor *c, size_t size)
{
	__u64 value = view_number(c->code, c->at, size), sign = 1ULL << (8 * size - 1);

	c->at += size;
	return (value ^ sign) - sign;
}

static __u8 take_byte(struct cursor *c)
{
	return take_signed(c, 1);
}

/* Returns the byte that follows them. */
static __u8 take_prefixes(struct cursor *c)
{
	__u8 byte = take_byte(c);

	for (int i = 0; i < MAX_SIZE && first_map[byte / 16][byte % 16] == 'p'; i++) {
		c->rex = byte / 16 == 4 ? byte : 0;
		c->narrow |= byte == 0x66;
		c->short_address |= byte == 0x67;
		byte = take_byte(c);
	}
	return byte;
}

static char shape_in_map(unsigned int map, __u8 opcode)
{
	if (map == 1)
		return second_map[opcode / 16][opcode % 16];
	return map == 3 ? 'B' : 'm';
}

/* VEX has a prefix of two bytes or of three, and EVEX one of four. The longer ones name a map. */
static char take_vector_opcode(struct cursor *c, __u8 escape)
{
	unsigned int map = take_byte(c) % 8;

	if (escape == 0xc5)
		map = 1;
	else
		c->at += escape == 0xc4 ? 1 : 2;
	return shape_in_map(map, take_byte(c));
}

/* Returns the letter for what follows. */
static char take_opcode(struct cursor *c, struct x86_insn *insn)
{
	__u8 byte = take_prefixes(c);

	insn->opcode = byte;
	insn->opcode_reg = byte % 8 + (c->rex & REX_B ? 8 : 0);
	if (first_map[byte / 16][byte % 16] != 'e')
		return first_map[byte / 16][byte % 16];
	insn->opcode = OTHER_MAP;
	if (byte != 0x0f)
		return take_vector_opcode(c, byte);

	byte = take_byte(c);
	if (second_map[byte / 16][byte % 16] == 'e')
		return shape_in_map(byte == 0x38 ? 2 : 3, take_byte(c));
	insn->opcode = 0x100 + byte;
	return second_map[byte / 16][byte % 16];
}

static void take_operand(struct cursor *c, struct x86_insn *insn)
{
	__u8 modrm = take_byte(c);
	unsigned int mod = modrm >> 6, low = modrm % 8, high = c->rex & REX_B ? 8 : 0;
	bool has_sib = low == 4, indexed = false;

	insn->reg = modrm / 8 % 8 + (c->rex & REX_R ? 8 : 0);
	if (mod == 3) {
		insn->rm = low + high;
		return;
	}
	if (has_sib) {
		__u8 sib = take_byte(c);

		low = sib % 8;
		indexed = sib / 8 % 8 != 4 || c->rex & REX_X;
	}
	if (!mod && low == 5) {
		insn->rip_relative = !has_sib;
		c->at += 4;
		return;
	}
	if (mod)
		insn->displacement = take_signed(c, mod == 1 ? 1 : 4);
	if (!indexed)
		insn->base = low + high;
}

static size_t immediate_size(const struct cursor *c, const struct x86_insn *insn, char shape)
{
	size_t usual = c->narrow && !insn->wide ? 2 : 4;

	switch (shape) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'z':
	case 'Z':
		return usual;
	case 'v':
		return insn->wide ? 8 : usual;
	case 'o':
		return c->short_address ? 4 : 8;
	case 'g':
		if (insn->reg % 8 > 1)
			return 0;
		return insn->opcode % 2 ? usual : 1;
	default:
		return 0;
	}
}

bool mmap3_x86_parse(const struct view *code, __u64 offset, struct x86_insn *insn)
{
	struct cursor c = { .code = code, .at = offset };
	size_t size;
	char shape;

	*insn = (struct x86_insn){ .reg = X86_NO_REG, .rm = X86_NO_REG, .base = X86_NO_REG };
	shape = take_opcode(&c, insn);
	if (strchr("xep", shape))
		return false;
	insn->wide = c.rex & REX_W;
	if (strchr("mBZg", shape))
		take_operand(&c, insn);
	size = immediate_size(&c, insn, shape);
	if (size)
		insn->immediate = take_signed(&c, size);
	insn->size = c.at - offset;
	return insn->size <= MAX_SIZE && view_has(code, offset, insn->size);
}
