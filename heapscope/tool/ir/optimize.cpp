#include "heapscope/tool/ir/optimize.h"

#include <string_view>

#include "heapscope/tool/core.h"
#include "heapscope/tool/ir/flatten.h"
#include "heapscope/tool/ir/fused_multiply_add.h"
#include "heapscope/tool/ir/integer_blocks.h"
#include "heapscope/tool/ir/load_order.h"
#include "heapscope/tool/ir/trees.h"
#include "heapscope/tool/ir/vector_registers.h"

namespace heapscope::tool {
namespace {

/// The most that VEX accepts.
constexpr Int most_statements_to_unroll = 400;

constinit bool checks_blocks = true;
constinit bool flattens_blocks = false;
constinit bool block_needs_clean_up = true;

/// Also sees VALGRIND_OPTS and .valgrindrc.
bool user_gave(std::string_view option) {
    for (Word index = 0; index < VG_(sizeXA)(VG_(args_for_valgrind)); ++index) {
        const std::string_view argument =
            *static_cast<const HChar**>(VG_(indexXA)(VG_(args_for_valgrind), index));
        if (argument.starts_with(option)) {
            return true;
        }
    }
    return false;
}

bool faults_are_resumable() {
    return VG_(clo_vex_control).iropt_register_updates_default != VexRegUpdSpAtMemAccess &&
           VG_(clo_px_file_backed) != VexRegUpdSpAtMemAccess;
}

}  // namespace

IRSB* optimize_block(IRSB* block) {
    IRSB* rewritten = widen_vector_writes(use_hardware_multiply_add(block));
    block_needs_clean_up = rewritten != block || faults_are_resumable();
    return rewritten != block && faults_are_resumable() ? keep_loads_in_order(rewritten)
                                                        : rewritten;
}

// Chasing and block size stay as they are: they decide which instructions VEX runs speculatively,
// and so the instruction count, which has to be Massif's.
void tune_translation() {
    checks_blocks = user_gave("--sanity-level=");
    // The order of statements and unrolling change which registers are stale at a fault.
    flattens_blocks = !faults_are_resumable();
    if (!faults_are_resumable() && !user_gave("--vex-iropt-unroll-thresh=")) {
        VG_(clo_vex_control).iropt_unroll_thresh = most_statements_to_unroll;
    }
}

}  // namespace heapscope::tool

extern "C" {

decltype(sanityCheckIRSB) __real_sanityCheckIRSB;
IRSB* __real_cprop_BB(IRSB* block);
void __real_do_deadcode_BB(IRSB* block);
IRSB* __real_do_minimal_initial_iropt_BB(IRSB* block);
Bool __real_isFlatIRSB(const IRSB* block);

// VEX takes three passes for this, and also runs it on both arms of each branch, which it decodes
// speculatively.
IRSB* __wrap_do_minimal_initial_iropt_BB(IRSB* block) {
    IRSB* flat =
        heapscope::tool::flattens_blocks ? heapscope::tool::flatten_block(*block) : nullptr;
    return flat != nullptr ? flat : __real_do_minimal_initial_iropt_BB(block);
}

#if defined(HAVE_VEX_CONCATENATE)
void __real_concatenate_irsbs(IRSB* first, IRSB* second);

// VEX copies the second block, and then walks the copy to change the numbers of its temporaries.
void __wrap_concatenate_irsbs(IRSB* first, IRSB* second) {
    if (!heapscope::tool::flattens_blocks || !heapscope::tool::append_block(*first, *second)) {
        __real_concatenate_irsbs(first, second);
    }
}
#endif

#if defined(HAVE_VEX_OPTIMIZER)
using NeedsExactRegister = Bool (*)(Int, Int, VexRegisterUpdates);
IRSB* __real_do_iropt_BB(IRSB* block, heapscope::tool::SpecializeCall specialize_call,
                         NeedsExactRegister needs_exact, VexRegisterUpdates updates, Addr address,
                         VexArch guest);

Addr __real_ado_treebuild_BB(IRSB* block, NeedsExactRegister needs_exact,
                             VexRegisterUpdates updates);

constexpr Int guest_stack_pointer = offsetof(VexGuestAMD64State, guest_RSP);
/// Whether the block in translation came from `optimize_integer_block`.
static constinit bool is_integer_block = false;

IRSB* __wrap_do_iropt_BB(IRSB* block, heapscope::tool::SpecializeCall specialize_call,
                         NeedsExactRegister needs_exact, VexRegisterUpdates updates, Addr address,
                         VexArch guest) {
    IRSB* optimized = nullptr;
    if (heapscope::tool::flattens_blocks && updates == VexRegUpdSpAtMemAccess &&
        VG_(clo_vex_control).iropt_level > 0) {
        optimized = heapscope::tool::optimize_integer_block(*block, address, guest_stack_pointer,
                                                            specialize_call);
    }
    is_integer_block = optimized != nullptr;
    return optimized != nullptr
               ? optimized
               : __real_do_iropt_BB(block, specialize_call, needs_exact, updates, address, guest);
}

Addr __wrap_ado_treebuild_BB(IRSB* block, NeedsExactRegister needs_exact,
                             VexRegisterUpdates updates) {
    const std::optional<Addr> highest_address =
        is_integer_block && !heapscope::tool::block_needs_clean_up
            ? heapscope::tool::build_trees(*block, guest_stack_pointer)
            : std::nullopt;
    return highest_address ? *highest_address
                           : __real_ado_treebuild_BB(block, needs_exact, updates);
}
#endif

// VEX folds constants and removes dead code again after the tool's turn. Unless the block was
// rewritten, it finds too little to pay for the search.
IRSB* __wrap_cprop_BB(IRSB* block) {
    return heapscope::tool::block_needs_clean_up ? __real_cprop_BB(block) : block;
}

void __wrap_do_deadcode_BB(IRSB* block) {
    if (heapscope::tool::block_needs_clean_up) {
        __real_do_deadcode_BB(block);
    }
}

// VEX type-checks each block twice, which is a tenth of the time that a large program takes to
// start. The check changes nothing, and is there to find mistakes in a tool.
void __wrap_sanityCheckIRSB(const IRSB* block, const HChar* caller, Bool must_be_flat,
                            IRType guest_word) {
    if (heapscope::tool::checks_blocks) {
        __real_sanityCheckIRSB(block, caller, must_be_flat, guest_word);
    }
}

// VEX calls this only in assertions.
Bool __wrap_isFlatIRSB(const IRSB* block) {
    return heapscope::tool::checks_blocks ? __real_isFlatIRSB(block) : True;
}
}
