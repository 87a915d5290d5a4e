#include "heapscope/report/export/massif.h"

#include "heapscope/base/text.h"
#include "heapscope/massif/snapshot_choice.h"
#include "heapscope/profile/error.h"
#include "heapscope/report/export/stack_view.h"
#include "heapscope/report/export/timeline.h"

namespace heapscope::report::exports {
namespace {

using massif::SnapshotEntry;
using profile::Profile;

/// The options that shaped, or would have shaped, the run's own file.
std::vector<std::string> options_of(const Profile& profile) {
    if (!profile.has.all_stacks) {
        // Massif has already applied its threshold to these trees.
        return {"--threshold=0"};
    }
    std::vector<std::string> options = profile.process.options;
    for (const auto& [key, value] : profile.process.keys) {
        if (key == format::process_key::threshold) {
            options.push_back("--threshold=" + value);
        } else if (key == format::process_key::max_snapshots) {
            options.push_back("--max-snapshots=" + value);
        }
    }
    return options;
}

void apply(const std::vector<std::string>& arguments, protocol::Options& options) {
    for (const std::string& argument : arguments) {
        // `parse_option` stores even a value that it refuses, so try it on a scratch copy first.
        protocol::Options trial;
        TextBuffer cause;
        if (parse_option(trial, argument, cause) == protocol::ParseResult::accepted) {
            parse_option(options, argument, cause);
        }
    }
}

SnapshotEntry entry_of(const Profile& profile, const TimelineRow& row, const MassifStyle& style) {
    const profile::State& state = profile.states[row.state];
    // A killed process's last state must survive the thinning.
    const bool is_last_known = row.is_final && !profile.complete && profile.has.final_state;
    SnapshotEntry entry{massif_figures(profile, row.state), state.is_requested() || is_last_known,
                        row.state};
    if (row.is_peak && !style.only_requested && entry.snapshot.total_bytes() > 0) {
        entry.snapshot.tree = state.has_stacks ? massif::Tree::peak : massif::Tree::empty;
    } else if (profile.has.steps ? row.is_final || state.kind != profile::StateKind::automatic
                                 : state.has_stacks) {
        entry.snapshot.tree = massif::Tree::detailed;
    }
    return entry;
}

bool has_same_sizes(const massif::Snapshot& a, const massif::Snapshot& b) {
    return a.heap_bytes == b.heap_bytes && a.total_bytes() == b.total_bytes();
}

Vector<SnapshotEntry> candidates_of(const Profile& profile, const MassifStyle& style) {
    Vector<SnapshotEntry> entries;
    for (const TimelineRow& row : timeline_of(profile)) {
        if (!row.snapshot && style.only_requested) {
            continue;
        }
        const SnapshotEntry entry = entry_of(profile, row, style);
        if (!row.snapshot && !row.is_peak && profile.complete && !entries.empty() &&
            has_same_sizes(entry.snapshot, entries.back().snapshot)) {
            // The final state only repeats the closing snapshot, which gets the tree instead.
            massif::Tree& tree = entries.back().snapshot.tree;
            tree = std::max(tree, massif::Tree::detailed);
        } else {
            entries.push_back(entry);
        }
    }
    return entries;
}

/// `fit_snapshots` is quadratic in the automatic snapshots, of which a server can have millions.
/// This leaves it a few times as many as will fit, spread over the whole time.
void drop_crowded(Vector<SnapshotEntry>& entries, std::size_t limit) {
    const std::size_t room = 4 * limit;
    if (entries.size() <= room) {
        return;
    }
    const std::uint64_t spacing = entries.back().snapshot.time / room + 1;
    const std::size_t last = entries.back().position;
    std::uint64_t next_time = 0;
    entries.erase_if([&](const SnapshotEntry& entry) {
        if (entry.requested || entry.snapshot.tree == massif::Tree::peak ||
            entry.position == last) {
            return false;
        }
        if (entry.snapshot.time < next_time) {
            return true;
        }
        next_time = entry.snapshot.time + spacing;
        return false;
    });
}

Vector<SnapshotEntry> chosen_snapshots(const Profile& profile, const MassifStyle& style) {
    Vector<SnapshotEntry> entries = candidates_of(profile, style);
    if (entries.size() > style.max_snapshots) {
        drop_crowded(entries, style.max_snapshots);
        fit_snapshots(entries, style.max_snapshots);
    }
    std::size_t since_detailed = 0;
    for (SnapshotEntry& entry : entries) {
        massif::Tree& tree = entry.snapshot.tree;
        if (tree == massif::Tree::empty && ++since_detailed >= style.detailed_frequency &&
            profile.states[entry.position].has_stacks) {
            tree = massif::Tree::detailed;
        }
        since_detailed = tree == massif::Tree::empty ? since_detailed : 0;
    }
    return entries;
}

}  // namespace

MassifStyle::MassifStyle(const Profile& profile, const MassifRequest& request)
    : description(profile.process.options),
      command(profile.process.command),
      time_unit(profile.process.time_unit),
      has_heap(profile.process.measures != "none"),
      pages(profile.process.measures == "pages"),
      whole_paths(!profile.has.records) {
    description.insert(description.end(), request.begin(), request.end());
    add_lacks(profile.lacks);
    const std::vector<std::string> recorded = options_of(profile);
    protocol::Options options;
    if (!profile.has.all_stacks) {
        options.max_snapshots = SIZE_MAX;
    }
    apply(recorded, options);
    apply(request, options);
    only_requested = options.disable_auto_snapshots && !profile.snapshots.empty();
    threshold = options.threshold;
    max_snapshots = options.max_snapshots;
    detailed_frequency = options.detailed_frequency;
}

void MassifStyle::add_lacks(const std::vector<profile::Lack>& lacks) {
    for (const profile::Lack& lack : lacks) {
        const std::string word = std::string(format::massif_lack_prefix) + lack.code;
        if (std::ranges::count(description, word) == 0) {
            description.push_back(word);
        }
    }
}

MassifOutput::MassifOutput(const MassifStyle& style, const analysis::StackIndex& index,
                           const Sink& sink)
    : style_(style),
      index_(index),
      places_(index.places()),
      sink_(sink),
      writer_(*this, style.threshold, style.pages) {
    for (analysis::Place& place : places_) {
        for (std::string* text : {&place.function, &place.file, &place.object}) {
            *text = plain(*text);
        }
    }
    std::vector<std::string> texts(style.description.size());
    std::transform(style.description.begin(), style.description.end(), texts.begin(), plain);
    const std::vector<std::string_view> options(texts.begin(), texts.end());
    const std::string command = plain(style.command);
    const std::string_view words = command;
    TextBuffer header;
    massif::write_header({options, {&words, 1}, plain(style.time_unit)}, header);
    sink_(header.view());
}

void MassifOutput::write(massif::Snapshot snapshot, std::span<const massif::WeighedStack> stacks) {
    snapshot.tree = style_.has_heap ? snapshot.tree : massif::Tree::empty;
    TextBuffer text;
    writer_.write(snapshot, stacks, text);
    sink_(text.view());
}

std::uint32_t MassifOutput::stack_count() const {
    return static_cast<std::uint32_t>(index_.stacks().size());
}

std::uint32_t MassifOutput::frame(std::uint32_t stack, std::size_t depth) const {
    const analysis::Stack& chosen = index_.stacks()[stack];
    depth += chosen.wrapped;
    return depth < chosen.places.size() ? static_cast<std::uint32_t>(chosen.places[depth])
                                        : no_frame;
}

std::uint64_t MassifOutput::address(std::uint32_t frame) const {
    return places_[frame].address;
}

MassifOutput::Location MassifOutput::location(std::uint32_t frame, std::size_t) const {
    const analysis::Place& place = places_[frame];
    const std::string_view file = place.file;
    return {place.function, style_.whole_paths ? file : base_name(file), place.line, place.object};
}

massif::Snapshot massif_figures(const Profile& profile, std::size_t state) {
    const profile::State& chosen = profile.states[state];
    // These gauges are the whole process's, and do not belong on top of one thread's bytes.
    const auto gauge = [&](profile::Gauge which) {
        return profile.only_thread ? 0 : static_cast<std::uint64_t>(chosen.gauges[which]);
    };
    return {static_cast<std::uint64_t>(chosen.time()), static_cast<std::uint64_t>(chosen.bytes()),
            gauge(profile::Gauge::extra_bytes), gauge(profile::Gauge::stack_bytes)};
}

LiveStacks::LiveStacks(const analysis::CodeModel& code, analysis::StackIndex& index)
    : profile_(code.profile()),
      stack_of_site_(profile_.sites.size()),
      bytes_(profile_.sites.size()) {
    // Copy only the recorded heap sites. Others would change the frames' numbers, which break ties
    // in a tree.
    analysis::StackCopier copier(code, index);
    for (std::size_t i = 0; i < profile_.sites.size(); ++i) {
        if (profile_.sites[i].kind == profile::MemoryKind::heap && !profile_.sites[i].unrecorded) {
            stack_of_site_[i] = copier.copy(code.stack_id(static_cast<profile::SiteId>(i)));
        }
    }
}

std::vector<massif::WeighedStack> LiveStacks::at(std::size_t state) {
    for (; next_state_ <= state; ++next_state_) {
        profile_.for_each_change(
            next_state_, [&](profile::SiteId site, const profile::Counters& change) {
                std::optional<std::int64_t>& bytes = bytes_[profile::index_of(site)];
                bytes = bytes.value_or(0) + change[profile::Counter::live_bytes];
            });
    }
    // Massif counts stacks that hold 0 bytes too, but those cannot be recovered from a Massif file.
    const std::int64_t least = profile_.has.all_stacks ? 0 : 1;
    std::vector<massif::WeighedStack> stacks;
    for (std::size_t site = 0; site < bytes_.size(); ++site) {
        const std::int64_t bytes = bytes_[site].value_or(-1);
        if (bytes >= least && !profile_.sites[site].inherited) {
            stacks.push_back({static_cast<std::uint32_t>(stack_of_site_[site]),
                              static_cast<std::uint64_t>(bytes)});
        }
    }
    return stacks;
}

void require_history(const Profile& profile) {
    if (profile.states.empty()) {
        throw Error(profile.path + ": it ends before its first snapshot");
    }
    if (profile.snapshots.empty() && !profile.ever_recorded()) {
        throw Error(profile.path + ": recording was never started");
    }
}

void write_massif(const analysis::CodeModel& code, const MassifStyle& style, const Sink& sink) {
    const Profile& profile = code.profile();
    analysis::StackIndex index(code.identity());
    LiveStacks live(code, index);
    MassifOutput output(style, index, sink);
    for (const SnapshotEntry& entry : chosen_snapshots(profile, style)) {
        std::vector<massif::WeighedStack> stacks;
        if (entry.snapshot.tree != massif::Tree::empty) {
            stacks = live.at(entry.position);
        }
        output.write(entry.snapshot, stacks);
    }
}

}  // namespace heapscope::report::exports
