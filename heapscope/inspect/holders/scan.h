// A conservative scan for pointers: any aligned word that is an address in a live block holds it.
//
//     root_memory -> root_scan -> marker -> path_graph -> folding -> summary
//                                   |
//               block_index, glibc_chunks, program_memory
#pragma once

#include "heapscope/inspect/holders/root_memory.h"
#include "heapscope/inspect/holders/roots.h"
#include "heapscope/inspect/site_tally.h"

namespace heapscope::inspect {

class PointerScan {
public:
    /// The threads must be at rest. Returns the reason if the scan cannot be done, or else nothing.
    std::string_view run(const Survey& survey, bool may_wake, recorder::Recorder& recorder);
    /// The threads may be running again. `sites` must be finished.
    recorder::Holders summarize(SiteTally& sites) const;

private:
    PathGraph graph_;
    Roots roots_{graph_};
    Vector<LiveBlock> origins_;
    format::ScanTotals unseen_;
};

}  // namespace heapscope::inspect
