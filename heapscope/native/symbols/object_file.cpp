#include "heapscope/native/symbols/object_file.h"

#include <dwarf.h>

#include <cstdlib>

#include "heapscope/dwarf/c_library.h"

namespace heapscope::native {
namespace {

using recorder::FrameRule;

// DWARF's numbers for the registers.
#if defined(__aarch64__)
constexpr int frame_pointer = 29;
constexpr int stack_pointer = 31;
constexpr int return_address = 30;
#else
constexpr int frame_pointer = 6;
constexpr int stack_pointer = 7;
constexpr int return_address = 16;
#endif
constexpr int from_frame_pointer = DW_OP_breg0 + frame_pointer;

struct SavedRegister {
    enum class Kind : std::uint8_t { undefined, unchanged, on_stack, at_frame_pointer, other };

    Kind kind;
    /// From the caller's stack pointer.
    std::int32_t offset = 0;
};

SavedRegister saved_register(Dwarf_Frame* frame, int number) {
    using enum SavedRegister::Kind;
    std::array<Dwarf_Op, 3> room{};
    Dwarf_Op* steps = nullptr;
    std::size_t count = 0;
    if (dwarf_frame_register(frame, number, room.data(), &steps, &count) != 0) {
        return {other};
    }
    if (count == 0) {
        return {steps == nullptr ? unchanged : undefined};
    }
    if (count == 2 && steps[0].atom == DW_OP_call_frame_cfa && steps[1].atom == DW_OP_plus_uconst) {
        return {on_stack, static_cast<std::int32_t>(steps[1].number)};
    }
    const Dwarf_Op& last = steps[count - 1];
    const bool is_alone = count == 1 || (count == 2 && steps[0].atom == DW_OP_call_frame_cfa);
    return {is_alone && last.atom == from_frame_pointer && last.number == 0 ? at_frame_pointer
                                                                            : other};
}

StepRule step_of(Dwarf_Frame* frame) {
    using enum SavedRegister::Kind;
    const SavedRegister caller = saved_register(frame, return_address);
    if (caller.kind == undefined) {
        return {.is_last = true};
    }
    const SavedRegister saved = saved_register(frame, frame_pointer);
    Dwarf_Op* base = nullptr;
    std::size_t count = 0;
    if (caller.kind != on_stack || saved.kind == other ||
        dwarf_frame_cfa(frame, &base, &count) != 0) {
        return {};
    }
    if (saved.kind == at_frame_pointer) {
        const bool is_kept = caller.offset == FrameRule{}.saved_return_address && count == 2 &&
                             base[0].atom == from_frame_pointer && base[1].atom == DW_OP_deref;
        return {.kept_stack_pointer = is_kept ? static_cast<std::int32_t>(base->number) : 0};
    }
    if (count != 1 || base->atom != DW_OP_bregx ||
        (base->number != stack_pointer && base->number != frame_pointer)) {
        return {};
    }
    return {{.base = base->number == stack_pointer ? FrameRule::Base::stack_pointer
                                                   : FrameRule::Base::frame_pointer,
             .caller_offset = static_cast<std::int32_t>(base->number2),
             .saved_frame_pointer = saved.offset,
             .saved_return_address = caller.offset}};
}

}  // namespace

ObjectFile::ObjectFile(const ElfFiles& files, const SymbolTable& symbols, const std::string& path)
    : symbols_(symbols),
      frames_(files.object != nullptr ? dwarf_getcfi_elf(files.object) : nullptr) {
    // The C library's functions still have names.
    if (files.object != nullptr && !dwarf::is_c_library(path)) {
        debug_info_.emplace(files.debug != nullptr ? files.debug : files.object, path);
    }
}

std::vector<SourcePlace> ObjectFile::places_at(std::uintptr_t address) {
    std::vector<SourcePlace> places =
        debug_info_ ? debug_info_->places_at(address) : std::vector<SourcePlace>(1);
    places.back().function = symbols_.function_at(address);
    return places;
}

StepRule ObjectFile::step_at(std::uintptr_t address) const {
    Dwarf_Frame* frame = nullptr;
    if (dwarf_cfi_addrframe(frames_.get(), address, &frame) != 0 && debug_info_) {
        frame = debug_info_->frame_at(address);
    }
    if (frame == nullptr) {
        return {};
    }
    const StepRule step = step_of(frame);
    std::free(frame);
    return step;
}

}  // namespace heapscope::native
