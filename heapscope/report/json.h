#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace heapscope::report {

/// Writes JSON as it goes, in ASCII, with U+FFFD for invalid UTF-8:
///
///     json.begin_object().field("pid", pid).key("rows").begin_array() ... .end().end();
class JsonWriter {
public:
    JsonWriter& begin_object() { return begin('{', '}'); }
    JsonWriter& begin_array() { return begin('[', ']'); }
    /// Closes the innermost object or array.
    JsonWriter& end();
    JsonWriter& key(std::string_view name);

    JsonWriter& null() { return raw("null"); }
    JsonWriter& value(std::string_view text);
    JsonWriter& value(const char* text) { return value(std::string_view(text)); }
    JsonWriter& value(bool flag) { return raw(flag ? "true" : "false"); }
    /// Whole values have no fraction, and infinities are null.
    JsonWriter& value(double number);
    JsonWriter& value(std::integral auto number) { return raw(std::to_string(number)); }
    template <typename Value>
    JsonWriter& value(const std::optional<Value>& maybe) {
        return maybe ? value(*maybe) : null();
    }
    /// A value that is JSON already.
    JsonWriter& raw(std::string_view json);

    template <typename Value>
    JsonWriter& field(std::string_view name, const Value& content) {
        return key(name).value(content);
    }
    /// Null if the text is empty.
    JsonWriter& text_or_null(std::string_view name, std::string_view text) {
        return text.empty() ? key(name).null() : field(name, text);
    }

    /// What has been written since the last call. A newline follows the outermost `end`.
    std::string take();

private:
    JsonWriter& begin(char opener, char closer);

    std::string out_;
    std::string closers_;
    bool needs_comma_ = false;
};

/// `value` if the input can tell it, else null.
template <typename Value>
std::optional<Value> known_if(bool known, Value value) {
    return known ? std::optional<Value>(value) : std::nullopt;
}

}  // namespace heapscope::report
