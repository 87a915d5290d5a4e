#pragma once

#include "heapscope/recorder/triggers/nearest_names.h"
#include "heapscope/recorder/triggers/trigger.h"

namespace heapscope::recorder {

/// Explains a trigger that has not fired. Offer it the program's functions, and then ask.
class UnmatchedTrigger {
public:
    static constexpr std::string_view warning_code = "unmatched-trigger";

    explicit UnmatchedTrigger(const Trigger& trigger)
        : trigger_(trigger), nearest_(trigger.function) {}

    /// Whether further offers could change the message.
    bool wants_functions() const { return !exists_ && !trigger_.is_address(); }
    void offer(std::string_view name, std::string_view rust_name);
    /// For a host that knows of a function which the trigger names.
    void note_function() { exists_ = true; }

    /// For the end of the process.
    TextBuffer never_matched() const;
    /// For a process that runs on, and may yet load the function.
    TextBuffer not_loaded() const;

private:
    TextBuffer advice() const;

    Trigger trigger_;
    NearestNames nearest_;
    bool exists_ = false;
};

}  // namespace heapscope::recorder
