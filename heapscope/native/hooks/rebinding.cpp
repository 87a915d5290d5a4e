#include "heapscope/native/hooks/rebinding.h"

#include <algorithm>

namespace heapscope::native {

bool rebind_definitions(const DynamicObject& object, std::span<const Rebinding> rebindings) {
    bool is_done = true;
    for (const Rebinding& rebinding : rebindings) {
        // A function has a symbol for each of its versions.
        object.for_each_version(rebinding.name, [&](const DynamicObject::Symbol& symbol) {
            if (object.address_of(symbol) == rebinding.from) {
                is_done &= object.set_address(symbol, rebinding.to);
            }
        });
    }
    return is_done;
}

bool rebind_references(const DynamicObject& object, std::span<const Rebinding> rebindings) {
    bool is_done = true;
    for (const auto relocations : {object.data_relocations(), object.call_relocations()}) {
        for (const DynamicObject::Relocation& relocation : relocations) {
            const std::uintptr_t* slot = object.slot_of(relocation);
            if (slot == nullptr) {
                continue;
            }
            const auto found = std::ranges::find_if(rebindings, [&](const Rebinding& rebinding) {
                return *slot == rebinding.from && rebinding.name == object.name_of(relocation);
            });
            if (found != rebindings.end()) {
                is_done &= object.write(slot, found->to);
            }
        }
    }
    return is_done;
}

}  // namespace heapscope::native
