#include "heapscope/recorder/triggers/nearest_names.h"

#include "heapscope/base/fragment.h"
#include "heapscope/base/glob.h"
#include "heapscope/base/short_name.h"
#include "heapscope/base/text.h"
#include "heapscope/recorder/triggers/trigger.h"

namespace heapscope::recorder {
namespace {

/// A shorter word is a part of too many names to mean any of them.
constexpr std::size_t shortest_part = 4;

TextBuffer lower_case(std::string_view text) {
    TextBuffer lower;
    for (const char c : text) {
        lower << (c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c);
    }
    return lower;
}

TextBuffer reported_name(std::string_view function) {
    TextBuffer name = fortran_name(function);
    if (name.empty()) {
        name = short_cpp_name(first_chars(function, function.find(" [clone ")));
    }
    if (name.empty()) {
        const std::string_view bare = without_parameters(function);
        name << first_chars(bare, bare.find_first_of(".@"));
    }
    return name;
}

/// The last `count` components of a name such as `a::b::c`.
std::string_view last_components(std::string_view name, std::size_t count) {
    std::size_t begin = name.size();
    for (; count > 0; --count) {
        begin = first_chars(name, begin).rfind("::");
        if (begin == name.npos) {
            return name;
        }
    }
    return without_first(name, begin + 2);
}

std::size_t letters_in(std::string_view pattern) {
    return pattern.size() - std::ranges::count(pattern, '*');
}

/// One typo is allowed from three letters on, and one more for every four further letters, up to
/// three.
std::size_t allowed_typos(std::string_view pattern) {
    return std::min<std::size_t>((letters_in(pattern) + 1) / 4, 3);
}

}  // namespace

NearestNames::NearestNames(std::string_view pattern)
    : pattern_(lower_case(reported_name(pattern).view())) {}

// This is the Damerau-Levenshtein distance, in which swapping two neighbours is one edit. A star
// matches any text for free.
std::size_t NearestNames::distance(std::string_view pattern, std::string_view name) {
    const std::size_t width = name.size() + 1;
    row_.grow_to(3 * width);
    std::size_t* before_last = row_.data();
    std::size_t* last = before_last + width;
    std::size_t* row = last + width;
    for (std::size_t j = 0; j < width; ++j) {
        row[j] = j;
    }
    for (std::size_t i = 0; i < pattern.size(); ++i) {
        row = std::exchange(before_last, std::exchange(last, row));
        const char c = pattern[i];
        row[0] = last[0] + (c == '*' ? 0 : 1);
        for (std::size_t j = 1; j < width; ++j) {
            const std::size_t gap = std::min(last[j], row[j - 1]);
            const std::size_t change = c == name[j - 1] || c == '?' ? 0 : 1;
            row[j] = c == '*' ? gap : std::min(gap + 1, last[j - 1] + change);
            if (i > 0 && j > 1 && c == name[j - 2] && pattern[i - 1] == name[j - 1]) {
                row[j] = std::min(row[j], before_last[j - 2] + 1);
            }
        }
    }
    return row[name.size()];
}

std::size_t NearestNames::rank_of(std::string_view name) {
    const std::string_view pattern = pattern_.view();
    const std::string_view word = last_components(pattern, 1);
    const std::string_view own_word = last_components(name, 1);
    const std::size_t word_typos = distance(word, own_word);
    const bool is_part = word.size() >= shortest_part && own_word.find(word) != own_word.npos;
    if (word_typos > allowed_typos(word) && !is_part) {
        return SIZE_MAX;
    }
    // Leaving out the outer scopes is the most common mistake, so it does not count as a typo.
    const std::size_t components = std::ranges::count(pattern, ':') / 2 + 1;
    const std::size_t typos = distance(pattern, last_components(name, components));
    if (letters_in(word) == 0 && typos > allowed_typos(pattern)) {
        return SIZE_MAX;
    }
    // Of names that are equally near, the shorter one is the likelier.
    constexpr std::size_t longest = 1024;
    return typos * longest + std::min(name.size(), longest - 1);
}

void NearestNames::offer(std::string_view function) {
    if (function.empty() || is_fragment(function)) {
        return;
    }
    Candidate offered{.name = reported_name(function)};
    offered.rank = rank_of(lower_case(offered.name.view()).view());
    const auto key = [](const Candidate& one) { return std::pair(one.rank, one.name.view()); };
    if (offered.rank == SIZE_MAX || std::ranges::count(nearest_, key(offered), key) != 0) {
        return;
    }
    for (Candidate& kept : nearest_) {
        if (key(offered) < key(kept)) {
            std::swap(offered, kept);
        }
    }
}

TextBuffer NearestNames::list() const {
    TextBuffer text;
    for (const Candidate& candidate : nearest_) {
        if (candidate.rank != SIZE_MAX) {
            text << (text.empty() ? "" : ", ") << OneLine{candidate.name.view()};
        }
    }
    return text;
}

}  // namespace heapscope::recorder
