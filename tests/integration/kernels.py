"""Writes seeded amd64 kernels for tests/programs/float_kernels.c.

In a template, each X, Y, Q and L stands for a random xmm, ymm, 64-bit and 32-bit register, M for
aligned memory, U for unaligned memory, and I, J and K for immediates below 256, 4 and 2.
"""

import random
import re
from collections.abc import Sequence

Kernel = list[str]


def each(names: str, *operand_lists: str) -> list[str]:
    return [f"{name} {operands}" for name in names.split() for operands in operand_lists]


def arithmetic(prefix: str, suffixes: str) -> str:
    operations = "add sub mul div min max".split()
    return " ".join(prefix + name + suffix for name in operations for suffix in suffixes.split())


SSE = [
    *each("movsd movss movq movlpd movhpd movlps movhps", "U,X", "X,U") * 2,
    *each("movsd movss movq movapd movhlps movlhps movddup movshdup", "X,X") * 2,
    *each("movapd movups", "M,X", "X,M"),
    *each("movq", "Q,X", "X,Q"),
    *each("movd", "L,X", "X,L", "U,X"),
    *each(arithmetic("", "sd ss") + " sqrtsd sqrtss cmpltsd cmpunordss", "X,X", "U,X"),
    *each(arithmetic("", "pd ps") + " andpd andnpd orpd xorps haddpd addsubps", "X,X"),
    *each("unpcklpd unpckhpd unpcklps punpckhqdq", "X,X", "M,X"),
    *each("shufps pshufd insertps", "I,X,X"),
    *each("shufpd blendpd blendps roundsd roundss roundpd", "J,X,X"),
    *each("cvtsd2ss cvtss2sd cvtps2pd cvtpd2ps cvtdq2pd cvttpd2dq cvtdq2ps", "X,X", "M,X"),
    *each("cvtsi2sd cvtsi2ss", "Q,X", "L,X"),
    *each("cvttsd2si cvtsd2si cvttss2si movmskpd movmskps", "X,L"),
    *each("pinsrq", "K,Q,X"),
    *each("pextrq", "K,X,Q"),
    *each("pinsrd pinsrw pinsrb", "J,L,X"),
    *each("pextrd pextrw extractps", "J,X,L"),
    *each("psrldq pslldq psllq", "J,X"),
    *each("ucomisd comiss", "X,X; setp %al; seta %cl", "U,X; jb 1f; movsd U,X; 1:"),
    "pxor %xmm1,%xmm1",
    "pcmpeqd %xmm2,%xmm2",
    "add Q,Q",
    "mov $5,%r8d; lfence; 1: movsd U,X; addsd X,X; movhpd U,X; mulsd U,X; dec %r8d; jg 1b",
    "fxsave scratch(%rip); movlpd U,X; fxrstor scratch(%rip)",
]
FMA = [
    template
    for name in "vfmadd132 vfmadd213 vfmsub231 vfnmadd231 vfnmsub213".split()
    for template in [
        *each(f"{name}sd {name}ss", "X,X,X", "U,X,X"),
        *each(f"{name}pd {name}ps", "X,X,X", "M,Y,Y"),
    ]
] + each("vfmaddsub231pd vfmsubadd132ps", "Y,Y,Y")
AVX = [
    *each("vmovsd vmovss vmovq", "U,X", "X,U") * 2,
    *each("vmovsd vmovss vmovhlps vmovlhps vunpckhpd vunpcklpd vxorpd", "X,X,X"),
    *each("vmovlpd vmovhpd", "U,X,X", "X,U"),
    *each("vmovupd vmovaps", "M,Y", "Y,M", "Y,Y", "X,X"),
    *each(arithmetic("v", "sd ss") + " vsqrtsd vcvtsd2ss vcvtss2sd", "X,X,X", "U,X,X"),
    *each(arithmetic("v", "pd ps") + " vhaddpd vunpckhpd", "Y,Y,Y"),
    *each("vbroadcastsd vbroadcastss vcvtps2pd vcvtdq2pd", "X,Y", "U,Y"),
    *each("vshufpd vblendpd vblendps vperm2f128", "J,Y,Y,Y"),
    *each("vpermpd vpermilps", "I,Y,Y"),
    *each("vinsertf128", "K,X,Y,Y"),
    *each("vextractf128", "K,Y,X"),
    *each("vcvtsi2sd vcvtsi2ss", "Q,X,X"),
    *each("vcvtpd2ps vcvttpd2dq", "Y,X"),
    *each("vmaskmovpd", "M,Y,Y", "Y,Y,M"),
    "vblendvpd Y,Y,Y,Y",
    "vzeroupper",
]
X87 = [
    *each("fldl flds fldt fildl", "U; fstpl U", "U; fchs; fstps U", "U; fabs; fsqrt; fstpt U"),
    *[f"fldl U; {name} U; fstpl U" for name in "faddl fsubs fmull fdivl".split()],
    *[f"fldl U; fldl U; {name}; fstpl U; fstpl U" for name in "fxch fprem fscale fsin".split()],
    "fldl U; frndint; fistpl U",
    "fldl U; fldl U; fucomip; fstp %st(0); setb %dl",
    "movsd X,8(%rdi); fldl 8(%rdi); fmul %st(0); fstpl 16(%rdi); movsd 16(%rdi),X",
    "movdq2q X,%mm0; paddd %mm0,%mm0; movq2dq %mm0,X; cvtpi2ps %mm0,X; emms",
]

CONDITIONS = "o b e be s p l le".split()
INTEGER = [
    *each("add adc sub sbb and or xor cmp mov", "Q,Q", "L,L", "U,Q", "L,U", "I,Q", "%al,%ch"),
    *each("test xchg imul bt", "Q,Q", "L,L", "%ax,%dx"),
    *each("shl shr sar rol rcr", "J,Q", "%cl,L", "%dl"),
    *each("inc dec neg not mul imul", "Q", "L", "%ah", "%cx"),
    *each("movzbl movsbl", "%ah,L", "%cl,L", "U,L"),
    *each("bswap", "Q", "L"),
    *(f"cmp Q,Q; set{condition} %dl; cmov{condition} U,Q" for condition in CONDITIONS),
    # VEX joins a block to the next, and two branches to the same place into one.
    *(f"test L,L; j{condition} 1f; mov Q,Q; add Q,U; 1:" for condition in CONDITIONS),
    *(f"cmp Q,Q; j{condition} 1f; cmp I,L; jl 1f; inc Q; 1:" for condition in CONDITIONS),
    "mov Q,Q; jmp 1f; ud2; 1: adc Q,Q",
    "mov $1,%eax; test %eax,%eax; jne 1f; not Q; 1:",
    "xor %ecx,%ecx; jrcxz 1f; not Q; 1:",
    # Operands that are known when the block is translated.
    *(f"mov $-0x7f8e7d6c,%rax; mov $0x8091a2b3,%ecx; {operation}; setl %dl" for operation in [
        *each("add sub and or xor cmp test", "%rax,%rcx", "%ecx,%eax", "%ax,%cx", "%al,%ch"),
        *each("shl shr sar rol", "J,%rax", "%cl,%ecx", "J,%ax", "%cl,%al"),
        *each("not neg imul", "%rcx", "%eax", "%cx", "%al"),
        *each("movsbl movzbl", "%cl,L"), *each("movswl movzwl", "%cx,L"), "movslq %ecx,Q",
        *each("movsbq movzbq", "%al,Q"), *each("movswq movzwq", "%ax,Q"), "imul %ecx,%eax",
    ]),
    *each("add sub and or xor", "$0,Q", "$-1,L", "$-1,%al", "$0,%cx"),
    "lea 8(Q,Q,4),Q",
    "push Q; push U; pop Q; pop Q",
    "sub Q,Q; pushf; pop Q",
    "call 1f; jmp 2f; 1: add Q,Q; ret; 2:",
    "cmp Q,Q; lahf; cqo",
    "movq Q,X; movq X,Q",
    "lock xadd Q,U",
    "mov $3,%r8d; 1: add Q,Q; dec %r8d; jg 1b",
]


def instantiate(template: str, chance: random.Random) -> str:
    def operand(match: re.Match[str]) -> str:
        # Few registers, so that instructions depend on each other. %rsi is the guarded page.
        vector = chance.choice([0, 1, 2, 3, 15])
        integer = chance.choice(["ax", "cx", "dx"])
        base = chance.choice(["%rdi", "%rdi", "%rdi", "%rsi"])
        return {
            "X": f"%xmm{vector}",
            "Y": f"%ymm{vector}",
            "Q": f"%r{integer}",
            "L": f"%e{integer}",
            "M": f"{32 * chance.randrange(8)}({base})",
            "U": f"{4 * chance.randrange(56)}({base})",
            "I": f"${chance.randrange(256)}",
            "J": f"${chance.randrange(4)}",
            "K": f"${chance.randrange(2)}",
        }[match[0]]

    return re.sub("[XYQLMUIJK]", operand, template)


def generate(templates: Sequence[str], count: int, seed: int) -> list[Kernel]:
    """Each template alone, where nothing can hide its result, and `count` random sequences."""
    chance = random.Random(seed)
    choices = [[template] for template in dict.fromkeys(templates)]
    choices += [chance.choices(templates, k=chance.randint(2, 20)) for _ in range(count)]
    return [[instantiate(template, chance) for template in chosen] for chosen in choices]


def function(name: str, body: Kernel) -> str:
    return f".type {name},@function; {name}: {'; '.join(body)}; ret; .size {name},.-{name}"


def assembly(kernels: Sequence[Kernel]) -> str:
    integers = [(f"%{name}", 768 + 8 * at) for at, name in enumerate(["rax", "rcx", "rdx"])]
    vectors = [(f"%ymm{number}", 256 + 32 * number) for number in range(16)]
    moves = [("mov", *pair) for pair in integers] + [("vmovdqu", *pair) for pair in vectors]
    lines = [
        ".text; .globl run_kernel, save_vectors_and_handle, kernels",
        "run_kernel: mov %rdx,%r11",
        *(f"{move} {offset}(%rdi),{register}" for move, register, offset in moves),
        "call *%r11",
        *(f"{move} {register},{offset}(%rdi)" for move, register, offset in moves),
        "vzeroupper; fninit; ret",
        "save_vectors_and_handle:",
        *(f"vmovdqu %ymm{number},vectors_at_fault+{32 * number}(%rip)" for number in range(16)),
        "jmp handle_signal",
        *(function(f"kernel{at}", kernel) for at, kernel in enumerate(kernels)),
        ".data; .balign 16; scratch: .zero 512",
        "kernels:",
        *(f".quad kernel{at}" for at in range(len(kernels))),
        ".quad 0",
        '.section .note.GNU-stack,"",@progbits',
    ]
    return "\n".join(lines) + "\n"
