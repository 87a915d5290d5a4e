#include "heapscope/profile/jobs.h"

#include <fmt/format.h>

#include <set>

namespace heapscope::profile {
namespace {

struct Job {
    std::int64_t size = 0;
    std::set<std::int64_t> ranks;
};

/// `1, 4 to 7`
std::string list_missing(const Job& job) {
    constexpr std::size_t longest = 60;
    std::set<std::int64_t> bounds = job.ranks;
    bounds.insert(job.size);
    std::string list;
    std::int64_t next = 0;
    for (const std::int64_t bound : bounds) {
        if (bound > next) {
            if (list.size() > longest) {
                return list + ", ...";
            }
            list += fmt::format("{}{}", list.empty() ? "" : ", ", next);
            list += bound - 1 > next ? fmt::format(" to {}", bound - 1) : "";
        }
        next = bound + (bound < job.size ? 1 : 0);
    }
    return list;
}

}  // namespace

std::vector<Lack> missing_ranks(const std::vector<Input>& inputs) {
    std::map<std::string, Job> jobs;
    for (const Input& input : inputs) {
        const Process& process = input.process;
        if (process.rank && process.job_size && *process.rank < *process.job_size) {
            Job& job = jobs[process.run];
            job.size = std::max(job.size, *process.job_size);
            job.ranks.insert(*process.rank);
        }
    }
    std::vector<Lack> lacks;
    for (const auto& [run, job] : jobs) {
        if (const std::int64_t missing = job.size - std::ssize(job.ranks); missing > 0) {
            lacks.push_back(
                {LackKind::ending, std::string(format::lack_code::missing_ranks),
                 fmt::format("the job has {} ranks, and there is no profile of {} {}; gather the "
                             "files of all hosts, or choose ranks with --rank",
                             job.size, missing == 1 ? "rank" : "ranks", list_missing(job))});
        }
    }
    return lacks;
}

}  // namespace heapscope::profile
