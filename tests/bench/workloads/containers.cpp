// Churns a map of strings at the bottom of a deep call stack. Argument: the insertions.
#include <map>
#include <string>

#include "workload.h"

namespace {

using Table = std::map<std::uint32_t, std::string>;

template <int Depth>
[[gnu::noinline]] void churn(Table& table, long insertions) {
    if constexpr (Depth > 0) {
        churn<Depth - 1>(table, insertions);
        KEEP(&table, Depth);
    } else {
        for (long count = 0; count < insertions; ++count) {
            table.emplace(next_random(), std::string(20 + next_random() % 40, 'x'));
        }
    }
}

}  // namespace

int main(int argc, char** argv) {
    constexpr long kBatch = 200;
    std::size_t total = 0;
    for (long left = argument(argc, argv, 1); left > 0; left -= kBatch) {
        Table table;
        churn<14>(table, kBatch);
        total += table.size();
    }
    printf("%zu\n", total);
}
