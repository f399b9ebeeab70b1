/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Assembly as people write it: with and without sizes, types and unwinding tables. */
	.text

	.globl unsized
unsized:
	.cfi_startproc
	.rept 24
	nop
	.endr
	ret
	.cfi_endproc

local_without_anything:
	.rept 24
	nop
	.endr
	ret

	.globl outer
	.type outer, %function
outer:
	.cfi_startproc
	.rept 24
	nop
	.endr
label_inside:
	.rept 24
	nop
	.endr
	ret
	.cfi_endproc
	.size outer, . - outer

	.section .note.GNU-stack, "", %progbits
