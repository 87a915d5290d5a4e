#include "heapscope/native/triggers/named_code.h"

#include <charconv>
#include <cstring>

#include "heapscope/base/glob.h"
#include "heapscope/native/triggers/function_code.h"
#include "heapscope/native/triggers/symbol_filter.h"

namespace heapscope::native {
namespace {

class CodeSearch {
public:
    explicit CodeSearch(ObjectCode& object) : object_(object) {}

    void add_by_name(ArmedTrigger& trigger) {
        std::vector<ObjectCode::Function> resolvers;
        bool has_any = false;
        for (const auto& [address, is_resolver] : candidates_for(trigger)) {
            const auto function = object_.function_at(address);
            if (!function || function->range.begin != address || !names(trigger, address)) {
                continue;
            }
            if (is_resolver) {
                resolvers.push_back(*function);
            } else if (!jumps_to_named_function(trigger, *function)) {
                add(trigger, *function, {address, HookPlace::Kind::entry});
                has_any = true;
            }
        }
        // With `target_clones`, the clones share the resolver's name. So a resolver is refused only
        // if no other function has matched.
        for (const ObjectCode::Function& resolver :
             std::span(resolvers).first(has_any ? 0 : resolvers.size())) {
            add(trigger, resolver, {resolver.range.begin, HookPlace::Kind::entry}).refusal =
                "it is an indirect function, which only chooses the code for this processor";
        }
    }

    void add_by_address(ArmedTrigger& trigger, std::string_view path) {
        std::uintptr_t in_file = 0;
        std::from_chars(trigger.function.begin() + 2, trigger.function.end(), in_file, 16);
        const std::uintptr_t address = object_.bias() + in_file;
        if (!address_matches(trigger.function, in_file, path) ||
            object_.code_from(address).empty()) {
            return;
        }
        const auto function = object_.function_at(address);
        if (!function) {
            // A bare address is tried in every object, and means nothing in most.
            if (trigger.function.ends_with(')')) {
                add(trigger, {{address, address + 1}}, {address}).refusal =
                    "neither a symbol nor call frame information tells where its function begins";
            }
        } else if (function->range.begin == address) {
            add(trigger, *function, {address, HookPlace::Kind::entry});
        } else {
            add_within(trigger, *function, address);
        }
    }

    NamedFunctions take_result() { return std::move(found_); }

private:
    /// The addresses of the symbols that may match, and whether each is an indirect function's.
    std::map<std::uintptr_t, bool> candidates_for(const ArmedTrigger& trigger) const {
        const std::string word(word_in_symbols(trigger.function));
        std::map<std::uintptr_t, bool> candidates;
        for (Elf* elf : {object_.files().object, object_.files().debug}) {
            for_each_function(elf, [&](const char* name, const GElf_Sym& symbol) {
                if (std::strstr(name, word.c_str()) != nullptr) {
                    candidates[object_.bias() + symbol.st_value] |=
                        GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC;
                }
            });
        }
        return candidates;
    }

    /// A function with several symbols goes by the one that the reports print.
    bool names(const ArmedTrigger& trigger, std::uintptr_t address) {
        return trigger.names_function(object_.name_at(address), object_.rust_name_at(address));
    }

    /// Whether it is a thunk that needs no hook, since its function's hook counts the call.
    bool jumps_to_named_function(const ArmedTrigger& trigger, const ObjectCode::Function& thunk) {
        const std::string name = object_.name_at(thunk.range.begin);
        if (name.find("thunk to ") == name.npos) {
            return false;
        }
        return std::ranges::any_of(decode_all(object_, thunk.range), [&](const Instruction& one) {
            const std::string callee = object_.callee_of(one);
            return recorder::is_thunk_to(name, callee) && trigger.names_function(callee, "");
        });
    }

    /// The reports print the address of a call's last byte. In code without symbols, any
    /// instruction may be the beginning of a function.
    void add_within(ArmedTrigger& trigger, const ObjectCode::Function& function,
                    std::uintptr_t address) {
        const std::vector<Instruction> instructions = decode_all(object_, function.range);
        if (instructions.empty()) {
            add(trigger, function, {address, HookPlace::Kind::instruction});
        }
        for (const Instruction& one : instructions) {
            if ((one.kind == Instruction::Kind::call && one.end() - 1 == address) ||
                (function.symbol == nullptr && one.address == address)) {
                add(trigger, function, {one.address, HookPlace::Kind::instruction});
            }
        }
    }

    NamedFunction& add(ArmedTrigger& trigger, const ObjectCode::Function& function,
                       HookPlace place) {
        NamedFunction& named = found_[function.range.begin];
        named.function = function;
        named.triggers[place].push_back(&trigger);
        trigger.is_found = true;
        return named;
    }

    ObjectCode& object_;
    NamedFunctions found_;
};

}  // namespace

NamedFunctions find_named_code(ObjectCode& object, std::string_view path,
                               std::span<ArmedTrigger* const> triggers) {
    CodeSearch search(object);
    for (ArmedTrigger* trigger : triggers) {
        trigger->is_address() ? search.add_by_address(*trigger, path)
                              : search.add_by_name(*trigger);
    }
    return search.take_result();
}

}  // namespace heapscope::native
