#pragma once

#include <stdexcept>

namespace heapscope {

/// Unusable input or arguments. The command line prints the message, escaped, and exits with 2.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A file that ends before its process record. The process was killed as it started, had a full
/// disk, or is still starting.
class BlankFile : public Error {
public:
    using Error::Error;
};

}  // namespace heapscope
