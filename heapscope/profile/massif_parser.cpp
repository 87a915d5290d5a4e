#include "heapscope/profile/massif_parser.h"

#include <fmt/format.h>

#include "heapscope/base/text.h"
#include "heapscope/base/units.h"
#include "heapscope/profile/error.h"
#include "heapscope/profile/limits.h"
#include "heapscope/profile/source.h"

namespace heapscope::profile {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

constexpr bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

std::string_view trimmed(std::string_view text) {
    while (!text.empty() && is_blank(text.front())) {
        text.remove_prefix(1);
    }
    while (!text.empty() && is_blank(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

std::string excerpt(std::string_view line) {
    constexpr std::size_t most = 40;
    return fmt::format("'{}{}'", first_chars(line, most), line.size() > most ? "..." : "");
}

void read_description(Profile& profile, std::string_view words) {
    Process& process = profile.process;
    while (!words.empty()) {
        std::string_view word = take_until(words, ' ');
        if (word.starts_with("--")) {
            process.options.emplace_back(word);
        } else if (consume(word, format::massif_run_prefix)) {
            process.run = word;
        } else if (consume(word, format::massif_lack_prefix)) {
            profile.add_lack(
                word,
                fmt::format("its header has the warning '{}', which the run's profile explains",
                            word));
        }
        if (word == "--pages-as-heap=yes") {
            process.measures = "pages";
        } else if (word == "--heap=no") {
            process.measures = "none";
        } else if (word == "--stacks=yes") {
            process.measures_stacks = true;
        }
    }
}

}  // namespace

bool looks_like_massif(std::string_view first_bytes) {
    consume(first_bytes, byte_order_mark);
    while (!first_bytes.empty()) {
        const std::string_view line = trimmed(take_until(first_bytes, '\n'));
        if (!line.empty() && line.front() != '#') {
            return line.starts_with("desc:") || line.starts_with("cmd:");
        }
    }
    return false;
}

MassifParser::MassifParser(const std::string& path, const ReadOptions& options)
    : process_only_(options.process_only) {
    if (options.thread) {
        throw Error(path + ": a Massif file does not tell threads apart; --thread needs a profile");
    }
    profile_.path = path;
    profile_.has = massif_capabilities;
}

void MassifParser::feed(format::Bytes bytes) {
    for (std::string_view text = as_text(bytes); !text.empty() && !finished(); ++line_number_) {
        const std::size_t end = text.find('\n');
        std::string_view line = first_chars(text, end);
        if (!partial_line_.empty() || end == std::string_view::npos) {
            line = partial_line_.append(line);
        }
        if (line.size() > limits::massif_line_bytes) {
            refuse(fmt::format("the line is longer than the limit of {} MiB",
                               limits::massif_line_bytes >> 20));
        }
        if (end == std::string_view::npos) {
            return;
        }
        read_line(line);
        partial_line_.clear();
        text.remove_prefix(end + 1);
    }
}

Profile MassifParser::finish() {
    // An editor may have dropped the last newline, so accept a last line that is clearly complete.
    const std::string_view rest = trimmed(partial_line_);
    const bool is_whole = (expected_ == Expected::tree_kind && rest == "heap_tree=empty") ||
                          (expected_ == Expected::tree_node && MassifTree::is_whole_leaf(rest));
    if (is_whole) {
        read_line(rest);
    }
    if (expected_ == Expected::header && rest.find('\r') != std::string_view::npos) {
        refuse("its lines end in CR alone; convert them with `tr '\\r' '\\n'`");
    }
    if (expected_ == Expected::header) {
        throw Error(fmt::format("{}: cut off at line {}, before the end of Massif's header",
                                profile_.path, line_number_));
    }
    profile_.complete = expected_ == Expected::snapshot && last_whole_line_ >= last_rule_line_ &&
                        (is_whole || rest.empty());
    if (!profile_.complete) {
        profile_.mark_incomplete(fmt::format(
            "cut off after line {}; read up to the last whole snapshot", last_whole_line_));
    }
    return std::move(profile_);
}

void MassifParser::read_line(std::string_view line) {
    if (line_number_ == 1) {
        consume(line, byte_order_mark);
    }
    line = trimmed(line);
    if (line.empty()) {
        return;
    }
    if (line.front() == '#') {
        // Massif's rule of dashes opens a snapshot.
        last_rule_line_ = line.starts_with("#---") ? line_number_ : last_rule_line_;
        return;
    }
    switch (expected_) {
        case Expected::header:
            return read_header_line(line);
        case Expected::snapshot:
            // The monitor command `snapshot` numbers its only snapshot -1.
            read_field(line == "snapshot=-1" ? "snapshot=0" : line, "snapshot=", Expected::time);
            return;
        case Expected::time:
            state_.gauges[Gauge::time] = read_field(line, "time=", Expected::heap);
            return;
        case Expected::heap:
            state_.totals[Counter::live_bytes] = read_field(line, "mem_heap_B=", Expected::extra);
            return;
        case Expected::extra:
            state_.gauges[Gauge::extra_bytes] =
                read_field(line, "mem_heap_extra_B=", Expected::stacks);
            return;
        case Expected::stacks:
            state_.gauges[Gauge::stack_bytes] =
                read_field(line, "mem_stacks_B=", Expected::tree_kind);
            profile_.process.measures_stacks |= state_.gauges[Gauge::stack_bytes] != 0;
            return;
        case Expected::tree_kind:
            return read_tree_kind(line);
        case Expected::tree_node:
            return read_tree_node(line);
    }
}

void MassifParser::read_header_line(std::string_view line) {
    Process& process = profile_.process;
    if (!has_command_ && consume(line, "desc:")) {
        read_description(profile_, line);
    } else if (!has_command_ && consume(line, "cmd:")) {
        line = trimmed(line);
        process.command = line;
        process.program = take_until(line, ' ');
        has_command_ = true;
    } else if (has_command_ && consume(line, "time_unit:")) {
        process.time_unit = trimmed(line);
        expected_ = Expected::snapshot;
        last_whole_line_ = line_number_;
    } else if (has_command_ && !line.starts_with("snapshot=") &&
               process.command.size() < limits::massif_line_bytes) {
        // Massif does not escape a newline in an argument.
        process.command.append("\n").append(line);
    } else {
        refuse(fmt::format("expected '{}', found {}",
                           has_command_ ? "time_unit:" : "cmd:", excerpt(line)));
    }
}

void MassifParser::read_tree_kind(std::string_view line) {
    state_.has_stacks = line == "heap_tree=detailed" || line == "heap_tree=peak";
    if (state_.has_stacks) {
        expected_ = Expected::tree_node;
    } else if (line == "heap_tree=empty") {
        end_snapshot();
    } else {
        refuse("expected 'heap_tree=' and empty, detailed or peak, found " + excerpt(line));
    }
}

void MassifParser::read_tree_node(std::string_view line) {
    std::string_view rest = line;
    if (!consume(rest, "n") || rest.find(':') == std::string_view::npos) {
        refuse("expected a tree node such as 'n1: 64 0x4005: main', found " + excerpt(line));
    }
    const std::int64_t children = read_number(take_until(rest, ':'));
    rest = trimmed(rest);
    const std::int64_t bytes = read_number(take_until(rest, ' '));
    if (const char* problem = tree_.add_node(children, bytes, rest)) {
        refuse(problem);
    }
    if (tree_.is_whole()) {
        end_snapshot();
    }
}

void MassifParser::end_snapshot() {
    if (profile_.states.size() == limits::table_entries) {
        refuse(fmt::format("it passes the limit of {} snapshots", limits::table_entries));
    }
    if (!profile_.states.empty()) {
        // Among equal peaks, prefer the one with more extra bytes: it has more blocks to show.
        const auto height = [](const State& of) {
            return std::tuple(of.bytes(), of.has_stacks, of.gauges[Gauge::extra_bytes],
                              of.gauges[Gauge::stack_bytes]);
        };
        if (height(state_) > height(profile_.states[profile_.peak])) {
            profile_.peak = profile_.states.size();
        }
    }
    profile_.add_state(state_,
                       state_.has_stacks ? tree_.take_changes() : std::vector<SiteChange>{});
    expected_ = Expected::snapshot;
    last_whole_line_ = line_number_;
}

std::int64_t MassifParser::read_field(std::string_view line, std::string_view key, Expected next) {
    if (!consume(line, key)) {
        refuse(fmt::format("expected '{}', found {}", key, excerpt(line)));
    }
    expected_ = next;
    return read_number(trimmed(line));
}

std::int64_t MassifParser::read_number(std::string_view digits) const {
    const auto number = parse_count(digits);
    if (!number || *number > limits::largest_total) {
        refuse("expected a whole number from 0 to 2^61, found " + excerpt(digits));
    }
    return static_cast<std::int64_t>(*number);
}

void MassifParser::refuse(std::string_view cause) const {
    throw Error(fmt::format("{}: damaged at line {}: {}", profile_.path, line_number_, cause));
}

}  // namespace heapscope::profile
