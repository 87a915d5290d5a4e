/* Functions whose first instructions are hard to patch, in amd64 assembly. Each takes a count and
   gives a result that a wrong patch would spoil. The program calls each three times for every line
   of its input, and answers with a line. */
#include <stdio.h>

#define FUNCTION(name, code)                                                          \
    __asm__(".pushsection .text; .globl " #name "; .type " #name ", @function;" #name \
            ": .cfi_startproc;" code "; .cfi_endproc; .size " #name ", . - " #name    \
            "; .popsection");                                                         \
    long name(long count)
#define ALIGN __asm__(".pushsection .text; .p2align 4; .popsection")
#define SHAPE(name, code) \
    ALIGN;                \
    FUNCTION(name, code)

__attribute__((visibility("hidden"))) long seven = 7;

SHAPE(helper, "lea 1(%rdi), %rax; ret");
__attribute__((visibility("hidden"))) long (*helper_pointer)(long) = helper;
/* The low byte of its return address, relative to the caller's alignment. */
SHAPE(return_offset, "mov (%rsp), %rax; and $15, %eax; ret");

SHAPE(shape_pushes,
      "push %rbp; push %rbx; push %r12; mov %rdi, %rbx; mov %rbx, %rax; pop %r12;"
      "pop %rbx; pop %rbp; ret");
SHAPE(shape_landing_mark, "endbr64; mov %rdi, %rax; ret");
SHAPE(shape_relative_load, "mov seven(%rip), %rax; ret");
SHAPE(shape_relative_with_immediate, "cmpq $7, seven(%rip); sete %al; movzbl %al, %eax; ret");
SHAPE(shape_short_branch, "test %edi, %edi; jne 1f; xor %eax, %eax; ret; 1: mov $9, %eax; ret");
SHAPE(shape_tail_call, "jmp helper");
SHAPE(shape_indirect_tail_call, "jmp *helper_pointer(%rip)");
SHAPE(shape_call, "call return_offset; ret");
SHAPE(shape_call_through_memory, "call *helper_pointer(%rip); ret");
SHAPE(shape_call_through_stack, "push helper_pointer(%rip); call *(%rsp); pop %rdx; ret");
SHAPE(shape_flags, "cmp $5, %edi; mov $1, %eax; jz 1f; xor %eax, %eax; 1: ret");
SHAPE(shape_red_zone, "mov %edi, -4(%rsp); mov $0, %eax; mov -4(%rsp), %eax; ret");
SHAPE(shape_tiny, "mov %edi, %eax; ret");
SHAPE(shape_loop, "1: mov $3, %eax; dec %edi; jg 1b; ret");
SHAPE(shape_tight_loop, "1: dec %edi; jg 1b; mov %edi, %eax; ret");
SHAPE(shape_loop_behind_mark, "endbr64; 1: mov $3, %eax; dec %edi; {disp32} jg 1b; ret");
SHAPE(shape_loop_near_entry, "xor %eax, %eax; 1: add $2, %eax; dec %edi; jg 1b; ret");
SHAPE(shape_loop_behind_push, "push %rbx; 1: dec %edi; mov $11, %eax; jg 1b; pop %rbx; ret");
SHAPE(shape_jump_within_entry, "cltd; jo 1f; cld; 1: cltq; mov $12, %eax; ret");
SHAPE(shape_table_near_entry,
      "xor %eax, %eax; 1: inc %eax; lea 3f(%rip), %rdx; xor %ecx, %ecx; dec %edi; setle %cl;"
      "movslq (%rdx, %rcx, 4), %rcx; add %rdx, %rcx; jmp *%rcx; 2: ret;"
      ".pushsection .rodata; .p2align 2; 3: .long 1b - 3b, 2b - 3b; .popsection");
SHAPE(shape_entered_by_neighbour, "xor %eax, %eax; .Lshared: add $4, %eax; ret");
FUNCTION(neighbour, "mov $1, %eax; jmp .Lshared");

#define COLD(name, code)                                                                        \
    __asm__(".pushsection .text.unlikely; .type " #name ".cold, @function;" #name ".cold:" code \
            "; .size " #name ".cold, . - " #name ".cold; .popsection")
SHAPE(shape_cold_loop, "mov $6, %eax; dec %edi; jg shape_cold_loop.cold; ret");
COLD(shape_cold_loop, "jmp shape_cold_loop");
SHAPE(shape_cold_return, "xor %eax, %eax; .Lback: dec %edi; jg shape_cold_return.cold; ret");
COLD(shape_cold_return, "inc %eax; jmp .Lback");

/* These cannot be patched. */
SHAPE(odd_table_loop,
      "1: lea 3f(%rip), %rdx; xor %ecx, %ecx; dec %edi; setle %cl;"
      "movslq (%rdx, %rcx, 4), %rcx; add %rdx, %rcx; jmp *%rcx; 2: mov %edi, %eax; ret;"
      ".pushsection .rodata; .p2align 2; 3: .long 1b - 3b, 2b - 3b; .popsection");
SHAPE(odd_data, "mov $8, %eax; ret; .byte 0x06, 0x07");
SHAPE(odd_first_instruction, "jrcxz 1f; 1: mov $2, %eax; ret");
ALIGN;

#define CHECK(name, result) \
    { #name, name, result }

static const struct {
    const char* name;
    long (*function)(long);
    long result;
} checks[] = {
    CHECK(shape_pushes, 5),
    CHECK(shape_landing_mark, 5),
    CHECK(shape_relative_load, 7),
    CHECK(shape_relative_with_immediate, 1),
    CHECK(shape_short_branch, 9),
    CHECK(shape_tail_call, 6),
    CHECK(shape_indirect_tail_call, 6),
    CHECK(shape_call, 5),
    CHECK(shape_call_through_memory, 6),
    CHECK(shape_call_through_stack, 6),
    CHECK(shape_flags, 1),
    CHECK(shape_red_zone, 5),
    CHECK(shape_tiny, 5),
    CHECK(shape_loop, 3),
    CHECK(shape_tight_loop, 0),
    CHECK(shape_loop_behind_mark, 3),
    CHECK(shape_loop_near_entry, 10),
    CHECK(shape_loop_behind_push, 11),
    CHECK(shape_jump_within_entry, 12),
    CHECK(shape_table_near_entry, 5),
    CHECK(shape_entered_by_neighbour, 4),
    CHECK(neighbour, 5),
    CHECK(shape_cold_loop, 6),
    CHECK(shape_cold_return, 4),
    CHECK(odd_table_loop, 0),
    CHECK(odd_data, 8),
    CHECK(odd_first_instruction, 2),
};

int main(void) {
    char line[16];
    while (fgets(line, sizeof line, stdin) != NULL) {
        for (size_t i = 0; i < 3 * (sizeof checks / sizeof checks[0]); ++i) {
            if (checks[i / 3].function(5) != checks[i / 3].result) {
                fprintf(stderr, "%s gave a wrong result\n", checks[i / 3].name);
                return 1;
            }
        }
        puts("right");
        fflush(stdout);
    }
    return 0;
}
