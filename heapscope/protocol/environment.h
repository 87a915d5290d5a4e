// What MPI launchers tell a process through its environment.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "heapscope/base/units.h"

namespace heapscope::protocol {

struct MpiRank {
    std::uint64_t rank;
    std::string_view variable;
};

/// `getenv` is the host's. Slurm comes last, because `mpirun` may run inside one of its steps.
template <typename GetEnv>
std::optional<MpiRank> mpi_rank(GetEnv getenv) {
    for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PMI_ID",
                             "MV2_COMM_WORLD_RANK", "SLURM_PROCID"}) {
        const char* value = getenv(name);
        if (const auto rank = parse_count(value != nullptr ? value : "")) {
            return MpiRank{*rank, name};
        }
    }
    return std::nullopt;
}

}  // namespace heapscope::protocol
