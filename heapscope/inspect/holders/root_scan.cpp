#include "heapscope/inspect/holders/root_scan.h"

#include "heapscope/base/text.h"
#include "heapscope/inspect/holders/glibc_chunks.h"

namespace heapscope::inspect {

using format::RootKind;
using recorder::RootName;

// Each `visit` gets an address, the word there, and the block that it points into.

template <typename Visit>
void RootScan::visit_if_pointer(std::uintptr_t word, Visit& visit) {
    if (const BlockNumber block = blocks_.find(word); block != no_block) {
        visit(0, word, block);
    }
}

template <typename Visit>
void RootScan::for_each_pointer(const Registers& registers, Visit visit) {
    for (unsigned number = 0; number < Registers::most; ++number) {
        if (registers.has(number)) {
            visit_if_pointer(registers.values[number], visit);
        }
    }
}

template <typename Visit>
void RootScan::for_each_pointer(AddressRange range, Visit visit) {
    memory_.for_each_word(range, [&](std::uintptr_t address, std::uintptr_t word) {
        if (const BlockNumber block = blocks_.find(word); block != no_block) {
            visit(address, word, block);
        }
    });
}

template <typename Visit>
void RootScan::for_each_pointer(const RootMemory::Data& data, Visit visit) {
    // glibc's lists point to the heads of free chunks, and such a head may begin in the last word
    // of the block before it.
    const Allocator& allocator = survey_.allocator;
    const bool has_lists = allocator.is_glibc && data.area.object_extent.contains(allocator.code);
    const auto scan = [&](AddressRange range) {
        for_each_pointer(
            range, [&](std::uintptr_t address, std::uintptr_t word, BlockNumber block) {
                if (!has_lists ||
                    word + word_bytes != allocator.footprint(blocks_.range_of(block)).end) {
                    visit(address, word, block);
                }
            });
    };
    if (data.area.is_thread_local) {
        scan(data.area.range);
    } else {
        // A program's own allocator may keep its blocks in a global array.
        blocks_.for_each_gap(data.area.range, scan);
    }
}

/// Returns a visitor that gives pointers to one root. Most memory has none, so `name()` is called
/// only at the first.
template <typename Name>
auto RootScan::holder(Claim claim, Name name) {
    return [this, claim, name, group = std::optional<GroupNumber>()](
               std::uintptr_t /*address*/, std::uintptr_t word, BlockNumber block) mutable {
        group = group ? *group : roots_.group_of(name(), claim);
        marker_.hold(*group, word, block);
    };
}

RootName RootScan::name_of(RootKind kind, std::uint32_t thread) {
    RootName name{kind};
    if (thread != RootMemory::no_thread) {
        const RestingThread& state = survey_.threads[thread];
        std::string_view text(state.name.data(), state.name.size());
        name.flags = state.system_id == host::process_id() ? format::root_flag::main_thread : 0;
        name.thread = state.system_id;
        name.thread_name = strings_.intern(take_until(text, '\0'));
    }
    return name;
}

RootName RootScan::name_of(const RootMemory::Data& data, std::string_view variable) {
    RootName name = name_of(
        data.area.is_thread_local ? RootKind::thread_local_data : RootKind::global, data.thread);
    name.name = strings_.intern(variable);
    name.object = strings_.intern(data.area.object_path);
    return name;
}

RootName RootScan::name_of(RootKind kind, const RootMemory::Frame& frame) {
    RootName name = name_of(kind, frame.thread);
    const recorder::FrameId id = survey_.program.process.frame_at(frame.frame.code);
    const recorder::Frame& code = recorder_.frames()[id];
    name.object = code.object;
    name.place = recorder_.frames().locations(code).back();
    return name;
}

RootName RootScan::name_of(const recorder::Mapper& mapper) {
    RootName name{RootKind::mapping};
    if (is_recorded(mapper.site)) {
        name.mapper = mapper.site;
    } else if (mapper.call != 0) {
        name.mapper = recorder_.unrecorded_site(survey_.program.process.frame_at(mapper.call),
                                                format::site_flag::mapping);
    }
    return name;
}

Vector<RootMemory::Data> RootScan::scan_symbols(std::span<const RootMemory::Data> areas) {
    Vector<RootMemory::Data> unnamed;
    for (const RootMemory::Data& data : areas) {
        AddressRange known;
        std::optional<GroupNumber> group;
        for_each_pointer(data, [&](std::uintptr_t address, std::uintptr_t word, BlockNumber block) {
            if (!known.contains(address)) {
                const DataSymbol symbol = survey_.program.objects.variable_at(data.area, address);
                known = symbol.range.within(data.area.range);
                group.reset();
                if (symbol.name.empty()) {
                    unnamed.push_back(data).area.range = {address, known.end};
                } else {
                    group = roots_.group_of(name_of(data, symbol.name.view()), Claim::owner);
                }
            }
            if (group) {
                marker_.hold(*group, word, block);
            }
        });
    }
    return unnamed;
}

bool RootScan::has_pointer(const StackFrame& frame) {
    bool found = false;
    const auto note = [&](auto... /*pointer*/) { found = true; };
    for_each_pointer(frame.registers, note);
    for_each_pointer(frame.range, note);
    return found;
}

void RootScan::scan_variables(const RootMemory::Frame& frame) {
    // Several variables may share a register or a place in memory, and only the first of them gets
    // the pointer.
    WordMap<bool> addresses;
    WordMap<bool> values;
    const auto scan = [&](const LocalVariable& variable) {
        auto hold = holder(variable.is_parameter ? Claim::borrower : Claim::owner, [&] {
            RootName name = name_of(RootKind::stack, frame);
            name.name = strings_.intern(variable.name);
            name.place = {strings_.intern(variable.function), strings_.intern(variable.file),
                          variable.line};
            return name;
        });
        if (variable.memory.empty() && !std::exchange(values[variable.value], true)) {
            visit_if_pointer(variable.value, hold);
        }
        for_each_pointer(variable.memory,
                         [&](std::uintptr_t address, std::uintptr_t word, BlockNumber block) {
                             if (!std::exchange(addresses[address], true)) {
                                 hold(address, word, block);
                             }
                         });
    };
    struct Visitor final : VariableVisitor {
        explicit Visitor(decltype(scan)& function) : call(function) {}
        void visit(const LocalVariable& variable) override { call(variable); }
        decltype(scan)& call;
    } visitor(scan);
    survey_.program.stacks.for_each_variable(frame.frame, visitor);
}

void RootScan::scan_mappings(std::span<const RootMemory::Mapped> mappings, Claim claim) {
    for (const RootMemory::Mapped& mapping : mappings) {
        blocks_.for_each_gap(mapping.range, [&](AddressRange gap) {
            for_each_pointer(gap, holder(claim, [&] { return name_of(mapping.mapper); }));
        });
    }
}

void RootScan::scan_parts(std::span<const RootMemory::OfThread> parts, RootKind kind) {
    for (const RootMemory::OfThread& part : parts) {
        for_each_pointer(part.range,
                         holder(Claim::borrower, [&] { return name_of(kind, part.thread); }));
    }
    marker_.follow_start_pointers();
}

void RootScan::scan_stray_words(const RootMemory& memory) {
    scan_parts(memory.thread_records, RootKind::thread_local_data);
    for (const RootMemory::Frame& frame : memory.frames) {
        const auto holder_in = [&](RootKind kind) {
            return holder(Claim::borrower, [this, kind, &frame] { return name_of(kind, frame); });
        };
        for_each_pointer(frame.frame.range, holder_in(RootKind::stack));
        // An outer function's registers have been saved on the stack, or are yet to be.
        for_each_pointer(frame.frame.registers,
                         holder_in(frame.is_innermost ? RootKind::cpu_register : RootKind::stack));
        marker_.follow_start_pointers();
    }
    scan_parts(memory.stack_remainders, RootKind::stack);
    for (std::uint32_t thread = 0; thread < survey_.threads.size(); ++thread) {
        const RestingThread& state = survey_.threads[thread];
        auto hold =
            holder(Claim::borrower, [&] { return name_of(RootKind::cpu_register, thread); });
        for_each_pointer(state.registers, hold);
        for (const std::uintptr_t word : state.other_words) {
            visit_if_pointer(word, hold);
        }
    }
}

/// The thread-local variables of an object that was loaded by `dlopen` may be in a heap block,
/// which then belongs to that root.
void RootScan::assign_thread_blocks(std::span<const RootMemory::Data> areas) {
    for (const RootMemory::Data& data : areas) {
        if (const BlockNumber block = blocks_.find(data.area.range.begin);
            data.area.is_thread_local && block != no_block &&
            !blocks_.range_of(block).contains(survey_.threads[data.thread].thread_pointer)) {
            marker_.assign(roots_.group_of(name_of(data, {}), Claim::owner), block);
        }
    }
}

void RootScan::scan_unnamed(std::span<const RootMemory::Data> parts) {
    for (const RootMemory::Data& data : parts) {
        for_each_pointer(data, holder(Claim::owner, [&] { return name_of(data, {}); }));
    }
}

/// What is left from before an attach may well be freed or lost, but that cannot be told.
void RootScan::scan_preexisting(std::span<const AddressRange> ranges) {
    const GroupNumber root =
        roots_.group_of({RootKind::mapping, format::root_flag::preexisting}, Claim::borrower);
    const auto scan = [&](AddressRange range) {
        for_each_pointer(range, [&](std::uintptr_t /*address*/, std::uintptr_t word,
                                    BlockNumber block) { marker_.hold(root, word, block); });
    };
    // Assign all the blocks first, so that no path leads through a chunk that is free.
    Vector<BlockNumber> in_use;
    for (BlockNumber block = 0; block < blocks_.count(); ++block) {
        if (blocks_.is_preexisting(block) && marker_.assign(root, block) &&
            !looks_cached(blocks_.range_of(block), blocks_, memory_)) {
            in_use.push_back(block);
        }
    }
    for (const BlockNumber block : in_use) {
        scan(blocks_.range_of(block));
    }
    for (const AddressRange range : ranges) {
        blocks_.for_each_gap(range, scan);
    }
    marker_.follow_all_pointers();
}

// Named roots come first, and then those without a name. Both times the executable's data comes
// before the stacks, and the libraries' after them: deep in their own blocks, MPI and OpenMP keep
// pointers to whatever they were last given.
void RootScan::run(const RootMemory& memory) {
    assign_thread_blocks(memory.library_data);

    const Vector<RootMemory::Data> unnamed_in_executable = scan_symbols(memory.executable_data);
    marker_.follow_start_pointers();
    const Vector<RootMemory::Data> unnamed_in_libraries = scan_symbols(memory.library_data);
    marker_.postpone();
    // A caller's variable outlives those of the functions that it calls.
    for (const RootMemory::Frame& frame : memory.frames) {
        if (has_pointer(frame.frame)) {
            scan_variables(frame);
            marker_.follow_start_pointers();
        }
    }
    // The libraries' blocks from before an attach were never cleared. Their stale pointers would
    // win against the interior pointers of a program that keeps its data in pools.
    if (survey_.is_attached) {
        marker_.follow_all_pointers();
    }
    marker_.resume();
    marker_.follow_start_pointers();

    scan_unnamed(unnamed_in_executable);
    scan_mappings(memory.mappings, Claim::owner);
    marker_.follow_all_pointers();
    scan_unnamed(unnamed_in_libraries);
    marker_.postpone();
    scan_stray_words(memory);
    marker_.resume();
    marker_.follow_all_pointers();

    scan_mappings(memory.pools, Claim::borrower);
    scan_parts(memory.unused_stack_parts, RootKind::stack);
    marker_.follow_all_pointers();
    if (survey_.is_attached) {
        scan_preexisting(memory.preexisting);
    }
}

}  // namespace heapscope::inspect
