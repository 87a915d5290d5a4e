#include "heapscope/format/framing.h"

#include <algorithm>

namespace heapscope::format {
namespace {

using CrcTables = std::array<std::array<std::uint32_t, 256>, 8>;

constexpr CrcTables make_crc_tables() {
    CrcTables tables{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
        std::uint32_t crc = byte;
        for (std::size_t bits = 1; bits <= 8 * tables.size(); ++bits) {
            crc = (crc >> 1) ^ ((crc & 1) != 0 ? 0xedb88320U : 0);
            if (bits % 8 == 0) {
                tables[bits / 8 - 1][byte] = crc;
            }
        }
    }
    return tables;
}

// This is slicing-by-8: table n gives the CRC of a byte followed by n zero bytes, so the look-ups
// for eight bytes are independent.
constexpr CrcTables crc_tables = make_crc_tables();

constexpr std::size_t version_offset = 8;
constexpr std::size_t header_crc_offset = header_bytes - 4;

std::uint8_t prefix_check(Bytes type_and_length) {
    return static_cast<std::uint8_t>(crc32(type_and_length));
}

}  // namespace

std::uint32_t crc32(Bytes bytes, std::uint32_t earlier) {
    std::uint32_t crc = ~earlier;
    for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
        const std::uint64_t word = get_fixed<std::uint64_t>(bytes.data()) ^ crc;
        crc = 0;
#pragma GCC unroll 8
        for (std::size_t byte = 0; byte < 8; ++byte) {
            crc ^= crc_tables[7 - byte][(word >> (8 * byte)) & 0xff];
        }
    }
    for (const std::uint8_t byte : bytes) {
        crc = (crc >> 8) ^ crc_tables[0][(crc ^ byte) & 0xff];
    }
    return ~crc;
}

std::array<std::uint8_t, header_bytes> encode_header(const Header& header) {
    std::array<std::uint8_t, header_bytes> bytes{};
    std::uint8_t* out = std::copy(magic.begin(), magic.end(), bytes.data());
    out = put_fixed(out, header.version);
    out = put_fixed(out, header.revision);
    out = put_fixed(out, header.records_begin);
    out = put_fixed(out, header.records_end);
    put_fixed(out, crc32({bytes.data(), header_crc_offset}));
    return bytes;
}

HeaderStatus decode_header(Bytes bytes, Header& header) {
    for (std::size_t i = 0; i < std::min(bytes.size(), magic.size()); ++i) {
        if (bytes[i] != static_cast<std::uint8_t>(magic[i])) {
            return HeaderStatus::foreign;
        }
    }
    if (bytes.size() < header_bytes) {
        return HeaderStatus::cut_off;
    }
    const std::uint8_t* fields = bytes.data() + version_offset;
    header.version = get_fixed<std::uint32_t>(fields);
    // The version is checked before the CRC, because a newer header may keep its CRC elsewhere.
    if (header.version > current_version) {
        return HeaderStatus::newer_version;
    }
    header.revision = get_fixed<std::uint32_t>(fields + 4);
    header.records_begin = get_fixed<std::uint64_t>(fields + 8);
    header.records_end = get_fixed<std::uint64_t>(fields + 16);
    const bool intact = get_fixed<std::uint32_t>(bytes.data() + header_crc_offset) ==
                        crc32(bytes.first(header_crc_offset));
    const bool ordered = header.records_begin >= header_bytes &&
                         (header.records_end == 0 || header.records_end >= header.records_begin);
    return intact && ordered && header.version != 0 ? HeaderStatus::ok : HeaderStatus::damaged;
}

std::uint8_t* put_record_prefix(std::uint8_t* out, RecordType type, std::size_t payload_bytes) {
    *out = static_cast<std::uint8_t>(type);
    std::uint8_t* check = put_uint(out + 1, payload_bytes);
    *check = prefix_check({out, check});
    return check + 1;
}

Record decode_record(Bytes bytes) {
    Record record;
    if (bytes.empty()) {
        return record;
    }
    record.type = static_cast<RecordType>(bytes[0]);
    Cursor in(bytes.subspan(1));
    const std::uint64_t length = in.uint();
    if (in.remaining() == 0) {
        if (bytes.size() >= max_record_prefix_bytes) {
            record.status = RecordStatus::damaged_prefix;
        }
        return record;
    }
    const std::size_t check_offset = bytes.size() - in.remaining();
    if (bytes[check_offset] != prefix_check(bytes.first(check_offset))) {
        record.status = RecordStatus::damaged_prefix;
        return record;
    }
    if (length > max_payload_bytes) {
        record.status = RecordStatus::too_large;
        return record;
    }
    const auto payload_bytes = static_cast<std::size_t>(length);
    record.total_bytes = check_offset + 1 + payload_bytes + record_crc_bytes;
    if (record.total_bytes > bytes.size()) {
        return record;
    }
    record.payload = bytes.subspan(check_offset + 1, payload_bytes);
    const auto stored = get_fixed<std::uint32_t>(record.payload.data() + payload_bytes);
    record.status =
        stored == crc32(record.payload) ? RecordStatus::ok : RecordStatus::damaged_payload;
    return record;
}

}  // namespace heapscope::format
