#include "heapscope/tool/triggers.h"

#include "heapscope/base/glob.h"
#include "heapscope/inspect/call_finder.h"
#include "heapscope/recorder/triggers/unmatched_trigger.h"
#include "heapscope/tool/core.h"
#include "heapscope/tool/inspection.h"
#include "heapscope/tool/ir/block_builder.h"
#include "heapscope/tool/session.h"
#include "heapscope/tool/symbols.h"

namespace heapscope::tool {
namespace {

using Action = recorder::Trigger::Action;

struct Trigger : recorder::Trigger {
    bool fired = false;
};

constinit Immortal<Vector<Trigger>> triggers;
/// Without such a trigger, translation need not look up the object file of each instruction.
constinit bool has_address_trigger = false;

/// For each thread, the function entry that it has just jumped to without making a new call, or 0.
constinit Immortal<Vector<Addr>> continued_entries;

void fire(Trigger* trigger) {
    trigger->fired = true;
    if (trigger->action == Action::snapshot) {
        the_recorder->request_snapshot(trigger->function);
    } else {
        the_recorder->set_recording(trigger->action == Action::start);
    }
    inspect_after_block_if_due();
}

Addr& continued_entry() {
    const ThreadId thread = VG_(get_running_tid)();
    continued_entries->grow_to(thread + 1);
    return (*continued_entries)[thread];
}

void on_entry(Trigger* trigger, Addr entry) {
    if (continued_entry() != entry) {
        fire(trigger);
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

TextBuffer function_at(Addr address) {
    const HChar* name = nullptr;
    return TextBuffer::of(VG_(get_fnname)(VG_(current_DiEpoch)(), address, &name) != 0 ? name : "");
}

bool names_address(const Trigger& trigger, Addr address) {
    if (!has_address_trigger) {
        return false;
    }
    const LoadedObject object = object_at(address);
    return address_matches(trigger.function, address - object.bias, object.path);
}

/// The triggers of the function that begins at `address`, if any. In code without symbols, any
/// instruction may be the beginning of one.
Vector<Trigger*> triggers_at(Addr address) {
    const HChar* found_name = nullptr;
    const bool is_entry =
        VG_(get_fnname_if_entry)(VG_(current_DiEpoch)(), address, &found_name) != 0;
    const TextBuffer name = is_entry ? TextBuffer::of(found_name) : TextBuffer();
    const TextBuffer rust_name = is_entry ? rust_name_at(address) : TextBuffer();
    Vector<Trigger*> found;
    for (Trigger& trigger : *triggers) {
        if (trigger.names_function(name.view(), rust_name.view()) ||
            (names_address(trigger, address) && (is_entry || function_at(address).empty()))) {
            found.push_back(&trigger);
        }
    }
    return found;
}

/// Whether the jump from `from` to the entry at `to` is no new call.
bool continues_call(Addr from, Addr to) {
    if (from == 0) {
        return false;
    }
    const TextBuffer source = function_at(from);
    const TextBuffer target = function_at(to);
    // A function of the same name below the entry is a different one, such as another variant of a
    // destructor.
    const bool is_namesake = from < to && source.view() == target.view();
    return (recorder::is_part_of(source.view(), target.view()) && !is_namesake) ||
           recorder::is_thunk_to(source.view(), target.view());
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

Addr address_in(const IRConst& constant) {
    if (constant.tag == Ico_U64) {
        return constant.Ico.U64;
    }
    return constant.tag == Ico_U32 ? constant.Ico.U32 : 0;
}

#if defined(VGA_arm64)

/// Whether the instruction that `rest` begins with is a call. The statements cannot tell, because
/// VEX drops the write of the link register if it follows another call in the same block.
bool is_call(std::span<IRStmt* const> rest, Int /*instruction_pointer_offset*/) {
    constexpr std::size_t instruction_bytes = 4;
    inspect::CodeBytes code{};
    std::copy_n(reinterpret_cast<const std::uint8_t*>(rest[0]->Ist.IMark.addr), instruction_bytes,
                code.end() - instruction_bytes);
    return inspect::ends_with_call(code);
}

#else

/// Whether the instruction that `rest` begins with is a call. VEX follows calls within a block, so
/// the only sign is that the instruction saves the address of the next one.
bool is_call(std::span<IRStmt* const> rest, Int instruction_pointer_offset) {
    const Addr next = rest[0]->Ist.IMark.addr + rest[0]->Ist.IMark.len;
    for (const IRStmt* statement : rest.subspan(1)) {
        const IRExpr* saved = nullptr;
        if (statement->tag == Ist_IMark) {
            break;
        }
        if (statement->tag == Ist_Store) {
            saved = statement->Ist.Store.data;
        } else if (statement->tag == Ist_Put &&
                   statement->Ist.Put.offset != instruction_pointer_offset) {
            saved = statement->Ist.Put.data;
        }
        if (saved != nullptr && saved->tag == Iex_Const &&
            address_in(*saved->Iex.Const.con) == next) {
            return true;
        }
    }
    return false;
}

#endif

/// The reports print the address of a call's last byte.
void add_triggers_at_call(IRSB* block, std::span<IRStmt* const> rest) {
    const Addr last_byte = rest[0]->Ist.IMark.addr + rest[0]->Ist.IMark.len - 1;
    for (Trigger& trigger : *triggers) {
        if (names_address(trigger, last_byte) && is_call(rest, block->offsIP)) {
            add_call(block, fire, mkIRExprVec_1(mkIRExpr_HWord(reinterpret_cast<HWord>(&trigger))));
        }
    }
}

void note_jump(IRSB* block, Addr from, const IRConst& target, IRExpr* guard) {
    const Addr to = address_in(target);
    if (!triggers_at(to).empty() && continues_call(from, to)) {
        add_call(block, set_continued_entry, mkIRExprVec_1(mkIRExpr_HWord(to)), guard);
    }
}

/// The core's list of objects also holds the tool itself.
bool belongs_to_program(const DebugInfo* object) {
    const NSegment* text = VG_(am_find_nsegment)(VG_(DebugInfo_get_text_avma)(object));
    return text != nullptr && text->kind == SkFileC;
}

void offer_functions(recorder::UnmatchedTrigger& unmatched) {
    // Looking up a name reorders the core's list.
    Vector<const DebugInfo*> objects;
    for (const DebugInfo* object = nullptr; (object = VG_(next_DebugInfo)(object)) != nullptr;) {
        objects.push_back(object);
    }
    for (const DebugInfo* object : objects) {
        const Int count = belongs_to_program(object) ? VG_(DebugInfo_syms_howmany)(object) : 0;
        for (Int i = 0; i < count && unmatched.wants_functions(); ++i) {
            SymbolAddresses addresses{};
            Bool is_code = False;
            VG_(DebugInfo_syms_getidx)
            (object, i, &addresses, nullptr, nullptr, nullptr, &is_code, nullptr, nullptr);
            if (is_code != 0) {
                unmatched.offer(function_at(addresses.main).view(),
                                rust_name_at(addresses.main).view());
            }
        }
    }
}

}  // namespace

void start_triggers() {
    triggers.create();
    continued_entries.create();
    for (const recorder::Trigger& trigger : recorder::triggers_in(*the_options)) {
        triggers->push_back({trigger});
        has_address_trigger = has_address_trigger || trigger.is_address();
    }
}

IRSB* add_triggers(IRSB* block) {
    if (triggers->empty()) {
        return block;
    }
    IRSB* result = deepCopyIRSBExceptStmts(block);
    // The instruction that control comes from, or 0 if that is a call. VEX marks calls with a hint
    // on amd64, but not on arm64.
    Addr from = 0;
    for (std::span rest = statements(*block); !rest.empty(); rest = rest.subspan(1)) {
        IRStmt* statement = rest.front();
        if (statement->tag == Ist_Exit && statement->Ist.Exit.jk == Ijk_Boring) {
            note_jump(result, from, *statement->Ist.Exit.dst, statement->Ist.Exit.guard);
        }
        addStmtToIRSB(result, statement);
        if (statement->tag == Ist_AbiHint) {
            from = 0;
        } else if (statement->tag == Ist_IMark) {
            add_triggers_at(result, from, statement->Ist.IMark.addr);
            add_triggers_at_call(result, rest);
            from = is_call(rest, block->offsIP) ? 0 : statement->Ist.IMark.addr;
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
            recorder::UnmatchedTrigger unmatched(trigger);
            offer_functions(unmatched);
            the_recorder->warn(unmatched.warning_code, unmatched.never_matched().view());
            warned = true;
        }
    }
    return warned;
}

}  // namespace heapscope::tool
