#include "heapscope/native/triggers/symbol_filter.h"

#include "heapscope/base/text.h"

namespace heapscope::native {
namespace {

/// The words that the demanglers of C++ and Rust print for a code. Every other word of a name is
/// spelled out in its symbol.
constexpr std::string_view demanglers_words =
    "abi alias alignof allocator anonymous arg as auto basic_iostream basic_istream basic_ostream "
    "basic_string bfloat bool char_traits clone closure co_await complex const_cast covariant "
    "decimal decltype default delete double dyn dynamic_cast ellipsis enum extern false float fn "
    "for friend function half imaginary init initializer int isize lambda literal long module mut "
    "namespace new noexcept non nullptr operator parm reinterpret_cast requires restrict return "
    "shim short sizeof static_cast std str struct template this throw thunk TLS transaction true "
    "typeid typename union unnamed unsafe unsigned usize vector virtual void volatile wchar "
    "wrapper Float";

}  // namespace

std::string_view word_in_symbols(std::string_view pattern) {
    const auto is_letter = [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; };
    // A shorter one may be the suffix of a number, as in `1ull`.
    constexpr std::size_t shortest = 4;
    std::string_view longest;
    while (!pattern.empty()) {
        const std::string_view word(pattern.begin(), std::ranges::find_if_not(pattern, is_letter));
        if (word.size() >= std::max(shortest, longest.size()) &&
            demanglers_words.find(word) == word.npos) {
            longest = word;
        }
        pattern = without_first(pattern, word.size() + 1);
    }
    return longest;
}

}  // namespace heapscope::native
