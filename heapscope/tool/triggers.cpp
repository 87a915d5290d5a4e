#include "heapscope/tool/triggers.h"

#include "heapscope/base/glob.h"
#include "heapscope/tool/ir/block_builder.h"
#include "heapscope/tool/session.h"

namespace heapscope::tool {
namespace {

enum class Action : std::uint8_t { start, snapshot, stop };

struct Trigger {
    Action action;
    std::string_view option;
    std::string_view function;
    bool fired = false;
};

constinit Immortal<Vector<Trigger>> triggers;

/// By thread: the entry that it has jumped to within one call, or 0.
constinit Immortal<Vector<Addr>> continued_entries;

void fire(Trigger& trigger) {
    trigger.fired = true;
    if (trigger.action == Action::snapshot) {
        the_recorder->request_snapshot(trigger.function);
    } else {
        the_recorder->set_recording(trigger.action == Action::start);
    }
}

Addr& continued_entry() {
    const ThreadId thread = VG_(get_running_tid)();
    continued_entries->grow_to(thread + 1);
    return (*continued_entries)[thread];
}

void on_entry(Trigger* trigger, Addr entry) {
    if (continued_entry() != entry) {
        fire(*trigger);
    }
}

void set_continued_entry(Addr entry) {
    continued_entry() = entry;
}

template <typename Function>
void add_call(IRSB* block, Function* function, IRExpr** arguments, IRExpr* guard = nullptr) {
    IRDirty* call = unsafeIRDirty_0_N(
        0, "trigger", VG_(fnptr_to_fnentry)(reinterpret_cast<void*>(function)), arguments);
    call->guard = guard != nullptr ? guard : call->guard;
    addStmtToIRSB(block, IRStmt_Dirty(call));
}

/// The compiler moves a function's rare paths to `f.cold` and its body behind a quick test to
/// `f.part.0`. Reaching those is not another call of `f`.
bool is_fragment(std::string_view name) {
    return name.find(".cold") != name.npos || name.find(".part.") != name.npos;
}

/// The triggers of the function that begins at `address`, if any.
Vector<Trigger*> triggers_at(Addr address) {
    Vector<Trigger*> found;
    const HChar* name = nullptr;
    if (VG_(get_fnname_if_entry)(VG_(current_DiEpoch)(), address, &name) != 0) {
        for (Trigger& trigger : *triggers) {
            if (function_matches(trigger.function, name) &&
                (!is_fragment(name) || is_fragment(trigger.function))) {
                found.push_back(&trigger);
            }
        }
    }
    return found;
}

TextBuffer function_at(Addr address) {
    const HChar* name = "";
    VG_(get_fnname)(VG_(current_DiEpoch)(), address, &name);
    return TextBuffer::of(name);
}

/// Going round a loop that begins at a function's first instruction is no new call. Nor is the jump
/// from its thunk, which has counted, since the function may just as well be inlined there.
bool continues_call(Addr from, Addr to) {
    if (from == 0) {
        return false;
    }
    const TextBuffer source = function_at(from);
    const TextBuffer target = function_at(to);
    return (from >= to && source.view() == target.view()) ||
           source.view().ends_with(TextBuffer::of("thunk to ", target).view());
}

void add_triggers_at(IRSB* block, Addr from, Addr entry) {
    const Vector<Trigger*> found = triggers_at(entry);
    if (found.empty() || continues_call(from, entry)) {
        return;
    }
    for (Trigger* trigger : found) {
        add_call(
            block, on_entry,
            mkIRExprVec_2(mkIRExpr_HWord(reinterpret_cast<HWord>(trigger)), mkIRExpr_HWord(entry)));
    }
    add_call(block, set_continued_entry, mkIRExprVec_1(mkIRExpr_HWord(0)));
}

void note_jump(IRSB* block, Addr from, const IRConst& target, IRExpr* guard) {
    const Addr to = target.tag == Ico_U64 ? target.Ico.U64 : target.Ico.U32;
    if (!triggers_at(to).empty() && continues_call(from, to)) {
        add_call(block, set_continued_entry, mkIRExprVec_1(mkIRExpr_HWord(to)), guard);
    }
}

}  // namespace

// In this order, a function that has several triggers gets its snapshot while recording.
void start_triggers() {
    triggers.create();
    continued_entries.create();
    const auto add = [](Action action, std::string_view option, const protocol::Names& functions) {
        for (const std::string_view function : functions) {
            triggers->push_back({action, option, function});
        }
    };
    add(Action::start, "--start-at", the_options->start_at);
    add(Action::snapshot, "--snapshot-at", the_options->snapshot_at);
    add(Action::stop, "--stop-at", the_options->stop_at);
}

IRSB* add_triggers(IRSB* block) {
    if (triggers->empty()) {
        return block;
    }
    IRSB* result = deepCopyIRSBExceptStmts(block);
    // The instruction that control comes from, unless that is a call, which VEX marks with a hint.
    Addr from = 0;
    for (IRStmt* statement : statements(*block)) {
        if (statement->tag == Ist_Exit && statement->Ist.Exit.jk == Ijk_Boring) {
            note_jump(result, from, *statement->Ist.Exit.dst, statement->Ist.Exit.guard);
        }
        addStmtToIRSB(result, statement);
        if (statement->tag == Ist_AbiHint) {
            from = 0;
        } else if (statement->tag == Ist_IMark) {
            add_triggers_at(result, from, statement->Ist.IMark.addr);
            from = statement->Ist.IMark.addr;
        }
    }
    if (block->jumpkind == Ijk_Boring && block->next->tag == Iex_Const) {
        note_jump(result, from, *block->next->Iex.Const.con, nullptr);
    }
    return result;
}

bool warn_of_unmatched_triggers() {
    bool warned = false;
    for (const Trigger& trigger : *triggers) {
        if (!trigger.fired) {
            const TextBuffer message = TextBuffer::of(
                trigger.option, '=', trigger.function,
                " never matched: no function of that name was called. Check the name with nm -C, "
                "or try a glob; an inlined function has no entry to match.");
            the_recorder->warn("unmatched-trigger", message.view());
            warned = true;
        }
    }
    return warned;
}

}  // namespace heapscope::tool
