"""Seeded C programs that allocate through a random call graph."""

import random

WRAPPERS = """
#include <stdlib.h>
static void* slots[16];
static void* wrapper(size_t size) { return malloc(size); }
static void* outer_wrapper(size_t size) { return wrapper(size); }
static void* quiet(size_t size) { return malloc(size); }
"""


def statement(rng: random.Random, sizes: list[int]) -> str:
    slot = rng.randrange(len(sizes))
    target = f"slots[{slot}]"
    choice = rng.randrange(8)
    if choice < 2:
        return f"free({target}); {target} = 0;"
    size = sizes[slot] + rng.randrange(1, 16)
    if choice == 2:
        # Never a shrink in place, which leaves Massif's arena a remainder to count as extra.
        return f"if ({target}) {target} = realloc({target}, {sizes[slot] + 15});"
    call = ["malloc({})", "calloc({}, 1)", "wrapper({})", "outer_wrapper({})", "quiet({})"]
    return f"if (!{target}) {target} = {call[choice - 3].format(size)};"


def generate(seed: int, calls: int) -> str:
    rng = random.Random(seed)
    sizes = [16 * rng.choice([0, 1, 3, 20, 100, 900, 9000]) for _ in range(16)]
    lines = [WRAPPERS]
    for function in range(10):
        lines.append(f"static void f{function}(void) {{")
        lines += [statement(rng, sizes) for _ in range(rng.randint(1, 3))]
        lines += [f"f{rng.randrange(function)}();" for _ in range(min(function, rng.randint(0, 2)))]
        lines.append("}")
    lines.append("int main(void) {")
    lines += [f"f{rng.randrange(10)}();" for _ in range(calls)]
    lines.append("for (int i = 0; i < 16; ++i) free(slots[i]);\nreturn 0;\n}\n")
    return "\n".join(lines)
