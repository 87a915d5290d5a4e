#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "heapscope/format/framing.h"

namespace heapscope::profile {

/// Cuts a profile's bytes, fed in pieces of any size, into checked records.
class RecordStream {
public:
    /// Returns false to stop reading.
    using OnRecord = std::function<bool(const format::Record&)>;

    explicit RecordStream(std::string path) : path_(std::move(path)) {}

    /// Throws `Error` for a foreign, damaged or newer file.
    void feed(format::Bytes bytes, const OnRecord& on_record);

    /// Throws `Error` about the record at `offset()`.
    [[noreturn]] void refuse(std::string_view cause) const;

    const std::optional<format::Header>& header() const { return header_; }
    /// Where in the file the record that is being handled, or else the next one, begins.
    std::uint64_t offset() const { return offset_; }
    /// Whether the bytes so far end before the header says that they do, or inside a record.
    bool cut_off() const;
    /// Whether further bytes would be ignored.
    bool finished() const;

private:
    /// Returns the number of bytes used.
    std::size_t take(format::Bytes bytes, const OnRecord& on_record);
    bool take_header(format::Bytes bytes);

    std::string path_;
    std::optional<format::Header> header_;
    std::vector<std::uint8_t> pending_;
    std::uint64_t offset_ = 0;
    bool stopped_ = false;
};

}  // namespace heapscope::profile
