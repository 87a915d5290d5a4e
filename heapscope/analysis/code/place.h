// A place in the code, and when two places are the same place, line or function.
#pragma once

#include <cstdint>
#include <string>

namespace heapscope::analysis {

/// Whose code a place is.
enum class Role : std::uint8_t {
    own,       ///< the program's, or that of a library built with it
    library,   ///< someone else's, or code with too little information to call it the program's
    wrapper,   ///< an everyday wrapper of the allocator, such as `xmalloc`
    runtime,   ///< a language runtime's, or a system header's
    alloc_fn,  ///< a wrapper named by `--alloc-fn`
    unknown,   ///< in no object at all
};

/// One level of a stack; an inlined function is a level of its own. It owns its text, so that
/// results can outlive the profile. What is unknown is empty, or 0.
struct Place {
    std::string function;  ///< as its author wrote it
    std::string file;
    std::uint32_t line = 0;
    std::string object;
    std::uint64_t address = 0;
    std::string symbol;  ///< the name in the profile, if it differs from `function`
    Role role = Role::unknown;
    bool is_ignored = false;  ///< it matches `--ignore`
    bool is_in_focus = true;  ///< it matches `--focus`, or there is none
    /// In a comparison, only the older build has this place. It equals no place of the newer build.
    bool is_gone = false;
};

/// `0x4005d0`; empty if it is unknown.
std::string address_of(const Place& place);

/// The function's name, or its address if it has none. Never empty, and not yet printable.
std::string name_of(const Place& place);
/// The same with the name shortened.
std::string short_name_of(const Place& place);

/// Equal for the same place. Addresses differ between builds and one line has several, so an
/// address counts only in code without names.
std::string place_key(const Place& place);

/// Equal for places on the same source line, in whatever function or object. Where the line is
/// unknown, the function stands for it.
std::string line_key(const Place& place);

/// Equal for places in the same function. With `by_short_name`, overloads and a template's
/// instances are one function. In code without names, each call counts as a function.
std::string function_key(const Place& place, bool by_short_name);

}  // namespace heapscope::analysis
