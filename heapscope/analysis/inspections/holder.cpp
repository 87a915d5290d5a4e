#include "heapscope/analysis/inspections/holder.h"

#include <fmt/format.h>

#include <algorithm>

#include "heapscope/analysis/code/demangle.h"
#include "heapscope/analysis/code/names.h"

namespace heapscope::analysis {
namespace {

using profile::Holding;
using profile::RootKind;

Place line_of(const CodeModel& code, profile::SiteId site) {
    const profile::Profile& profile = code.profile();
    return profile.stacks[profile.site(site).stack].empty()
               ? Place{}
               : code.place(code.stack_of(site).cause_place());
}

using ManagedHeaps = std::map<profile::SiteId, ManagedHeap>;

ManagedHeaps managed_heaps_of(const CodeModel& code, const profile::Inspection& inspection) {
    ManagedHeaps heaps;
    for (const auto& [site, use] : inspection.sites) {
        if (code.profile().site(site).kind == profile::MemoryKind::mapping) {
            heaps[site] =
                managed_heap_of(code, site, static_cast<double>(use[profile::SiteUse::bytes]),
                                static_cast<double>(use[profile::SiteUse::blocks]));
        }
    }
    return heaps;
}

Root root_with_text(const CodeModel& code, const profile::Root& stored, const ManagedHeaps& heaps) {
    const profile::Profile& profile = code.profile();
    const std::string_view function = profile.text(stored.place.function);
    Root root{.kind = stored.kind,
              .is_others = stored.is_others,
              .name = variable_name(profile.text(stored.name)),
              .place = {demangled(without_clone_suffix(function == "???" ? "" : function)),
                        std::string(profile.text(stored.place.file)), stored.place.line,
                        std::string(profile.text(stored.object))},
              .thread_name = std::string(profile.text(stored.thread_name)),
              .is_main_thread = stored.is_main_thread,
              .is_preexisting = stored.is_preexisting};
    if (stored.mapper) {
        root.place = line_of(code, *stored.mapper);
        if (const auto heap = heaps.find(*stored.mapper); heap != heaps.end()) {
            root.managed_heap = heap->second;
        }
    }
    if (stored.thread != 0) {
        root.threads.insert(stored.thread);
    }
    return root;
}

}  // namespace

void Root::join(const Root& other) {
    threads.insert(other.threads.begin(), other.threads.end());
    is_main_thread = is_main_thread && other.is_main_thread;
    if (thread_name != other.thread_name) {
        thread_name.clear();
    }
}

std::string root_key(const Root& root, Threads threads) {
    if (root.managed_heap != ManagedHeap::none) {
        return fmt::format("managed {}", profile::index_of(root.managed_heap));
    }
    if (root.is_preexisting) {
        return "preexisting";
    }
    // A variable moves between its frame and a register as the function runs.
    const RootKind kind = root.is_in_frame() && !root.name.empty() ? RootKind::stack : root.kind;
    const bool has_thread =
        threads == Threads::apart && !root.is_main_thread && !root.threads.empty();
    return fmt::format("{1} {2} {3}{0}{4}{0}{5}{0}{6}", '\0', profile::index_of(kind),
                       root.is_others, has_thread ? *root.threads.begin() : 0, root.name,
                       root.place.object,
                       kind == RootKind::mapping ? line_key(root.place) : root.place.function);
}

const profile::Holders* scan_of(const profile::Inspection& inspection) {
    return inspection.holders && inspection.holders->problem.empty() ? &*inspection.holders
                                                                     : nullptr;
}

std::int64_t bytes_of(const Holdings& holdings) {
    std::int64_t bytes = 0;
    for (const Holding* holding : holdings) {
        bytes += holding->bytes;
    }
    return bytes;
}

HolderFinder::HolderFinder(const CodeModel& code, const profile::Inspection& inspection,
                           Threads threads)
    : code_(code), scan_(*scan_of(inspection)), threads_(threads), steps_(scan_.links.size()) {
    const ManagedHeaps heaps = managed_heaps_of(code, inspection);
    for (const profile::Root& root : scan_.roots) {
        roots_.push_back(root_with_text(code, root, heaps));
        keys_.push_back(root_key(roots_.back(), threads));
    }
}

std::vector<Holder> HolderFinder::holders_of(const Holdings& holdings) {
    Holdings largest_first = holdings;
    std::ranges::stable_sort(largest_first, std::greater(), &Holding::bytes);
    std::vector<Holder> holders;
    std::map<std::string_view, std::size_t> positions;
    for (const Holding* holding : largest_first) {
        const auto [entry, is_new] = positions.try_emplace(keys_[holding->root], holders.size());
        if (is_new) {
            holders.push_back(holder_with_path(*holding));
        }
        Holder& holder = holders[entry->second];
        holder.root.join(roots_[holding->root]);
        holder.bytes += holding->bytes;
        holder.blocks += holding->blocks;
    }
    std::ranges::stable_sort(holders, std::greater(), &Holder::bytes);
    return holders;
}

void HolderFinder::set_gains(std::span<Holder> later, const Holdings& holdings) const {
    std::map<std::string_view, std::int64_t> before;
    std::set<RootKind> kinds_with_others;
    for (const Holding* holding : holdings) {
        before[keys_[holding->root]] += holding->bytes;
        if (const Root& root = roots_[holding->root]; root.is_others) {
            kinds_with_others.insert(root.kind);
        }
    }
    for (Holder& holder : later) {
        if (const auto found = before.find(root_key(holder.root, threads_));
            found != before.end()) {
            holder.gained_bytes = holder.bytes - found->second;
        } else if (!kinds_with_others.contains(holder.root.kind)) {
            holder.gained_bytes = holder.bytes;
        }
    }
}

std::shared_ptr<const PathStep> HolderFinder::step_of(std::size_t link) {
    if (!steps_[link]) {
        const profile::Link& stored = scan_.links[link];
        steps_[link] = std::make_shared<PathStep>(PathStep{
            line_of(code_, stored.site), variable_name(code_.profile().text(stored.class_name)),
            stored.shape, stored.blocks, stored.is_interior,
            code_.profile().site(stored.site).unrecorded, stored.is_preexisting});
    }
    return steps_[link];
}

Holder HolderFinder::holder_with_path(const Holding& holding) {
    Holder holder{roots_[holding.root]};
    for (std::optional<std::size_t> link = holding.link; link; link = scan_.links[*link].parent) {
        holder.path.push_back(step_of(*link));
        if (const PathStep& step = *holder.path.back(); step.is_interior) {
            holder.interior_blocks =
                std::min(step.blocks, holder.interior_blocks.value_or(step.blocks));
        }
    }
    std::ranges::reverse(holder.path);
    if (holding.link) {
        const PathStep& own = *holder.path.back();
        // A link with blocks of several sites has only the class of its main site.
        if (scan_.links[*holding.link].site == holding.site) {
            holder.class_name = own.class_name;
        }
        holder.ends_in_held_blocks = own.shape != profile::LinkShape::none;
        holder.path.resize(holder.path.size() - (holder.ends_in_held_blocks ? 0 : 1));
    }
    return holder;
}

}  // namespace heapscope::analysis
