#pragma once

#include <cstdint>
#include <string_view>

namespace heapscope {

/// `*` matches any run of characters and `?` any one. Brackets are plain text, as in `new[]`.
bool glob_matches(std::string_view pattern, std::string_view text);

/// `name` up to its parameter list: `A::f(int) const` gives `A::f`.
std::string_view without_parameters(std::string_view name);

/// Whether `pattern` names the function, exactly or as a glob. The pattern may leave out the
/// parameter list, a clone's suffix, and whatever `short_cpp_name` removes. A Fortran procedure
/// also matches as `module::procedure`.
bool function_matches(std::string_view pattern, std::string_view name);

/// Whether `pattern` is this address as the reports print it: `0x11a8` in any object file, or
/// `0x11a8 (in libz.so)` in that one, with or without its version. `object` may be a path.
bool address_matches(std::string_view pattern, std::uint64_t address, std::string_view object);

}  // namespace heapscope
