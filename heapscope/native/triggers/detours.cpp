#include "heapscope/native/triggers/detours.h"

#include <cstring>

#include "heapscope/base/text.h"

namespace heapscope::native {
namespace {

using Kind = Instruction::Kind;
using HeapRoom = CodeSpace::HeapRoom;

constexpr std::size_t jump_bytes = 5;
/// A segment prefix, which a jump ignores. Each one moves the jump, so that it borrows other bytes.
constexpr char ignored_prefix = '\x2e';

/// Indices of instructions, the last included.
struct Run {
    std::size_t first;
    std::size_t last;

    bool overlaps(Run other) const { return first <= other.last && other.first <= last; }
};

/// One instruction of `run` must be in a window.
struct Need {
    Run run;
    /// The hook to call there. It is empty if the instruction is a jump that must be redirected.
    std::optional<HookPlace> place;
};

struct Window {
    Run run;
    /// Its instructions, and any padding after them.
    AddressRange room;
    /// Such windows are avoided: a fault handler would see a trampoline's address, and could not
    /// unwind.
    bool may_fault;

    bool is_punned() const { return room.size() < jump_bytes; }
};

/// The strategies, in the order in which they are tried.
enum class Strategy : std::uint8_t {
    usual,
    /// The first window may hold the targets of jumps, which then get windows too.
    redirect_jumps,
    take_heap_room,
};

/// Maps the old target of a jump to its new one.
using Redirections = std::map<std::uintptr_t, std::uintptr_t>;

/// A moved call returns to an address that the shadow stack has not seen.
bool has_shadow_stack() {
    std::uintptr_t pointer = 0;
    asm volatile("rdsspq %0" : "+r"(pointer));
    return pointer != 0;
}

/// `distance` on both sides of `address`.
AddressRange around(std::uintptr_t address, std::uintptr_t distance) {
    return {address - std::min(address, distance), address + distance};
}

std::string jump_from(std::uintptr_t address, std::uintptr_t target) {
    TrampolineWriter writer(address);
    writer.jump(target);
    return writer.code();
}

}  // namespace

/// The windows of one function.
class DetourPlanner::Plan {
public:
    Plan(DetourPlanner& planner, const FunctionCode& function, Strategy strategy)
        : planner_(planner),
          function_(function),
          instructions_(function.instructions()),
          strategy_(strategy),
          heap_room_(strategy == Strategy::take_heap_room ? HeapRoom::may_take : HeapRoom::keep) {}

    /// Returns the reason if it fails.
    std::string_view make(const std::vector<HookPlace>& places) {
        for (const HookPlace place : places) {
            if (place.kind == HookPlace::Kind::entry && function_.has_hidden_loop()) {
                return "a loop returns to its first instruction through a jump table, which cannot "
                       "be told from a new call";
            }
            add_needs(place);
        }
        while (!needs_.empty()) {
            if (const Need need = needs_.front(); !meet(need)) {
                return reason_for(need);
            }
        }
        return {};
    }

    void commit() { planner_.edits_.insert(planner_.edits_.end(), edits_.begin(), edits_.end()); }

    void abandon() {
        for (const CodeEdit& edit : edits_) {
            planner_.taken_.erase(edit.address);
        }
    }

private:
    void add_needs(HookPlace place) {
        if (place.kind == HookPlace::Kind::instruction) {
            const auto index = static_cast<std::size_t>(
                std::ranges::find(instructions_, place.address, &Instruction::address) -
                instructions_.begin());
            const auto [first, last] = function_.basic_block_of(index);
            needs_.push_back({{first, last}, place});
            return;
        }
        const std::size_t head = function_.head();
        std::vector<Need> loops;
        for (std::size_t index = 0; index < instructions_.size(); ++index) {
            if (function_.loops_to_head(instructions_[index])) {
                loops.push_back({{index, index}});
            }
        }
        // The entry comes first: its hook fires before any other, and the loops need its address.
        needs_.insert(needs_.begin(), loops.begin(), loops.end());
        const std::size_t last = loops.empty() ? function_.basic_block_of(head).second : head;
        needs_.insert(needs_.begin(), {{head, last}, place});
    }

    std::string_view reason_for(const Need& need) const {
        if (planner_.trampolines_.space.is_forbidden()) {
            return forbidden_by_system;
        }
        if (has_foreign_change_) {
            return "its code is not that of its file, as when a debugger has a breakpoint there";
        }
        if (!need.place) {
            return "a loop returns to its first instruction, and there is no room to tell that "
                   "from a new call";
        }
        return planner_.use_ == CodeUse::idle
                   ? "it has no room for a jump, or no address space is free within a jump's reach"
                   : "it has no instruction there that can be replaced while threads are running";
    }

    bool is_movable(std::size_t index) const {
        const Kind kind = instructions_[index].kind;
        return kind != Kind::unmovable && kind != Kind::landing_mark &&
               (kind != Kind::call || !has_shadow_stack());
    }

    bool is_taken(AddressRange range) const {
        const auto next = planner_.taken_.lower_bound(range.end);
        return next != planner_.taken_.begin() && std::prev(next)->second > range.begin;
    }

    bool can_extend_to(std::size_t index) const {
        const bool may_hold_targets = strategy_ == Strategy::redirect_jumps && edits_.empty();
        return (may_hold_targets ? function_.follows_but_for_jumps(index)
                                 : function_.follows_only(index)) &&
               is_movable(index);
    }

    /// Returns the shortest window from `first` that includes `wanted` and has room for a jump. If
    /// there is none, it returns the longest possible.
    Window window_from(std::size_t first, std::size_t wanted) const {
        Window window{{first, first}, {instructions_[first].address}, false};
        for (std::size_t& last = window.run.last;; ++last) {
            window.room.end = instructions_[last].end() + function_.padding_after(last);
            window.may_fault |= instructions_[last].may_fault;
            if ((last >= wanted && !window.is_punned()) || planner_.use_ == CodeUse::running ||
                !can_extend_to(last + 1)) {
                return window;
            }
        }
    }

    /// Returns the windows that could serve the run, the best first.
    std::vector<Window> windows_for(Run run) const {
        constexpr std::size_t most = 64;
        std::vector<Window> windows;
        for (std::size_t first = run.first - std::min(run.first, jump_bytes - 1);
             first <= run.last && windows.size() < most; ++first) {
            const Window window = window_from(first, run.first);
            if (is_movable(first) && window.run.overlaps(run) && !is_taken(window.room) &&
                can_edit(window.room.begin, window.room.size())) {
                windows.push_back(window);
            }
        }
        std::ranges::stable_sort(windows, {}, [&](const Window& window) {
            return std::tuple(window.may_fault, window.is_punned(), window.run.first < run.first);
        });
        return windows;
    }

    bool meet(const Need& need) {
        for (const Window& window : windows_for(need.run)) {
            if (divert(window)) {
                for (std::size_t index = 0; index < instructions_.size(); ++index) {
                    if (jumps_into(instructions_[index], window)) {
                        needs_.push_back({{index, index}});
                    }
                }
                std::erase_if(needs_,
                              [&](const Need& met) { return met.run.overlaps(window.run); });
                return true;
            }
        }
        return false;
    }

    static bool jumps_into(const Instruction& instruction, const Window& window) {
        return instruction.is_jump() && instruction.target != window.room.begin &&
               window.room.contains(instruction.target);
    }

    /// Writes the trampoline with the redirections known so far, and adds those that lead into it.
    TrampolineWriter write_once(const Window& window, std::uintptr_t address,
                                Redirections& redirections) const {
        Trampolines& trampolines = planner_.trampolines_;
        TrampolineWriter writer(address);
        for (std::size_t index = window.run.first; index <= window.run.last; ++index) {
            const Instruction& instruction = instructions_[index];
            if (index != window.run.first) {
                redirections[instruction.address] = writer.position();
            }
            for (const Need& need : needs_) {
                if (need.place && need.run.overlaps(window.run) &&
                    index == std::max(need.run.first, window.run.first)) {
                    writer.call_hook(trampolines.hook_entry, trampolines.hook_at(*need.place),
                                     instruction.address);
                    if (need.place->kind == HookPlace::Kind::entry) {
                        redirections[instructions_[0].address] = writer.position();
                        redirections[instructions_[function_.head()].address] = writer.position();
                    }
                }
            }
            const auto redirected = redirections.find(instruction.target);
            const bool is_redirected = instruction.is_jump() && redirected != redirections.end();
            writer.move(instruction, is_redirected ? redirected->second : instruction.target);
        }
        writer.jump(instructions_[window.run.last].end());
        return writer;
    }

    /// The first pass finds where the jumps forwards within the window must go.
    TrampolineWriter write_trampoline(const Window& window, std::uintptr_t address,
                                      Redirections& redirections) const {
        write_once(window, address, redirections);
        return write_once(window, address, redirections);
    }

    bool divert(const Window& window) {
        const std::uintptr_t site = window.room.begin;
        // The rest of a jump's 2 GiB is left for the operands, which lie elsewhere in the object.
        constexpr std::uintptr_t reach = std::uintptr_t{3} << 29;
        const auto source = [&](std::uintptr_t address) {
            Redirections redirections = redirections_;
            return write_trampoline(window, address, redirections);
        };
        const std::optional<std::uintptr_t> trampoline = planner_.trampolines_.place(
            site, source, {.starts = around(site, reach), .near = site, .heap_room = heap_room_});
        if (!trampoline || !(window.is_punned() ? add_punned_jump(window, *trampoline)
                                                : add_edit(window, jump_from(site, *trampoline)))) {
            return false;
        }
        write_trampoline(window, *trampoline, redirections_);
        return true;
    }

    bool add_punned_jump(const Window& window, std::uintptr_t trampoline) {
        const auto springboard = [=](std::uintptr_t address) {
            TrampolineWriter writer(address);
            writer.far_jump(trampoline);
            return writer;
        };
        for (std::uintptr_t jump = window.room.begin; jump < window.room.end; ++jump) {
            const std::string_view code = planner_.object_.code_from(jump);
            if (code.size() < jump_bytes || is_taken({window.room.begin, jump + jump_bytes})) {
                return false;
            }
            std::int32_t distance = 0;
            std::memcpy(&distance, &code[1], sizeof distance);
            const std::int32_t choices = 1 << (8 * (window.room.end - jump - 1));
            const std::uintptr_t lowest = jump + jump_bytes + (distance & -choices);
            const std::optional<std::uintptr_t> landing = planner_.trampolines_.place(
                window.room.begin, springboard,
                {.starts = {lowest, lowest + choices}, .near = lowest, .heap_room = heap_room_});
            if (landing) {
                return add_edit(window, std::string(jump - window.room.begin, ignored_prefix) +
                                            jump_from(jump, *landing));
            }
        }
        return false;
    }

    /// `jump` includes the bytes that it borrows.
    bool add_edit(const Window& window, const std::string& jump) {
        const std::uintptr_t site = window.room.begin;
        const std::size_t used = std::max(jump.size(), window.room.size());
        const std::string_view original = first_chars(planner_.object_.code_from(site), used);
        if (!is_in_memory(site, original)) {
            has_foreign_change_ = true;
            return false;
        }
        const std::size_t changed = std::min(jump.size(), window.room.size());
        edits_.push_back({.address = site,
                          .before = std::string(original.substr(0, changed)),
                          .after = jump.substr(0, changed),
                          .is_first_of_function = edits_.empty()});
        planner_.taken_[site] = site + used;
        return true;
    }

    DetourPlanner& planner_;
    const FunctionCode& function_;
    const std::vector<Instruction>& instructions_;
    Strategy strategy_;
    HeapRoom heap_room_;
    /// The needs that no window has met yet.
    std::vector<Need> needs_;
    std::vector<CodeEdit> edits_;
    Redirections redirections_;
    bool has_foreign_change_ = false;
};

std::string_view DetourPlanner::add(const FunctionCode& function,
                                    const std::vector<HookPlace>& places) {
    if (function.instructions().empty()) {
        return "it holds bytes that are no known instruction";
    }
    std::string_view reason;
    for (const Strategy strategy :
         {Strategy::usual, Strategy::redirect_jumps, Strategy::take_heap_room}) {
        Plan plan(*this, function, strategy);
        reason = plan.make(places);
        if (reason.empty()) {
            plan.commit();
            break;
        }
        plan.abandon();
    }
    return reason;
}

}  // namespace heapscope::native
