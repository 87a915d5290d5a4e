#include "heapscope/recorder/triggers/unmatched_trigger.h"

namespace heapscope::recorder {

void UnmatchedTrigger::offer(std::string_view name, std::string_view rust_name) {
    if (wants_functions()) {
        exists_ = trigger_.names_function(name, rust_name);
        nearest_.offer(rust_name.empty() ? name : rust_name);
    }
}

TextBuffer UnmatchedTrigger::advice() const {
    if (trigger_.is_address()) {
        return TextBuffer::of("Give it as the reports print it, from a profile of the same build.");
    }
    if (exists_) {
        return TextBuffer::of(
            "The program has such a function, but either it did not run or its calls are inlined.");
    }
    const TextBuffer nearest = nearest_.list();
    TextBuffer text;
    if (!nearest.empty()) {
        text << "The nearest names: " << nearest << ". ";
    }
    text << "Check the name with nm -C, or try a glob; an inlined function has no entry to match.";
    return text;
}

TextBuffer UnmatchedTrigger::never_matched() const {
    return TextBuffer::of(trigger_.as_option(), " never matched: ",
                          trigger_.is_address() ? "no call or function at that address ran. "
                                                : "no function of that name was called. ",
                          advice());
}

TextBuffer UnmatchedTrigger::not_loaded() const {
    return TextBuffer::of(trigger_.as_option(),
                          " matches nothing that the process has loaded so far. ", advice());
}

}  // namespace heapscope::recorder
