#pragma once

#include <string_view>

namespace heapscope {

/// The compiler moves a function's rare paths to `f.cold`, and its body behind a quick test to
/// `f.part.0`. Reaching those is not another call of `f`.
constexpr bool is_fragment(std::string_view symbol) {
    return symbol.find(".cold") != symbol.npos || symbol.find(".part.") != symbol.npos;
}

}  // namespace heapscope
