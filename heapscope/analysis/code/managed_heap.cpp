#include "heapscope/analysis/code/managed_heap.h"

#include <algorithm>
#include <map>

#include "heapscope/analysis/code/word_list.h"
#include "heapscope/profile/timeline.h"

namespace heapscope::analysis {
namespace {

const WordList python_objects("python python2* python3* libpython*");
const WordList javascript_objects("node nodejs libnode.so* libv8* libmozjs*");
const WordList java_objects("libjvm.so");

/// Recognises CPython's arenas by their size of 1 MiB, or 256 KiB before Python 3.10. The function
/// that maps them has no symbol in a packaged interpreter.
bool are_arenas(double bytes, double blocks) {
    return blocks > 0 && (bytes == blocks * (1 << 20) || bytes == blocks * (256 << 10));
}

}  // namespace

ManagedHeap managed_heap_of(const CodeModel& code, profile::SiteId site, double bytes,
                            double blocks) {
    if (code.profile().site(site).kind != profile::MemoryKind::mapping) {
        return ManagedHeap::none;
    }
    const Place& origin = code.place(code.stack_of(site).origin_place());
    const std::string_view object = base_name(origin.object);
    if (python_objects.match(object) && are_arenas(bytes, blocks)) {
        return ManagedHeap::python;
    }
    if (javascript_objects.match(object) || origin.function.starts_with("v8::")) {
        return ManagedHeap::javascript;
    }
    return java_objects.match(object) ? ManagedHeap::java : ManagedHeap::none;
}

ManagedHeap largest_managed_heap(const CodeModel& code, std::size_t state) {
    const std::vector<profile::Counters> live = profile::mapping_counters_at(code.profile(), state);
    std::map<ManagedHeap, double> sums{{ManagedHeap::none, 0}};
    for (std::size_t site = 0; site < live.size(); ++site) {
        const auto bytes = static_cast<double>(live[site][profile::Counter::live_bytes]);
        const auto blocks = static_cast<double>(live[site][profile::Counter::live_blocks]);
        if (const auto id = static_cast<profile::SiteId>(site);
            code.profile().site(id).kind == profile::MemoryKind::mapping &&
            !code.profile().site(id).unrecorded) {
            sums[managed_heap_of(code, id, bytes, blocks)] += bytes;
        }
    }
    return std::ranges::max_element(sums, {}, [](const auto& sum) { return sum.second; })->first;
}

}  // namespace heapscope::analysis
