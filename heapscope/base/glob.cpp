#include "heapscope/base/glob.h"

#include <optional>

#include "heapscope/base/short_name.h"
#include "heapscope/base/text.h"

namespace heapscope {
namespace {

constexpr std::size_t none = std::string_view::npos;

/// GCC names its copies of a C function `f.constprop.0`, and symbol versions read `f@@V1`.
std::string_view without_suffixes(std::string_view bare_name) {
    for (const std::string_view suffix :
         {"[abi:", ".constprop", ".isra", ".part", ".cold", ".lto_priv", ".llvm.", "@"}) {
        bare_name = first_chars(bare_name, bare_name.find(suffix));
    }
    return bare_name;
}

/// The length of the return type that a demangled template function starts with.
std::size_t return_type_length(std::string_view bare_name) {
    bare_name = first_chars(bare_name, bare_name.find("operator"));
    std::size_t length = 0;
    int nesting = 0;
    for (std::size_t i = 0; i < bare_name.size(); ++i) {
        const char c = bare_name[i];
        nesting += static_cast<int>(c == '<' || c == '(') - static_cast<int>(c == '>' || c == ')');
        if (c == ' ' && nesting == 0) {
            length = i + 1;
        }
    }
    return length;
}

/// In a parameter list a star is a pointer: `f(char*)` must not match `f(char, int)`.
bool stars_are_pointers(std::string_view pattern) {
    const std::string_view parameters = without_first(pattern, without_parameters(pattern).size());
    for (const std::string_view wildcard : {"(*)", " *", ",*", "?"}) {
        if (parameters.find(wildcard) != none) {
            return false;
        }
    }
    return !parameters.empty() && parameters.back() != '*' &&
           without_parameters(pattern).find_first_of("*?") == none;
}

/// Removes a number such as `0x11a8` from the front of `text`.
std::optional<std::uint64_t> take_address(std::string_view& text) {
    if (!consume(text, "0x")) {
        return std::nullopt;
    }
    const std::string_view digits =
        first_chars(text, text.find_first_not_of("0123456789abcdefABCDEF"));
    if (digits.empty() || digits.size() > 16) {
        return std::nullopt;
    }
    text.remove_prefix(digits.size());
    std::uint64_t address = 0;
    for (const char c : digits) {
        address = address * 16 + static_cast<unsigned>(c <= '9' ? c - '0' : (c | 0x20) - 'a' + 10);
    }
    return address;
}

bool names_object(std::string_view name, std::string_view path) {
    std::string_view rest = base_name(path);
    return name == path || (consume(rest, name) &&
                            (rest.empty() || (rest.starts_with('.') && name.find(".so") != none)));
}

}  // namespace

bool glob_matches(std::string_view pattern, std::string_view text) {
    std::size_t in_pattern = 0;
    std::size_t after_star = none;
    std::size_t star_end = 0;
    for (std::size_t in_text = 0; in_text < text.size();) {
        const bool more = in_pattern < pattern.size();
        if (more && pattern[in_pattern] == '*') {
            after_star = ++in_pattern;
            star_end = in_text;
        } else if (more && (pattern[in_pattern] == '?' || pattern[in_pattern] == text[in_text])) {
            ++in_pattern;
            ++in_text;
        } else if (after_star != none) {
            in_pattern = after_star;
            in_text = ++star_end;
        } else {
            return false;
        }
    }
    return pattern.find_first_not_of('*', in_pattern) == none;
}

std::string_view without_parameters(std::string_view name) {
    const std::size_t close = name.rfind(')');
    if (close == none || name.find_first_of(":>", close) != none) {
        return name;
    }
    int nesting = 0;
    for (std::size_t i = close; i > 0; --i) {
        nesting += static_cast<int>(name[i] == ')') - static_cast<int>(name[i] == '(');
        if (nesting == 0) {
            const std::string_view bare = first_chars(name, i);
            const bool is_call_operator = without_first(bare, bare.rfind(':') + 1) == "operator";
            return is_call_operator ? name : bare;
        }
    }
    return name;
}

bool function_matches(std::string_view pattern, std::string_view name) {
    if (name.empty()) {
        return false;
    }
    const std::string_view bare = without_suffixes(without_parameters(name));
    const std::string_view original = first_chars(name, name.find(" [clone "));
    const std::size_t return_type = return_type_length(bare);
    const bool literal = stars_are_pointers(pattern);
    const auto matches = [&](std::string_view text) {
        return literal ? pattern == text : glob_matches(pattern, text);
    };
    if (matches(name) || matches(original) || matches(bare) ||
        matches(without_first(original, return_type)) ||
        matches(without_first(bare, return_type))) {
        return true;
    }
    // Users copy names from the reports, so try the forms that those print too.
    if (const TextBuffer procedure = fortran_name(bare);
        !procedure.empty() && matches(procedure.view())) {
        return true;
    }
    TextBuffer shortened = short_cpp_name(original);
    if (shortened.empty()) {
        return false;
    }
    return matches(shortened.view()) ||
           matches(
               (shortened << without_first(original, without_parameters(original).size())).view());
}

bool address_matches(std::string_view pattern, std::uint64_t address, std::string_view object) {
    if (take_address(pattern) != address) {
        return false;
    }
    return pattern.empty() || (consume(pattern, " (in ") && pattern.ends_with(')') &&
                               names_object(first_chars(pattern, pattern.size() - 1), object));
}

}  // namespace heapscope
