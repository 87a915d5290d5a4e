// What an inspection asks of a host, for a process whose /proc and memory are made up.
#pragma once

#include <cstring>

#include "heapscope/inspect/inspection.h"
#include "heapscope/profile/profile_parser.h"
#include "tests/unit/fake_host.h"

namespace heapscope::inspect {

/// Gives these pages this entry in the made-up `pagemap`.
inline void set_pages(std::size_t first, std::size_t end, std::uint64_t bits) {
    std::string& map = host::world.files["/proc/self/pagemap"];
    map.resize(1000 * sizeof bits);
    for (std::size_t number = first; number < end; ++number) {
        std::memcpy(&map[number * sizeof bits], &bits, sizeof bits);
    }
}

/// It uses glibc's allocator and has no threads. Each word of `globals` is a variable, which is
/// named by its position.
class MadeUpProgram final : Process, Threads, Stacks, Objects {
public:
    explicit MadeUpProgram(bool is_attached = false) {
        command_.is_attached = is_attached;
        command_.arguments.push_back("program");
        TextBuffer cause;
        recorder_.open(cause);
        recorder_.begin();
    }

    recorder::SiteId site_at(std::uintptr_t address, std::uint8_t flags = 0) {
        recorder::StackBuilder builder(recorder_.frames(), options_);
        builder.add(recorder_.frames().at(address));
        return recorder_.site_of(builder, 1, flags);
    }

    profile::Profile inspect() {
        recorder_.request_inspection(format::InspectionReason::request);
        run_inspection({*this, *this, *this, *this}, recorder_);
        const std::string& file = host::world.files.at("heapscope.100.hsp");
        profile::ProfileParser parser("made up");
        parser.feed({reinterpret_cast<const std::uint8_t*>(file.data()), file.size()});
        return parser.finish();
    }

    std::vector<LiveBlock> blocks;
    AddressRange globals;
    AddressRange library_globals;

private:
    void for_each_block(recorder::PageMap& /*page_map*/, BlockVisitor& visitor) const override {
        for (const LiveBlock& block : blocks) {
            visitor.visit(block);
        }
    }
    Allocator allocator() const override {
        return {"glibc",
                [](AddressRange block) {
                    return AddressRange{block.begin - 8, block.end};
                },
                true};
    }
    Vector<AddressRange> allocator_ranges() const override { return {}; }
    AddressRange main_stack() const override { return {}; }
    recorder::FrameId frame_at(std::uintptr_t /*call*/) const override {
        return recorder::FrameId::none;
    }

    // Made-up addresses must not be read in place.
    RestingThreads bring_to_rest() override { return {.may_wake = true}; }
    std::string_view let_go() override { return {}; }

    Vector<StackFrame> unwind(const RestingThread& /*thread*/) override { return {}; }
    void for_each_variable(const StackFrame& /*frame*/, VariableVisitor& /*visitor*/) override {}

    void begin_scan(std::span<const MapsLine> /*mappings*/) override {}
    Vector<DataArea> static_data() override {
        Vector<DataArea> areas;
        areas.push_back({globals, globals, "program"});
        areas.push_back({library_globals, library_globals, "library.so"});
        return areas;
    }
    Vector<DataArea> thread_data(const RestingThread& /*thread*/) override { return {}; }
    DataSymbol variable_at(const DataArea& area, std::uintptr_t address) override {
        return {{address, address + sizeof address},
                TextBuffer::of((address - area.range.begin) / sizeof address)};
    }
    TextBuffer class_of(std::uintptr_t /*word*/) override { return {}; }

    protocol::Options options_;
    recorder::Program command_;
    recorder::Recorder recorder_{options_, command_};
};

}  // namespace heapscope::inspect
