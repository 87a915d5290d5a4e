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

/// The same after an attach, when other threads may be using the environment. That is left
/// unchanged, so only programs started by a wrapped function are reached.
void pass_attached_run_to_children(std::string_view option_list);
void end_run_for_children();

/// A child's environment, with the profiler's variables added if it lacks them. It allocates
/// nothing, because it is also used after `vfork`.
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
    /// The number of pointers for the given entries, the additions, the options and the final null.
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
