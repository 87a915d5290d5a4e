#pragma once

#include "heapscope/format/framing.h"
#include "heapscope/profile/profile.h"
#include "heapscope/report/text.h"

namespace heapscope::report {

/// Describes a profile's raw records, without validating them.
class RecordDumper {
public:
    explicit RecordDumper(const Style& style) : style_(style) {}

    /// Records must come in the file's order, because what they define is numbered by it.
    std::string describe(const format::Record& record, std::uint64_t offset);

private:
    std::string describe_payload(format::RecordType type, format::Cursor& in);
    std::string quoted(std::string_view text) const;

    Style style_;
    std::size_t strings_ = 1;
    std::size_t frames_ = 0;
    std::size_t stacks_ = 0;
    std::size_t sites_ = 0;
    format::Gauges gauges_;
};

std::string describe_header(const format::Header& header);

/// A Massif file has no records, so this lists its snapshots and what each changes.
std::string dump_massif(const profile::Profile& profile, const Style& style);

}  // namespace heapscope::report
