#include "heapscope/tool/new_failure.h"

#include <string_view>

#include "heapscope/tool/guest.h"

namespace heapscope::tool {
namespace {

Addr failure_code = 0;

/// The nothrow forms share their callbacks with the others.
bool is_in_throwing_new(ThreadId thread) {
    const HChar* name = nullptr;
    return VG_(get_fnname)(VG_(current_DiEpoch)(), VG_(get_IP)(thread), &name) != 0 &&
           std::string_view(name).starts_with("operator new") &&
           std::string_view(name).find("nothrow") == std::string_view::npos;
}

}  // namespace

void set_new_failure_code(Addr address) {
    failure_code = address;
}

void* divert_failed_new(ThreadId thread, [[maybe_unused]] SizeT size,
                        [[maybe_unused]] SizeT alignment) {
    if (failure_code == 0 || !is_in_throwing_new(thread)) {
        return nullptr;
    }
#if HS_KNOWS_GUEST
    const Addr top = VG_(get_SP)(thread) - guest::stack_step;
    if (VG_(am_is_valid_for_client)(top, sizeof(Addr), VKI_PROT_WRITE) != 0) {
        const auto set_register = [&](Int offset, UWord value) {
            VG_(set_shadow_regs_area)
            (thread, 0, offset, sizeof value, reinterpret_cast<const UChar*>(&value));
        };
        *reinterpret_cast<Addr*>(top) = VG_(get_IP)(thread);
        set_register(guest::stack_pointer, top);
        set_register(guest::instruction, failure_code);
        set_register(guest::request, alignment);
        return reinterpret_cast<void*>(size);
    }
#endif
    return nullptr;
}

}  // namespace heapscope::tool
