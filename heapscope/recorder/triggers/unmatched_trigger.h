#pragma once

#include "heapscope/recorder/triggers/nearest_names.h"
#include "heapscope/recorder/triggers/trigger.h"

namespace heapscope::recorder {

/// Explains why a trigger has not fired. Pass each of the program's functions to `offer`, and then
/// ask for a message.
class UnmatchedTrigger {
public:
    static constexpr std::string_view warning_code = "unmatched-trigger";

    explicit UnmatchedTrigger(const Trigger& trigger)
        : trigger_(trigger), nearest_(trigger.function) {}

    /// Whether further offers could change the message.
    bool wants_functions() const { return !exists_ && !trigger_.is_address(); }
    void offer(std::string_view name, std::string_view rust_name);
    /// Call this if the host already knows that the trigger names an existing function.
    void note_function() { exists_ = true; }

    /// The message for the end of the process.
    TextBuffer never_matched() const;
    /// The message for a process that is still running, and may yet load the function.
    TextBuffer not_loaded() const;

private:
    TextBuffer advice() const;

    Trigger trigger_;
    NearestNames nearest_;
    bool exists_ = false;
};

}  // namespace heapscope::recorder
