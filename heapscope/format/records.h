// The profile's vocabulary. docs/format.md is its specification: values never change meaning.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace heapscope::format {

inline constexpr std::string_view magic{"\x89HSP\r\n\x1a\n", 8};
inline constexpr std::uint32_t current_version = 1;
inline constexpr std::size_t max_payload_bytes = std::size_t{256} << 20;

enum class RecordType : std::uint8_t {
    process = 1,
    strings = 2,
    frames = 3,
    stacks = 4,
    sites = 5,
    state = 6,
    recording = 7,
    thread = 8,
    note = 9,
    end = 10,
    title = 11,
    mappings = 12,
    inspection = 13,
    holders = 14,
};

enum class StateKind : std::uint8_t { automatic = 1, requested = 2, timed = 3, checkpoint = 4 };

enum class EndReason : std::uint8_t { exit = 1, exec = 2, signal = 3, detach = 4 };

namespace state_flag {
inline constexpr std::uint64_t peak = 1;
inline constexpr std::uint64_t recording = 2;
inline constexpr std::uint64_t system = 4;
inline constexpr std::uint64_t resident = 8;
inline constexpr std::uint64_t sample = 16;
inline constexpr std::uint64_t inspected = 32;
}  // namespace state_flag

namespace site_flag {
inline constexpr std::uint64_t inherited = 1;
inline constexpr std::uint64_t mapping = 2;
inline constexpr std::uint64_t stack = 4;
inline constexpr std::uint64_t unrecorded = 8;
}  // namespace site_flag

enum class Gauge : std::uint8_t {
    time,
    time_before_start,
    wall_us,
    extra_bytes,
    stack_bytes,
    unrecorded_bytes,
    unrecorded_blocks,
    resident_bytes,
    mapped_bytes,
    profiler_mapped_bytes,
    epoch,
    processor_us,
    whole_peak_bytes,
    merges,
    share_renewals,
    peak_slack_bytes,
    whole_peak_slack_bytes,
    reserved_bytes,
    program_resident_bytes,
    program_file_bytes,
    resident_peak_bytes,
    resident_peak_slack_bytes,
    count,
};

enum class Counter : std::uint8_t {
    live_bytes,
    live_blocks,
    allocated_bytes,
    allocated_blocks,
    temporary_blocks,
    count,
};

namespace process_key {
inline constexpr std::string_view pid = "pid";
inline constexpr std::string_view parent_pid = "parent_pid";
inline constexpr std::string_view run = "run";
inline constexpr std::string_view host = "host";
inline constexpr std::string_view rank = "rank";
inline constexpr std::string_view job_size = "job_size";
inline constexpr std::string_view origin = "origin";
inline constexpr std::string_view start_unix_us = "start_unix_us";
inline constexpr std::string_view arg = "arg";
inline constexpr std::string_view option = "option";
inline constexpr std::string_view cwd = "cwd";
inline constexpr std::string_view engine = "engine";
inline constexpr std::string_view version = "version";
inline constexpr std::string_view time_unit = "time_unit";
inline constexpr std::string_view measures = "measures";
inline constexpr std::string_view stacks = "stacks";
inline constexpr std::string_view mappings = "mappings";
inline constexpr std::string_view attached = "attached";
inline constexpr std::string_view addresses = "addresses";
inline constexpr std::string_view massif_file = "massif_file";
inline constexpr std::string_view threshold = "threshold";
inline constexpr std::string_view max_snapshots = "max_snapshots";
}  // namespace process_key

}  // namespace heapscope::format
