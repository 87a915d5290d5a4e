#include "heapscope/analysis/code/patterns.h"

#include <algorithm>

#include "heapscope/analysis/code/names.h"
#include "heapscope/base/glob.h"
#include "heapscope/base/text.h"
#include "heapscope/base/units.h"

namespace heapscope::analysis {
namespace {

/// A pattern with a folder in it may leave out any number of the path's first folders.
bool names_path(std::string_view pattern, std::string_view path) {
    if (pattern.find('/') == std::string_view::npos) {
        return !path.empty() &&
               (glob_matches(pattern, path) || glob_matches(pattern, base_name(path)));
    }
    for (; !path.empty(); take_until(path, '/')) {
        if (glob_matches(pattern, path)) {
            return true;
        }
    }
    return false;
}

bool names_line(std::string_view pattern, const Place& place) {
    const std::size_t colon = pattern.rfind(':');
    return colon != std::string_view::npos && place.line != 0 &&
           parse_count(pattern.substr(colon + 1)) == place.line &&
           names_path(pattern.substr(0, colon), place.file);
}

Match match_of(std::string_view pattern, const Place& place) {
    if (names_line(pattern, place)) {
        return Match::line;
    }
    if (names_function(pattern, place)) {
        return Match::function;
    }
    if (names_path(pattern, place.file)) {
        return Match::file;
    }
    return names_path(pattern, place.object) || pattern == short_object_name(place.object)
               ? Match::object
               : Match::none;
}

}  // namespace

bool names_function(std::string_view pattern, const Place& place) {
    return function_matches(pattern, place.function) || function_matches(pattern, place.symbol) ||
           address_matches(pattern, place.address, place.object);
}

void Patterns::add(std::string text) {
    patterns_.push_back(std::make_shared<Pattern>());
    patterns_.back()->text = std::move(text);
}

std::vector<std::string> Patterns::texts() const {
    std::vector<std::string> texts;
    texts.reserve(patterns_.size());
    for (const auto& pattern : patterns_) {
        texts.push_back(pattern->text);
    }
    return texts;
}

std::vector<std::string> Patterns::unmatched() const {
    std::vector<std::string> texts;
    for (const auto& pattern : patterns_) {
        if (!pattern->has_matched) {
            texts.push_back(pattern->text);
        }
    }
    return texts;
}

Match Patterns::match(const Place& place, Match widest) const {
    Match narrowest = Match::none;
    for (const auto& pattern : patterns_) {
        if (const Match match = match_of(pattern->text, place); match >= widest) {
            pattern->has_matched = true;
            narrowest = std::max(narrowest, match);
        }
    }
    return narrowest;
}

}  // namespace heapscope::analysis
