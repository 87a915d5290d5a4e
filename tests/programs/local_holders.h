#pragma once

namespace app {

/// Only the other file's debug information says how large this is.
struct Solver {
    Solver();
    virtual ~Solver();

    long steps = 0;
    void* work = nullptr;
};

}  // namespace app
