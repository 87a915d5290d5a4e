#include "heapscope/report/json.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

namespace heapscope::report {

JsonWriter& JsonWriter::begin(char opener, char closer) {
    raw({&opener, 1});
    closers_ += closer;
    needs_comma_ = false;
    return *this;
}

JsonWriter& JsonWriter::end() {
    out_ += closers_.back();
    closers_.pop_back();
    needs_comma_ = !closers_.empty();
    if (closers_.empty()) {
        out_ += '\n';
    }
    return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) {
    value(name);
    out_ += ": ";
    needs_comma_ = false;
    return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
    const bool is_plain = std::all_of(text.begin(), text.end(), [](char c) {
        return c >= ' ' && c <= '~' && c != '"' && c != '\\';
    });
    if (!is_plain) {
        return raw(
            nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace));
    }
    raw("\"");
    out_.append(text) += '"';
    return *this;
}

JsonWriter& JsonWriter::value(double number) {
    return std::isfinite(number) ? raw(fmt::format("{}", number)) : null();
}

JsonWriter& JsonWriter::raw(std::string_view json) {
    if (std::exchange(needs_comma_, true)) {
        out_ += ", ";
    }
    out_ += json;
    return *this;
}

std::string JsonWriter::take() {
    return std::exchange(out_, {});
}

}  // namespace heapscope::report
