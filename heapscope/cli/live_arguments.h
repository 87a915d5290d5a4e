// The arguments of the commands that deal with running processes.
#pragma once

#include <chrono>
#include <climits>

#include "heapscope/base/units.h"
#include "heapscope/cli/command.h"

namespace heapscope::cli {

inline pid_t parse_pid(const std::string& text) {
    const auto number = parse_count(text);
    if (!number || *number == 0 || *number > INT_MAX) {
        throw Error("'" + text + "' is not a process id");
    }
    return static_cast<pid_t>(*number);
}

inline void declare_duration(Options& options, const std::string& name,
                             std::chrono::microseconds& target, const std::string& help) {
    options.custom(name, "DURATION", help, [&target](const std::string& text) {
        using std::chrono::microseconds;
        const microseconds duration(parse_duration_us(text).value_or(0));
        if (duration < std::chrono::milliseconds(1) || duration > std::chrono::days(20)) {
            throw Error("'" + text + "' is not a duration from 1ms to 20d, such as 5s or 2m");
        }
        target = duration;
    });
}

}  // namespace heapscope::cli
