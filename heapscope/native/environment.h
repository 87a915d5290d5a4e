// The two variables that carry the profiler into the programs that this one starts.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace heapscope::native {

const char* value_in(char* const* environment, std::string_view name);

std::string_view library_path();

/// Makes this process's environment continue the run, or with `--trace-children=no` end it. That
/// reaches `system` and `popen`, which start programs by no function that can be wrapped.
void hand_on_run(std::string_view option_list);

/// An environment with the variables that it lacks. It allocates nothing, for the sake of `vfork`.
class ChildEnvironment {
public:
    explicit ChildEnvironment(char* const* given);

    /// The room that `build` needs, in pointers.
    std::size_t room() const;
    char* const* build(std::span<char*> room) const;

private:
    char* const* given_;
    std::size_t count_ = 0;
    std::string_view preloads_;
    bool lacks_options_ = false;
    bool lacks_library_ = false;
};

}  // namespace heapscope::native
