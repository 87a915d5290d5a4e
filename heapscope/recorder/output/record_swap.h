#pragma once

#include "heapscope/format/framing.h"
#include "heapscope/recorder/output/output_file.h"

namespace heapscope::recorder {

/// Replaces all records of a profile in place, in the steps of docs/format.md, so that a kill at
/// any moment leaves a readable file. Operations return 0 or an errno value.
class RecordSwap {
public:
    RecordSwap(OutputFile& file, format::Header& header)
        : file_(file), header_(header), old_end_(file.size()) {}

    std::uint64_t old_end() const { return old_end_; }
    /// Replaces the content of `into`.
    int read(std::uint64_t offset, std::uint64_t length, Vector<std::uint8_t>& into) const;

    /// Hides from readers what is appended next.
    int begin() { return point_at(format::header_bytes, old_end_); }
    /// Drops what was appended, and keeps the old records.
    int cancel() { return end_at(old_end_); }
    /// The new records run from `offset` to the end of the file, and must fit in front of `offset`.
    int finish(std::uint64_t offset);

    /// Performs all the steps for records that are in memory. They may have any length.
    int replace_with(format::Bytes records);

    static constexpr std::size_t chunk_bytes = std::size_t{256} << 10;

private:
    int point_at(std::uint64_t begin, std::uint64_t end);
    int end_at(std::uint64_t end);

    OutputFile& file_;
    format::Header& header_;
    std::uint64_t old_end_;
};

}  // namespace heapscope::recorder
