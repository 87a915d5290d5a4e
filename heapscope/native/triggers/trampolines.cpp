#include "heapscope/native/triggers/trampolines.h"

#include "heapscope/native/triggers/code_edits.h"

namespace heapscope::native {

void Trampolines::disarm_hooks() {
    for (auto& [place, hook] : hooks_) {
        hook.action = nullptr;
    }
}

std::optional<std::uintptr_t> Trampolines::place(std::uintptr_t window, const Source& source,
                                                 CodeSpace::Request request) {
    request.bytes = source(window).code().size();
    for (auto [known, end] = by_window_.equal_range(window); known != end; ++known) {
        const AddressRange range = known->second;
        if (range.size() == request.bytes && request.starts.contains(range.begin) &&
            is_in_memory(range.begin, source(range.begin).code())) {
            return range.begin;
        }
    }
    const std::optional<std::uintptr_t> address = space.allocate(request);
    if (!address) {
        return std::nullopt;
    }
    const TrampolineWriter written = source(*address);
    if (!written.is_in_reach() || !space.fill(*address, written.code())) {
        return std::nullopt;
    }
    by_window_.emplace(window, AddressRange{*address, written.position()});
    return address;
}

}  // namespace heapscope::native
