// The file header, and the frame around each record.
#pragma once

#include <array>

#include "heapscope/format/records.h"
#include "heapscope/format/wire.h"

namespace heapscope::format {

inline constexpr std::size_t header_bytes = 36;
inline constexpr std::size_t max_record_prefix_bytes = 2 + max_uint_bytes;
inline constexpr std::size_t record_crc_bytes = 4;

/// Computes the same CRC-32 as zlib, which the tool cannot link. To continue a checksum, pass that
/// of the preceding bytes as `earlier`.
std::uint32_t crc32(Bytes bytes, std::uint32_t earlier = 0);

struct Header {
    std::uint32_t version = current_version;
    std::uint32_t revision = 0;
    std::uint64_t records_begin = header_bytes;
    std::uint64_t records_end = 0;  ///< 0: the end of the file
};

enum class HeaderStatus { ok, foreign, cut_off, newer_version, damaged };

std::array<std::uint8_t, header_bytes> encode_header(const Header& header);
HeaderStatus decode_header(Bytes bytes, Header& header);

/// Writes what goes in front of a payload, and returns the position after it.
std::uint8_t* put_record_prefix(std::uint8_t* out, RecordType type, std::size_t payload_bytes);

enum class RecordStatus { ok, cut_off, damaged_prefix, damaged_payload, too_large };

struct Record {
    RecordStatus status = RecordStatus::cut_off;
    RecordType type{};
    Bytes payload;
    /// Includes the prefix and the CRC. For a cut-off record, it is the number of bytes needed to
    /// decode more.
    std::size_t total_bytes = max_record_prefix_bytes;
};

/// The record at the front of `bytes`.
Record decode_record(Bytes bytes);

}  // namespace heapscope::format
