#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Seeds the unwinder's fuzzer, in the directory $1, with a small program in each kind of table.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The code is at 0x200 and the stack at 0x1000. Each frame record leads to the next.
as -o "$work/stack.o" <<'END'
	.quad 0x200, 0x1000
	.fill 32, 8, 0x1000
	n = 1
	.rept 40
	.quad 0x1000 + 16 * n, 0x201 + 7 * (n % 18)
	n = n + 1
	.endr
END
objcopy -O binary "$work/stack.o" "$work/stack"

cat >"$work/code.s" <<'END'
	.macro function rules:vararg
	.cfi_startproc
	.irp rule, \rules
	.skip 4
	\rule
	.endr
	.skip 4
	.cfi_endproc
	.endm

	.globl _start
_start:	function ".cfi_def_cfa 6, 16", ".cfi_offset 6, -16", .cfi_remember_state, ".cfi_def_cfa 7, 8", .cfi_restore_state
	function ".cfi_def_cfa 31, 16", ".cfi_offset 29, -16", ".cfi_offset 30, -8", ".cfi_register 16, 5"
	# A PLT's expression, and a signal frame's.
	function ".cfi_escape 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22"
	function .cfi_signal_frame, ".cfi_escape 0x0f, 3, 0x77, 16, 0x06", ".cfi_escape 0x10, 16, 2, 0x77, 8"
	function ".cfi_val_offset 3, 8", ".cfi_undefined 16"
	.skip 32
	.section .plt, "ax"
	.skip 16
END

cat >"$work/go.s" <<'END'
	.globl _start
_start:	.skip 128
	.section .go.buildinfo, "a"
	.byte 0
	.section .gopclntab, "a"
table:	.long 0xfffffff0, 0x08010000
	.quad 1, 0, 0, 72, 74, 74, 74, list - table
	.byte 'f', 0, 0, 2, 8, 16, 64, 15, 56, 0
list:	.long 0, 12, 128
	.long 0, 0, 0, 0, 1, 0, 0, 0, 0, 0
END

seed() {
	as -o "$work/$1.o"
	ld -N --no-warn-rwx-segments -Ttext-segment=0 -Ttext=0x200 --eh-frame-hdr -x -o "$work/$1" "$work/$1.o"
	cat "$work/stack" "$work/$1" >"$2/$1-x86"
	# The same as arm64's.
	printf '\267' | dd of="$work/$1" bs=1 seek=18 conv=notrunc status=none
	cat "$work/stack" "$work/$1" >"$2/$1-arm64"
}

seed eh-frame "$1" <"$work/code.s"
{ echo .cfi_sections .debug_frame && cat "$work/code.s"; } | seed debug-frame "$1"
seed go "$1" <"$work/go.s"
