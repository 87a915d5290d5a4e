#pragma once

#include "heapscope/inspect/holders/marker.h"
#include "heapscope/inspect/holders/root_memory.h"
#include "heapscope/recorder/recorder.h"

namespace heapscope::inspect {

/// Names the roots, and gives their pointers to the marker, the most informative roots first.
class RootScan {
public:
    RootScan(const Survey& survey, recorder::Recorder& recorder, BlockIndex& blocks,
             ProgramMemory& memory, Roots& roots, Marker& marker)
        : survey_(survey),
          recorder_(recorder),
          blocks_(blocks),
          memory_(memory),
          roots_(roots),
          marker_(marker) {}

    void run(const RootMemory& memory);

private:
    template <typename Visit>
    void for_each_pointer(AddressRange range, Visit visit);
    template <typename Visit>
    void for_each_pointer(const RootMemory::Data& data, Visit visit);
    template <typename Name>
    auto holder(Claim claim, Name name);

    recorder::RootName name_of(format::RootKind kind, std::uint32_t thread);
    recorder::RootName name_of(const RootMemory::Data& data, std::string_view variable);
    recorder::RootName name_of(format::RootKind kind, const RootMemory::Frame& frame);
    recorder::RootName name_of(const recorder::Mapper& mapper);

    void assign_thread_blocks(std::span<const RootMemory::Data> areas);
    /// Scans the named variables, and returns the parts that have pointers but no symbols.
    Vector<RootMemory::Data> scan_symbols(std::span<const RootMemory::Data> areas);
    void scan_unnamed(std::span<const RootMemory::Data> parts);
    void scan_mappings(std::span<const RootMemory::Mapped> mappings, Claim claim);
    void scan_parts(std::span<const RootMemory::OfThread> parts, format::RootKind kind);
    bool has_pointer(const StackFrame& frame);
    void scan_variables(const RootMemory::Frame& frame);
    void scan_stray_words(const RootMemory& memory);
    void scan_preexisting(std::span<const AddressRange> ranges);
    template <typename Visit>
    void for_each_pointer(const Registers& registers, Visit visit);
    template <typename Visit>
    void visit_if_pointer(std::uintptr_t word, Visit& visit);

    const Survey& survey_;
    recorder::Recorder& recorder_;
    recorder::Strings& strings_ = recorder_.frames().strings;
    BlockIndex& blocks_;
    ProgramMemory& memory_;
    Roots& roots_;
    Marker& marker_;
};

}  // namespace heapscope::inspect
