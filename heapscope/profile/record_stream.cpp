#include "heapscope/profile/record_stream.h"

#include <fmt/format.h>

#include <algorithm>

#include "heapscope/profile/error.h"

namespace heapscope::profile {

using format::HeaderStatus;
using format::RecordStatus;

void RecordStream::feed(format::Bytes bytes, const OnRecord& on_record) {
    pending_.insert(pending_.end(), bytes.begin(), bytes.end());
    format::Bytes rest = pending_;
    while (!finished()) {
        const std::size_t used = take(rest, on_record);
        if (used == 0) {
            break;
        }
        rest = rest.subspan(used);
        offset_ += used;
    }
    const auto kept = static_cast<std::ptrdiff_t>(finished() ? 0 : rest.size());
    pending_.erase(pending_.begin(), pending_.end() - kept);
}

void RecordStream::refuse(std::string_view cause) const {
    throw Error(fmt::format("{}: damaged at byte {}: {}", path_, offset_, cause));
}

bool RecordStream::cut_off() const {
    return !header_ || !pending_.empty() ||
           offset_ < std::max(header_->records_begin, header_->records_end);
}

bool RecordStream::finished() const {
    return stopped_ || (header_ && header_->records_end != 0 && offset_ >= header_->records_end);
}

std::size_t RecordStream::take(format::Bytes bytes, const OnRecord& on_record) {
    if (!header_) {
        return take_header(bytes) ? format::header_bytes : 0;
    }
    if (offset_ < header_->records_begin) {
        return std::min<std::uint64_t>(bytes.size(), header_->records_begin - offset_);
    }
    const format::Record record = format::decode_record(bytes);
    switch (record.status) {
        case RecordStatus::ok:
            break;
        case RecordStatus::cut_off:
            return 0;
        case RecordStatus::damaged_prefix:
            refuse("a record's type and length do not match their checksum");
        case RecordStatus::damaged_payload:
            refuse("a record does not match its checksum");
        case RecordStatus::too_large:
            refuse(fmt::format("a record is larger than the limit of {} MiB",
                               format::max_payload_bytes >> 20));
    }
    if (header_->records_end != 0 && offset_ + record.total_bytes > header_->records_end) {
        refuse("a record runs past the end that the header gives");
    }
    stopped_ = !on_record(record);
    return record.total_bytes;
}

bool RecordStream::take_header(format::Bytes bytes) {
    format::Header header;
    switch (format::decode_header(bytes, header)) {
        case HeaderStatus::ok:
            break;
        case HeaderStatus::cut_off:
            return false;
        case HeaderStatus::foreign:
            throw Error(path_ + ": not a heapscope profile: byte 0 does not begin its signature");
        case HeaderStatus::newer_version:
            throw Error(
                fmt::format("{}: the header at byte 8 gives format version {}, and this heapscope "
                            "reads up to version {}; use a newer heapscope",
                            path_, header.version, format::current_version));
        case HeaderStatus::damaged:
            refuse("the header does not match its checksum");
    }
    header_ = header;
    return true;
}

}  // namespace heapscope::profile
