/* Optimised, each of these functions jumps back to its own first instruction. */
volatile int left;

__attribute__((noinline)) void spin(void) {
    while (--left > 0) {
    }
}

__attribute__((noinline)) void spin_with_branches(void) {
    do {
        if (left % 3 == 0) {
            --left;
        }
    } while (--left > 0);
}

__attribute__((noinline)) void recurse(void) {
    if (--left > 0) {
        recurse();
    }
    ++left;
}

int main(void) {
    for (int step = 0; step < 10; ++step) {
        left = 50 + step;
        spin();
        left = 50 + step;
        spin_with_branches();
        left = 3;
        recurse();
    }
    return 0;
}
