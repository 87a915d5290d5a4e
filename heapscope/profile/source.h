#pragma once

#include <memory>
#include <string>

#include "heapscope/format/wire.h"

namespace heapscope::profile {

/// A stream of bytes that is read in pieces. All failures are thrown as `Error`.
class Source {
public:
    Source() = default;
    Source(const Source&) = delete;
    Source& operator=(const Source&) = delete;
    virtual ~Source() = default;

    /// The next piece, valid until the next call; empty at the end.
    virtual format::Bytes next() = 0;
    /// Whether the end came in the middle of a compressed stream.
    virtual bool cut_off() const { return false; }
};

/// `-` is standard input. At the end of a file that is still growing, `next` may be tried again.
std::unique_ptr<Source> open_file(const std::string& path);

/// `bytes` must outlive the source.
std::unique_ptr<Source> open_bytes(std::string_view bytes);

inline std::string_view as_text(format::Bytes bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline format::Bytes as_bytes(std::string_view text) {
    return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

}  // namespace heapscope::profile
