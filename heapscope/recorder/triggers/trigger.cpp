#include "heapscope/recorder/triggers/trigger.h"

#include "heapscope/base/fragment.h"
#include "heapscope/base/glob.h"
#include "heapscope/base/text.h"

namespace heapscope::recorder {

TextBuffer Trigger::as_option() const {
    const char* option = action == Action::start      ? "--start-at="
                         : action == Action::snapshot ? "--snapshot-at="
                                                      : "--stop-at=";
    return TextBuffer::of(option, function);
}

bool Trigger::names_function(std::string_view name, std::string_view rust_name) const {
    return (function_matches(function, name) || function_matches(function, rust_name)) &&
           (!is_fragment(name) || is_fragment(function));
}

Vector<Trigger> triggers_in(const protocol::Options& options) {
    Vector<Trigger> triggers;
    const auto add = [&](Trigger::Action action, const protocol::Names& functions) {
        for (const std::string_view function : functions) {
            triggers.push_back({action, function});
        }
    };
    add(Trigger::Action::start, options.start_at);
    add(Trigger::Action::snapshot, options.snapshot_at);
    add(Trigger::Action::stop, options.stop_at);
    return triggers;
}

bool is_part_of(std::string_view source, std::string_view function) {
    return !function.empty() && consume(source, function) &&
           (source.empty() || source.starts_with(".cold") || source.starts_with(" [clone .cold"));
}

bool is_thunk_to(std::string_view source, std::string_view function) {
    return !function.empty() && source.ends_with(TextBuffer::of("thunk to ", function).view());
}

}  // namespace heapscope::recorder
