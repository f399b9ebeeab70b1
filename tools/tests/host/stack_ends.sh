#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# Composed recordings, whose every word is known: stacks of both architectures on any host,
# damaged tables and dumps, broken chains of frame pointers, and deferred call chains.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

SP=$((0x7ff000000000))

# assemble MACHINE: reads a program in which "function NAME" begins one that has a table.
assemble() {
	{
		printf '%s\n' '.macro bare name' '.type \name, %function' '\name:' .endm \
			'.macro function name' 'bare \name' .cfi_startproc .endm '.globl root' \
			'.macro ends name' '.size \name, . - \name' .endm '.macro done name' .cfi_endproc 'ends \name' .endm
		cat
	} >program.s
	rm -f program
	clang --target="$1-linux-gnu" -nostdlib -static -fuse-ld=lld -Wl,--build-id,-e,root program.s -o program ||
		bail_out "cannot assemble for $1"
	machine=$1
	mapping "$TMP/program"
}

at() {
	address program "$1" 0
}

folded() {
	timeout 60 "$MMAP3" report --format folded "$@" stack.data 2>/dev/null | sed 's/^[^;]*;//' | LC_ALL=C sort
}

# unwind LABEL FP LR WORD,...: the stack of one sample.
unwind() {
	compose stack.data dumps info arch "$machine" "${map[@]}" dump "$(at "$1")" "$SP" "${@:2}"
	folded | sed 's/ 1$//'
}

assemble aarch64 <<'END'
function root
	.cfi_undefined x30
	bl signed
from_root: brk #0
done root
function signed
	hint #25
	.cfi_negate_ra_state
	stp x29, x30, [sp, #-32]!
	.cfi_def_cfa_offset 32
	.cfi_offset x29, -32
	.cfi_offset x30, -24
	mov x29, sp
	bl leaf
from_signed: brk #0
done signed
function leaf
in_leaf: ret
done leaf
bare untabled
at_entry: stp x29, x30, [sp, #-48]!
	mov x29, sp
	bl leaf
from_untabled: ldp x29, x30, [sp], #48
at_return: ret
ends untabled
bare endless
	stp x29, x30, [sp, #-16]!
	mov x29, sp
1:	bl leaf
from_endless: b 1b
ends endless
bare frameless
1:	bl leaf
from_frameless: b 1b
ends frameless
	nop
bare __kernel_rt_sigreturn
	mov x8, #139
	svc #0
ends __kernel_rt_sigreturn
END
signed_frame=0,$(($(at from_root) | 0x2d << 48)),0,0
is "arm64: a leaf, and a signed return address" "$(unwind in_leaf $SP "$(at from_signed)" "$signed_frame")" \
	"root;signed;leaf"
is "arm64: code without a table, at its entry" "$(unwind at_entry $SP "$(at from_signed)" "$signed_frame")" \
	"root;signed;untabled"
is "arm64: at its return" "$(unwind at_return $SP "$(at from_signed)" "$signed_frame")" "root;signed;untabled"
is "arm64: as a caller" "$(unwind in_leaf $SP "$(at from_untabled)" "0,$(at from_signed),0,0,0,0,$signed_frame")" \
	"root;signed;untabled;leaf"
is "arm64: a function that never returns has a frame pointer" \
	"$(unwind in_leaf $SP "$(at from_endless)" "$((SP + 32)),$(at from_signed),0,0,$signed_frame")" \
	"root;signed;endless;leaf"
is "arm64: one that has not is not guessed past" \
	"$(unwind in_leaf $SP "$(at from_frameless)" "$((SP + 32)),$(at from_signed),0,0,$signed_frame")" \
	"[no unwind information];frameless;leaf"
signal_frame=$(printf '0,%.0s' {1..68})0,$(at from_signed),$((SP + 8 * 72)),$(at leaf)
is "arm64: a signal frame, whose trampoline has no table" \
	"$(unwind in_leaf 0 "$(at __kernel_rt_sigreturn)" "$signal_frame,$signed_frame")" \
	"root;signed;leaf;__kernel_rt_sigreturn;leaf"

# Each function from "remembers" on has a table that is damaged or hostile.
assemble x86_64 <<'END'
function root
	.cfi_undefined rip
	call by_rbp
from_root: ud2
done root
function by_rbp
	.cfi_def_cfa rbp, 16
	call pops
from_by_rbp: ud2
done by_rbp
function by_rbx
	.cfi_def_cfa rbx, 16
	call pops
from_by_rbx: ud2
done by_rbx
function saves_rbx
	.cfi_def_cfa_offset 16
	.cfi_offset rbx, -16
in_saves_rbx: call pops
from_saves_rbx: ud2
done saves_rbx
function pops
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset rbp, -16
	pop %rbp
	.cfi_def_cfa_offset 8
after_pop: ret
done pops
function red_zone
	mov %rbp, -8(%rsp)
	.cfi_offset rbp, -16
in_red_zone: ret
done red_zone
bare clobbers
	mov %rdi, %rbp
1:	call pops
from_clobbers: jmp 1b
ends clobbers
bare probes
	lea -0x3000(%rsp), %r11
1:	sub $0x1000, %rsp
in_probe: orq $0, (%rsp)
	cmp %r11, %rsp
	jne 1b
	add $0x3000, %rsp
	ret
ends probes
bare realigns
	push -8(%r10)
after_copy: push %rbp
	mov %rsp, %rbp
	ud2
ends realigns
bare pops_arguments
	ret $16
ends pops_arguments
bare pushes_arguments
	call pops_arguments
from_pushes: ret
ends pushes_arguments
	nop
bare __restore_rt
	mov $15, %rax
	syscall
ends __restore_rt
function remembers
	.rept 1000
	.cfi_remember_state
	.endr
	ret
done remembers
function huge_register
	.cfi_undefined 100000000
	ret
done huge_register
function loops
	.cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff
	ret
done loops
function unknown_opcode
	.cfi_escape 0x3f
	ret
done unknown_opcode
function own_caller
	.cfi_same_value rip
	ret
done own_caller
function many_rows
	.rept 100000
	nop
	.cfi_adjust_cfa_offset 8
	.endr
last_row: ret
done many_rows
function stays
	.cfi_def_cfa_offset 0
	.cfi_offset rip, 0
	nop
from_stays: ret
done stays
END
is "x86-64: a register that was popped has its value" \
	"$(unwind after_pop $((SP + 16)) 0 "$(at from_by_rbp),0,0,$(at from_root)")" "root;by_rbp;pops"
is "one that was saved below the stack pointer has not" \
	"$(unwind in_red_zone $((SP + 16)) 0 "$(at from_by_rbp),0,0,$(at from_root)")" "[no unwind information];by_rbp;red_zone"
is "a caller may need any preserved register" \
	"$(unwind after_pop 0 0 "$(at from_saves_rbx),$((SP + 32)),$(at from_by_rbx),0,0,$(at from_root)")" \
	"root;by_rbx;saves_rbx;pops"
is "a frame pointer that the code has not set up is not followed" \
	"$(unwind after_pop $((SP + 16)) 0 "$(at from_clobbers),0,0,$(at from_root)")" "[no unwind information];clobbers;pops"
is "a loop that moves the stack pointer is not counted as one pass" \
	"$(unwind in_probe 0 0 "$(printf '0,%.0s' {1..1536})$(at from_root)")" "[no unwind information];probes"
is "a copy of the return address does not tell the caller's stack pointer" \
	"$(unwind after_copy 0 0 "$(at from_pushes),$(at from_root)")" "[no unwind information];pushes_arguments;realigns"
is "a return may pop arguments" "$(unwind pops_arguments 0 0 "$(at from_pushes),0,0,$(at from_root)")" \
	"root;pushes_arguments;pops_arguments"
signal_frame=$(printf '0,%.0s' {1..20})$((SP + 8 * 23)),$(at pops)
is "a signal frame without a table" "$(unwind after_pop 0 0 "$(at __restore_rt),$signal_frame,$(at from_root)")" \
	"root;pops;__restore_rt;pops"
is "a signal frame that leads to itself ends" \
	"$(unwind __restore_rt 0 0 "$(printf '0,%.0s' {1..20})$SP,$(at __restore_rt)" | cut -d';' -f1)" "[caller not in code]"

generated() {
	compose stack.data dumps info arch x86_64 "${map[@]}" anon 0x50000 4096 dump "$(at after_pop)" $SP "$@"
	folded | sed 's/;[^;]*anon[^;]*/;JIT/; s/ 1$//'
}
is "generated code is unwound by its frame pointer" "$(generated $((SP + 16)) 0 "0x50010,0,0,$(at from_root)")" "root;JIT;pops"
is "unless that would skip a caller" "$(generated $((SP + 24)) 0 "0x50010,0,$(at from_by_rbp),0,$(at from_root)")" \
	"[no unwind information];JIT;pops"

for name in remembers huge_register loops unknown_opcode own_caller; do
	is "a hostile table: $name" "$(unwind $name 0 0 "$(at from_root)")" "[damaged unwind table];$name"
done
compose stack.data dumps info arch x86_64 "${map[@]}" dump "$(at last_row)" $SP 0 0 0 dump "$(at after_pop)" $SP 0 0 "$(at from_root)"
is "one with too many rows leaves the others usable" "$(folded)" $'[damaged unwind table];many_rows 1\nroot;pops 1'
is "a stack that does not rise ends" "$(unwind stays 0 0 "$(at from_stays)")" "[caller not in code];stays;stays"
is "a return address that is not in code" "$(unwind after_pop 0 0 0x1234)" "[caller not in code];pops"
is "one that is 0" "$(unwind after_pop 0 0 0)" "[caller not in code];pops"
is "a dump that is too small" "$(unwind in_saves_rbx 0 0 0)" "[stack dump too small];saves_rbx"
for case in '8:[stack not in memory]' '24:[damaged stack dump]'; do
	compose stack.data dumps info arch x86_64 "${map[@]}" filled "${case%:*}" dump "$(at in_saves_rbx)" $SP 0 0 "0,$(at from_root)"
	is "a dump of 16 bytes that claims ${case%:*}" "$(folded)" "${case#*:};saves_rbx 1"
done
compose stack.data dumps info arch x86_64 "${map[@]}" filled 0 in-kernel dump "$(at after_pop)" $SP 0 0 0
like "during an exec, the old registers name nothing in the new program" "$(folded)" '^\[no stack dump\];\[unknown\][^;]*$'
machine=riscv64
is "another architecture" "$(unwind after_pop 0 0 "$(at from_root)")" "[architecture not unwound];pops"

# A file that later turns out to share its build ID lends neither names nor callers.
cp program twin
twin_map=("${map[@]/\/program//twin}")
mkdir -p "$HOME/.debug/.build-id/$(id_path program)"
cp program "$HOME/.debug/.build-id/$(id_path program)/elf"
compose stack.data dumps info arch x86_64 "${twin_map[@]}" dump "$(at after_pop)" $SP 0 0 "$(at from_root)" \
	run "rm twin" pid 200 "${map[@]}"
like "a build ID that is repeated later" "$(folded)" '^\[no file to unwind by\];twin\+0x[0-9a-f]+ 1$'

assemble x86_64 <<'END'
root: call next
	hlt
next: ret
END
start=$(at root)
strip program
mapping "$TMP/program"
compose stack.data dumps info arch x86_64 "${map[@]}" dump $((start + 6)) $SP 0 0 $((start + 5))
like "in a stripped program, only the code at the entry point has no caller" "$(folded)" '^program\+0x[0-9a-f]+;program\+0x[0-9a-f]+ 1$'

mapping "$NAMED-alpha"
alpha=$(address "$NAMED-alpha" alpha) main=$(address "$NAMED-alpha" main 9)
compose stack.data "${map[@]}" sample 3 "$alpha,$alpha,0x1234,$main" sample 1 "$alpha,$main,0x1234"
is "a chain stops at the first address that is not in code, and is whole if it has reached main" "$(folded)" \
	$'[broken frame pointer];alpha;alpha 3\nmain;alpha 1'
like "the note has their share" "$("$MMAP3" report stack.data)" '# 75% of the call chains are broken'
compose stack.data "${map[@]}" sample 1 "$alpha$(printf ",$alpha%.0s" {1..126})"
like "a chain at the kernel's limit says so" "$(folded)" '^\[call chain too long\];alpha;'

KERNEL=0xffffffff81000000
compose stack.data id 0123 kernel $KERNEL "${map[@]}" cookie 7 sample 1 "$KERNEL$(printf ",$KERNEL%.0s" {1..126})" \
	sample 2 "$KERNEL$(printf ",$KERNEL%.0s" {1..125})" deferred "$alpha,$main"
is "the user's frames are not joined to a cut chain" "$(folded | sed 's/;\[unknown.* / /')" $'[call chain too long] 1\nmain;alpha 2'
compose stack.data id 0123 kernel $KERNEL "${map[@]}" cookie 7 sample 2 $KERNEL sample 1 "$alpha" \
	pid 200 "${map[@]}" sample 1 "$alpha" pid 100 deferred "$alpha,$main" sample 4 $KERNEL \
	cookie 8 sample 8 "$alpha" cookie 9 sample 16 "$alpha" deferred "$alpha,0x1234"
is "deferred chains are joined by thread and cookie, also with a sample that follows" "$(folded | sed 's/\[kernel[^ ]*/K/')" \
	$'[broken frame pointer];alpha 16\n[deferred callers missing];alpha 9\nmain;alpha 1\nmain;alpha;K 6'
tap_done
