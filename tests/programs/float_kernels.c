/* Runs the kernels that test_generated_code.py writes in assembly on seeded inputs, and prints a
 * line of digests for each kernel: the final state, the place of a fault, the registers there. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { PAGE_BYTES = 4096, VECTOR_WORDS = 16 * 4, DATA_WORDS = 32 };

/* The assembly knows this layout. */
struct State {
    uint64_t data[DATA_WORDS];
    uint64_t vectors[VECTOR_WORDS];
    uint64_t integers[4];
} __attribute__((aligned(32)));

typedef void Kernel(void);
extern Kernel* const kernels[];
void run_kernel(struct State* state, void* guarded, Kernel* kernel);
void save_vectors_and_handle(int number, siginfo_t* info, void* context);

uint64_t vectors_at_fault[VECTOR_WORDS];

static uint64_t guarded[PAGE_BYTES / sizeof(uint64_t)] __attribute__((aligned(PAGE_BYTES)));
static uint64_t random_state = 1;
static uint64_t place_digest;
static uint64_t register_digest;

static uint64_t next_random(void) {
    random_state ^= random_state << 13;
    random_state ^= random_state >> 7;
    random_state ^= random_state << 17;
    return random_state;
}

static uint64_t next_value(void) {
    static const uint64_t awkward[] = {
        0x0000000000000000, 0x8000000000000000, /* zeros */
        0x7ff0000000000000, 0xfff0000000000000, /* infinities */
        0x7ff8000000001234, 0xfff8000000004321, /* quiet NaNs */
        0x7ff0000000000001, 0xfff4000000000000, /* signalling NaNs */
        0x0000000000000001, 0x800fffffffffffff, /* denormals */
        0x0010000000000000, 0x7fefffffffffffff, /* the least and the greatest */
        0x3ff0000000000000, 0xbff0000000000000, /* ones, which cancel */
        0x7fc001237f800001, 0x807fffff00000001, /* pairs of floats: NaNs, denormals */
        0x7f800000ff800000, 0x3f80000080000000, /* infinities, one and minus zero */
    };
    const uint64_t bits = next_random();
    switch (next_random() % 4) {
        case 0:
            return awkward[bits % (sizeof awkward / sizeof *awkward)];
        case 1:
            return bits;
        default: /* Near one, as a double and as two floats. */
            return (bits & 0x803fffff83ffffff) | 0x3fc000003c000000;
    }
}

static void fill(uint64_t* words, size_t count) {
    for (size_t index = 0; index < count; ++index) {
        words[index] = next_value();
    }
}

static void digest(uint64_t* sum, const void* bytes, size_t size) {
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char*)bytes + at, sizeof word);
        *sum = (*sum ^ word) * 0x9e3779b97f4a7c15 + 1;
        *sum ^= *sum >> 29;
    }
}

/* Looks at the registers, then lets the instruction run again. */
void handle_signal(int number, siginfo_t* info, void* context) {
    const greg_t* registers = ((ucontext_t*)context)->uc_mcontext.gregs;
    const greg_t place[] = {registers[REG_RIP] - (greg_t)kernels[0],
                            number == SIGSEGV ? (char*)info->si_addr - (char*)guarded : -1};
    const greg_t integers[] = {registers[REG_RAX], registers[REG_RCX], registers[REG_RDX]};
    digest(&place_digest, place, sizeof place);
    digest(&register_digest, integers, sizeof integers);
    digest(&register_digest, vectors_at_fault, sizeof vectors_at_fault);
    mprotect(guarded, PAGE_BYTES, PROT_READ | PROT_WRITE);
}

static void try_kernel(Kernel* kernel, long inputs, int with_faults) {
    uint64_t result_digest = 0;
    place_digest = register_digest = 0;
    for (long input = 0; input < inputs; ++input) {
        struct State state;
        fill(state.data, DATA_WORDS);
        fill(state.vectors, VECTOR_WORDS);
        fill(state.integers, 4);
        fill(guarded, DATA_WORDS);
        if (with_faults) {
            mprotect(guarded, PAGE_BYTES, PROT_NONE);
        }
        run_kernel(&state, guarded, kernel);
        if (with_faults) {
            mprotect(guarded, PAGE_BYTES, PROT_READ | PROT_WRITE);
        }
        digest(&result_digest, &state, sizeof state);
        digest(&result_digest, guarded, DATA_WORDS * sizeof *guarded);
    }
    printf("%lx %lx %lx\n", result_digest, place_digest, register_digest);
}

/* Arguments: the number of inputs for each kernel, and "faults" to protect the guarded page. */
int main(int argc, char** argv) {
    struct sigaction action = {.sa_sigaction = save_vectors_and_handle, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGTRAP, &action, NULL);
    for (Kernel* const* kernel = kernels; *kernel != NULL; ++kernel) {
        try_kernel(*kernel, atol(argv[1]), argc > 2 && strcmp(argv[2], "faults") == 0);
    }
    return 0;
}
