#pragma once

#include <string_view>

namespace heapscope::native {

/// A word that every symbol must hold, in its mangled form, if the pattern is to match its
/// function. It may be empty. Looking for it is a hundred times faster than demangling.
std::string_view word_in_symbols(std::string_view pattern);

}  // namespace heapscope::native
