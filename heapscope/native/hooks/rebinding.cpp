#include "heapscope/native/hooks/rebinding.h"

#include <algorithm>

#include "heapscope/native/system.h"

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
                is_done &= object.replace(slot, found->from, found->to);
            }
        }
    }
    return is_done;
}

bool rebind_variables(const DynamicObject& object, std::span<const Rebinding> rebindings) {
    constexpr std::size_t most_words = (4 << 20) / sizeof(std::uintptr_t);
    bool is_done = true;
    // The program may have put a guard page among its variables.
    ReadablePages readable;
    object.for_each_writable_segment([&](std::span<const std::uintptr_t> words) {
        for (const std::uintptr_t& word : words.first(std::min(words.size(), most_words))) {
            if (!readable.contains(reinterpret_cast<std::uintptr_t>(&word))) {
                return;
            }
            const auto found = std::ranges::find(rebindings, word, &Rebinding::from);
            if (found != rebindings.end()) {
                is_done &= object.replace(&word, found->from, found->to);
            }
        }
    });
    return is_done;
}

}  // namespace heapscope::native
