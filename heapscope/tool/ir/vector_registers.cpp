#include "heapscope/tool/ir/vector_registers.h"

#if defined(VGA_amd64)

#include <array>

#include "heapscope/tool/ir/lanes.h"

namespace heapscope::tool {
namespace {

constexpr Int half_lane_bytes = 4;
constexpr Int lane_bytes = 8;
constexpr Int slot_bytes = 16;
constexpr Int first_offset = offsetof(VexGuestArchState, guest_YMM0);
constexpr Int end_offset = offsetof(VexGuestArchState, guest_YMM16) + sizeof(U256);
static_assert(first_offset % slot_bytes == 0);

bool is_vector_register(Int offset) {
    return offset >= first_offset && offset < end_offset;
}

bool writes_vector_register(const IRStmt* statement) {
    return statement->tag == Ist_Put && is_vector_register(statement->Ist.Put.offset);
}

bool is_in_high_lane(Int offset) {
    return offset % slot_bytes >= lane_bytes;
}

IRExpr*& lane_at(Lanes& lanes, Int offset) {
    return is_in_high_lane(offset) ? lanes.high : lanes.low;
}

/// What is known about one 128-bit half of a register.
struct Slot {
    /// The value before `changed` is applied; null if it has to be loaded.
    IRExpr* vector = nullptr;
    /// Lanes that have been written but not stored; null for the others.
    Lanes changed;
};

class Widener {
public:
    explicit Widener(const IRSB& original) : out_(original) {}

    void add(IRStmt* statement) {
        if (statement->tag == Ist_NoOp) {
            return;
        }
        if (writes_vector_register(statement)) {
            write(statement->Ist.Put.offset, statement->Ist.Put.data);
        } else if (statement->tag == Ist_WrTmp && statement->Ist.WrTmp.data->tag != Iex_Load) {
            out_.add(IRStmt_WrTmp(statement->Ist.WrTmp.tmp, compute(statement->Ist.WrTmp.data)));
        } else {
            store_pending();
            out_.add(statement);
            if (statement->tag == Ist_Dirty) {
                slots_.fill({});  // The helper may have written to any register.
            }
        }
    }

    IRSB* finish() {
        store_pending();
        return out_.block();
    }

private:
    static Int slot_offset(Int offset) { return offset - offset % slot_bytes; }
    Slot& slot_at(Int offset) { return slots_[(offset - first_offset) / slot_bytes]; }

    IRExpr* compute(IRExpr* expression) {
        if (expression->tag == Iex_Get && is_vector_register(expression->Iex.Get.offset)) {
            return read(expression->Iex.Get.offset, expression->Iex.Get.ty);
        }
        return without_stall(out_, expression);
    }

    IRExpr* read(Int offset, IRType type) {
        if (type == Ity_V128 && offset % slot_bytes == 0) {
            store_pending();
            return loaded_vector(offset);
        }
        if (type == Ity_I64 && offset % lane_bytes == 0 && slot_at(offset).vector != nullptr) {
            Lanes lanes = current_lanes(offset);
            return lane_at(lanes, offset);
        }
        // A narrow load from a wide store does not stall.
        const bool skips_pending = type == Ity_F64 && offset % lane_bytes == 0 &&
                                   lane_at(slot_at(offset).changed, offset) == nullptr;
        if (!skips_pending) {
            store_pending();
        }
        return IRExpr_Get(offset, type);
    }

    void write(Int offset, IRExpr* value) {
        const IRType type = out_.type_of(value);
        const Int bytes = sizeofIRType(type);
        if (type == Ity_V128 && offset % slot_bytes == 0) {
            store_pending_unless_in(offset);
            slot_at(offset) = {.vector = built_in_registers(out_, value)};
            out_.add(IRStmt_Put(offset, slot_at(offset).vector));
            pending_offset_ = no_offset;
        } else if ((bytes == lane_bytes || bytes == half_lane_bytes) && offset % bytes == 0) {
            write_part(offset, value, type);
        } else {
            store_pending();
            out_.add(IRStmt_Put(offset, value));
            for (Int at = slot_offset(offset); at < offset + bytes; at += slot_bytes) {
                slot_at(at) = {};
            }
        }
    }

    void write_part(Int offset, IRExpr* value, IRType type) {
        store_pending_unless_in(offset);
        Lanes lanes = current_lanes(offset);
        if (type == Ity_F64 || type == Ity_F32) {
            // Memory is the cheapest way to the bits: VEX's own casts reload the control register.
            out_.add(IRStmt_Put(offset, value));
            value = out_.atom(IRExpr_Get(offset, type == Ity_F64 ? Ity_I64 : Ity_I32));
        }
        if (sizeofIRType(type) == half_lane_bytes) {
            IRExpr* lane = lane_at(lanes, offset);
            value = offset % lane_bytes == 0 ? with_low_word(out_, lane, value)
                                             : with_high_word(out_, lane, value);
        }
        lane_at(slot_at(offset).changed, offset) = value;
        pending_offset_ = slot_offset(offset);
    }

    IRExpr* loaded_vector(Int offset) {
        Slot& slot = slot_at(offset);
        if (slot.vector == nullptr) {
            slot.vector = out_.atom(IRExpr_Get(slot_offset(offset), Ity_V128));
        }
        return slot.vector;
    }

    Lanes current_lanes(Int offset) {
        const Lanes before = split_lanes(out_, loaded_vector(offset));
        const Lanes& changed = slot_at(offset).changed;
        return {changed.low != nullptr ? changed.low : before.low,
                changed.high != nullptr ? changed.high : before.high};
    }

    void store_pending_unless_in(Int offset) {
        if (pending_offset_ != slot_offset(offset)) {
            store_pending();
        }
    }

    void store_pending() {
        if (pending_offset_ == no_offset) {
            return;
        }
        IRExpr* vector = join_lanes(out_, current_lanes(pending_offset_));
        out_.add(IRStmt_Put(pending_offset_, vector));
        slot_at(pending_offset_) = {.vector = vector};
        pending_offset_ = no_offset;
    }

    static constexpr Int no_offset = -1;

    BlockBuilder out_;
    std::array<Slot, (end_offset - first_offset) / slot_bytes> slots_;
    /// The one slot with changed lanes. They wait in case the instruction changes more of them.
    Int pending_offset_ = no_offset;
};

}  // namespace

IRSB* widen_vector_writes(IRSB* block) {
    if (!any_statement(*block, writes_vector_register)) {
        return block;
    }
    Widener widener(*block);
    for (IRStmt* statement : statements(*block)) {
        widener.add(statement);
    }
    return widener.finish();
}

}  // namespace heapscope::tool

#else

IRSB* heapscope::tool::widen_vector_writes(IRSB* block) {
    return block;
}

#endif
