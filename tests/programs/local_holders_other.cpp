#include <cstdlib>

#include "local_holders.h"

app::Solver::Solver() = default;

app::Solver::~Solver() {
    std::free(work);
}
