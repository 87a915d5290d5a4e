// The variables that carry the profiler into the programs that this one starts.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

namespace heapscope::native {

std::string_view library_path();

/// Makes this process's environment continue the run, or with `--trace-children=no` end it. That
/// reaches `system` and `popen`, which start programs by no function that can be wrapped.
void pass_run_to_children(std::string_view option_list);

/// The same where other threads may be using the environment. It reaches only wrapped functions.
void pass_attached_run_to_children(std::string_view option_list);
void end_run_for_children();

/// An environment with the variables that it lacks. It allocates nothing, for the sake of `vfork`.
class ChildEnvironment {
public:
    explicit ChildEnvironment(char* const* given);

    /// The room that `build` needs, in pointers.
    std::size_t room() const;
    char* const* build(std::span<char*> room) const;

private:
    /// A variable with a list, which is to get an item at its front.
    struct Addition {
        std::string_view variable;
        std::string_view item;
        std::string_view others;
    };

    std::span<const Addition> additions() const { return {additions_.data(), addition_count_}; }
    /// For the given entries, the additions, the options and the closing null.
    std::size_t entry_room() const { return count_ + addition_count_ + 2; }

    char* const* given_;
    char* options_entry_;
    std::size_t count_ = 0;
    std::array<Addition, 2> additions_;
    std::size_t addition_count_ = 0;
    bool lacks_options_ = false;
    bool has_ended_entry_ = false;
};

}  // namespace heapscope::native
