#pragma once

#include <cstdint>
#include <string>

namespace heapscope::analysis {

/// One level of a stack; an inlined function is a level of its own. It owns its text, so that
/// results can outlive the profile. What is unknown is empty, or 0.
struct Place {
    std::string function;
    std::string file;
    std::uint32_t line = 0;
    std::string object;
    std::uint64_t address = 0;
};

/// `0x4005d0`; empty if it is unknown.
std::string address_of(const Place& place);

/// The short name of a place's function, or its library if it has no name. As in `top`, places
/// with the same label are of one function. Not yet printable.
std::string label_of(const Place& place);

}  // namespace heapscope::analysis
