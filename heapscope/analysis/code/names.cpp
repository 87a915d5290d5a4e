#include "heapscope/analysis/code/names.h"

#include <algorithm>

#include "heapscope/base/short_name.h"
#include "heapscope/base/text.h"

namespace heapscope::analysis {
namespace {

constexpr std::size_t none = std::string_view::npos;

}  // namespace

std::string_view without_version(std::string_view symbol) {
    const std::size_t at = symbol.find('@');
    const bool is_version = at != 0 && std::ranges::all_of(without_first(symbol, at), [](char c) {
                                return is_name_char(c) || c == '@' || c == '.';
                            });
    return is_version ? first_chars(symbol, at) : symbol;
}

std::string_view without_clone_suffix(std::string_view function) {
    for (const std::string_view mark :
         {" [clone ", ".constprop.", ".isra.", ".part.", ".cold.", ".lto_priv.", ".llvm."}) {
        function = first_chars(function, function.find(mark, 1));
    }
    constexpr std::string_view cold = ".cold";
    function.remove_suffix(function != cold && function.ends_with(cold) ? cold.size() : 0);
    return function;
}

std::string without_serial_numbers(std::string_view function) {
    std::string name;
    for (const char c : function) {
        const bool is_serial = c >= '0' && c <= '9' &&
                               (name.ends_with('#') || name.ends_with('.') || name.ends_with("$_"));
        name.append(is_serial ? 0 : 1, c);
    }
    return name;
}

std::string short_name(std::string_view function) {
    function = without_version(without_clone_suffix(function));
    const TextBuffer name =
        function.find_first_of("(<[") == none ? TextBuffer{} : short_cpp_name(function);
    return std::string(name.empty() ? function : name.view());
}

std::string bare_name(std::string_view function) {
    const std::string name = short_name(function);
    const std::size_t scope = name.rfind("::");
    return scope == none ? name : name.substr(scope + 2);
}

std::string_view short_object_name(std::string_view object) {
    const std::string_view name = base_name(object);
    const std::size_t version = name.find(".so.");
    return version == none ? name : first_chars(name, version + 3);
}

}  // namespace heapscope::analysis
