#include "heapscope/inspect/holders/scan.h"

#include "heapscope/inspect/holders/glibc_chunks.h"
#include "heapscope/inspect/holders/root_scan.h"
#include "heapscope/inspect/holders/summary.h"
#include "heapscope/inspect/read_memory.h"

namespace heapscope::inspect {

std::string_view PointerScan::run(const Survey& survey, bool may_wake,
                                  recorder::Recorder& recorder) {
    if (!can_read_memory()) {
        return "it can neither call process_vm_readv nor open /proc/self/mem, to read its memory "
               "safely";
    }
    recorder::PageMap& page_map = recorder.sampler().page_map;
    ProgramMemory memory;
    for (const Region& region : survey.regions) {
        if (!memory.add(region, page_map, !may_wake)) {
            return "it cannot read /proc/self/pagemap";
        }
    }
    const auto build = [&](BlockIndex& index, const BlockSource& source) {
        // Symbols, debug information and the paths need further address space, though they touch
        // little of it.
        constexpr std::size_t further_bytes = std::size_t{256} << 20;
        return host::has_room_for(further_bytes) && index.build(source, page_map, memory) &&
               host::has_room_for(further_bytes);
    };
    constexpr std::string_view no_room =
        "too little memory or address space is left for the scan; see `ulimit -v`";
    BlockIndex known;
    if (!build(known, survey.program.process)) {
        return no_room;
    }
    RootMemory root_memory = find_root_memory(survey, known, memory);
    BlockIndex with_chunks;
    const bool walks_chunks = survey.is_attached && survey.allocator.is_glibc;
    if (walks_chunks) {
        const GlibcChunks chunks(survey, root_memory.mappings, known, memory);
        if (!build(with_chunks, chunks)) {
            return no_room;
        }
        root_memory.preexisting.append(chunks.undivided());
    }
    BlockIndex& blocks = walks_chunks ? with_chunks : known;
    ClassNames classes(survey.regions, survey.program.objects, recorder.frames().strings);
    Marker marker(blocks, memory, classes, graph_, roots_);
    RootScan(survey, recorder, blocks, memory, roots_, marker).run(root_memory);
    marker.count_shared_bytes();
    marker.mark_lost();

    origins_.append(blocks.origins());
    unseen_[format::ScanTotal::unread_bytes] = memory.unread_bytes();
    unseen_[format::ScanTotal::threads_without_registers] =
        std::ranges::count_if(survey.threads, &RestingThread::lacks_registers);
    return {};
}

recorder::Holders PointerScan::summarize(SiteTally& sites) const {
    recorder::Holders holders = inspect::summarize(graph_, roots_.all(), origins_, sites);
    holders.unseen = unseen_;
    return holders;
}

}  // namespace heapscope::inspect
