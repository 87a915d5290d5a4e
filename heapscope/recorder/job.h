#pragma once

#include <optional>

#include "heapscope/base/text_buffer.h"

namespace heapscope::recorder {

/// A process's place in a parallel job, as its launcher tells it.
struct Job {
    std::uint64_t rank = 0;
    std::optional<std::uint64_t> size;
    /// The same in every rank. It is empty if there is no other rank to share a run with.
    TextBuffer id;
};

/// The job of this process, if a launcher gave it a rank. `continued_run` is the run that an
/// earlier program handed on, if any.
std::optional<Job> find_job(std::string_view continued_run);

}  // namespace heapscope::recorder
