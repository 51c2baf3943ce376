/* SPDX-License-Identifier: GPL-2.0 */
/* loop [ITERATIONS]: a program without libc, whose exact length loop.h gives. */

	.text
	.globl	_start
	.type	_start, %function
	.type	loop, %function

#if defined(__x86_64__)
_start:	mov	16(%rsp), %rsi
	lea	.Ldefault(%rip), %rax
	test	%rsi, %rsi
	cmovz	%rax, %rsi
	xor	%ecx, %ecx
1:	movzbl	(%rsi), %eax
	imul	$10, %rcx
	lea	-'0'(%rcx, %rax), %rcx
	inc	%rsi
	cmpb	$0, (%rsi)
	jne	1b
loop:	dec	%rcx
	jnz	loop
	xor	%edi, %edi
	mov	$60, %eax
	syscall
#elif defined(__aarch64__)
_start:	ldr	x1, [sp, #16]
	adr	x2, .Ldefault
	cmp	x1, #0
	csel	x1, x2, x1, eq
	mov	x0, #0
1:	ldrb	w2, [x1], #1
	sub	x2, x2, #'0'
	add	x0, x0, x0, lsl #2
	add	x0, x2, x0, lsl #1
	ldrb	w2, [x1]
	cbnz	w2, 1b
loop:	subs	x0, x0, #1
	b.ne	loop
	mov	x0, #0
	mov	x8, #93
	svc	#0
#elif defined(__arm__)
	.arm
_start:	ldr	r1, [sp, #8]
	cmp	r1, #0
	adreq	r1, .Ldefault
	ldrb	r2, [r1]
	mov	r0, #0
1:	sub	r2, r2, #'0'
	add	r0, r0, r0, lsl #2
	add	r0, r2, r0, lsl #1
	ldrb	r2, [r1, #1]!
	cmp	r2, #0
	bne	1b
loop:	subs	r0, r0, #1
	bne	loop
	mov	r0, #0
	mov	r7, #1
	svc	#0
#elif defined(__sparc__)
/* The registers begin as 0. The instruction after a branch runs with it. */
_start:	ldx	[%sp + 2047 + 128 + 16], %o1
0:	rd	%pc, %o2
	add	%o2, .Ldefault - 0b, %o2
	movrz	%o1, %o2, %o1
	ldub	[%o1], %o2
1:	mulx	%o3, 10, %o3
	add	%o3, %o2, %o3
	sub	%o3, '0', %o3
	ldub	[%o1 + 1], %o2
	brnz	%o2, 1b
	 inc	%o1
	dec	%o3
loop:	brnz	%o3, loop
	 dec	%o3
	mov	1, %g1
	ta	0x6d
#endif
	.size	_start, loop - _start
	.size	loop, . - loop

.Ldefault:
	.asciz	"1000000"

	.section .note.GNU-stack, "", %progbits
