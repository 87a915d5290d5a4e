#include "heapscope/base/short_name.h"

#include "heapscope/base/text.h"

namespace heapscope {
namespace {

/// Removes the bracketed group at the front of `text`. False if it is never closed.
bool skip_group(std::string_view& text) {
    int round = 0;
    int angle = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        round += static_cast<int>(c == '(') - static_cast<int>(c == ')');
        // Inside parentheses, `<` and `>` may be comparisons. The `->` of a Rust function type
        // closes nothing either.
        if (round == 0 && !first_chars(text, i + 1).ends_with("->")) {
            angle += static_cast<int>(c == '<') - static_cast<int>(c == '>');
        }
        if (round == 0 && angle == 0) {
            text.remove_prefix(i + 1);
            return true;
        }
    }
    return false;
}

/// Removes and returns what follows the word `operator`.
std::string_view take_operator(std::string_view& text) {
    std::size_t length = text.find_first_not_of("+-*/%^&|~!=,[]\"");
    if (text.starts_with(' ')) {
        length = text.find_first_of("(<");
    }
    for (const std::string_view symbol :
         {"()", "->*", "->", "<=>", "<<=", ">>=", "<<", ">>", "<=", ">=", "<", ">"}) {
        if (text.starts_with(symbol)) {
            length = symbol.size();
            break;
        }
    }
    const std::string_view symbol = first_chars(text, length);
    text.remove_prefix(symbol.size());
    return symbol;
}

bool skip_noise(std::string_view& text) {
    if (text.starts_with("[abi:")) {
        take_until(text, ']');
        return true;
    }
    // Rust writes its type arguments as a part of the path.
    if (text.starts_with("::<")) {
        return consume(text, "::");
    }
    for (const std::string_view word : {" const", " volatile", " &&", " &"}) {
        const std::string_view after = without_first(text, word.size());
        if (text.starts_with(word) && (after.empty() || !is_name_char(after.front()))) {
            text = after;
            return true;
        }
    }
    return consume(text, "(anonymous namespace)::") || consume(text, "__cxx11::") ||
           consume(text, "__1::") || consume(text, "non-virtual thunk to ");
}

/// Rust's methods begin with `<Type>` or `<Type as Trait>`. This removes that from `text`, and
/// returns the type's path, or the trait's if the type has none, as `T` or `[u8]`.
std::string_view take_method_owner(std::string_view& text) {
    std::string_view rest = text;
    if (!text.starts_with('<') || !skip_group(rest) || !rest.starts_with("::")) {
        return {};
    }
    const std::string_view group = first_chars(text, text.size() - rest.size());
    const auto path_at = [&](std::size_t start) {
        const std::string_view tail = without_first(group, start);
        return std::string_view(tail.begin(), std::ranges::find_if_not(tail, [](char c) {
                                    return is_name_char(c) || c == ':';
                                }));
    };
    std::string_view path = path_at(1);
    if (const std::size_t as = group.rfind(" as ");
        as != std::string_view::npos && path.find("::") == std::string_view::npos) {
        path = path_at(as + 4);
    }
    text = path.empty() ? text : rest;
    return path;
}

}  // namespace

bool is_name_char(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '$' || static_cast<unsigned char>(c) >= 0x80;
}

TextBuffer short_cpp_name(std::string_view function) {
    TextBuffer name;
    name << take_method_owner(function);
    bool in_braces = false;
    for (std::string_view rest = function; !rest.empty();) {
        if (skip_noise(rest)) {
            continue;
        }
        const char c = rest.front();
        if (c == '<' || c == '(') {
            if (name.empty() || !skip_group(rest)) {
                return {};
            }
        } else if (rest.starts_with("operator") &&
                   (name.empty() || !is_name_char(name.view().back())) &&
                   (rest.size() == 8 || !is_name_char(rest[8]))) {
            consume(rest, "operator");
            name << "operator" << take_operator(rest);
            consume(rest, " ");
        } else if (is_name_char(c) ||
                   std::string_view(":*&~{}# ").find(c) != std::string_view::npos) {
            in_braces = c == '{' || (in_braces && c != '}');
            name << c;
            // Any remaining space ends the return type, except in a name such as `{unnamed
            // type#1}`.
            if (c == ' ' && !in_braces) {
                name.clear();
            }
            rest.remove_prefix(1);
        } else {
            return {};
        }
    }
    return name;
}

// libiberty has no demangler for Fortran. Fortran compilers write names in lower case, so the
// upper-case separator cannot be part of the module's or the procedure's name.
TextBuffer fortran_name(std::string_view symbol) {
    struct Mangling {
        std::string_view prefix;
        std::string_view separator;
    };
    // gfortran's, then LLVM Flang's.
    for (const auto& [prefix, separator] : {Mangling{"__", "_MOD_"}, Mangling{"_QM", "P"}}) {
        std::string_view rest = symbol;
        if (!consume(rest, prefix)) {
            continue;
        }
        const std::string_view module = first_chars(rest, rest.find(separator));
        const std::string_view procedure = without_first(rest, module.size() + separator.size());
        if (!module.empty() && !procedure.empty() &&
            std::ranges::none_of(module, [](char c) { return c >= 'A' && c <= 'Z'; })) {
            return TextBuffer::of(module, "::", procedure);
        }
    }
    return {};
}

}  // namespace heapscope
