#include "heapscope/native/triggers/refusals.h"

#include <charconv>
#include <set>

#include "heapscope/base/text.h"

namespace heapscope::native {
namespace {

std::string label_of(const NamedFunction& named, ObjectCode& object) {
    const std::uintptr_t address = named.function.range.begin;
    if (named.function.symbol != nullptr) {
        return demangled_as_any(named.function.symbol);
    }
    std::array<char, 16> digits{};
    return "0x" + std::string(
                      digits.data(),
                      std::to_chars(digits.begin(), digits.end(), address - object.bias(), 16).ptr);
}

}  // namespace

std::vector<std::string> describe_refusals(const NamedFunctions& functions, ObjectCode& object,
                                           std::string_view path) {
    constexpr std::size_t most_names = 5;
    // By the option and the reason.
    std::map<std::pair<std::string, std::string_view>, std::set<std::string>> refused;
    for (const auto& [address, named] : functions) {
        for (const auto& [place, triggers] : named.triggers) {
            for (ArmedTrigger* trigger : triggers) {
                if (!named.refusal.empty()) {
                    trigger->is_refused = true;
                    refused[{std::string(trigger->as_option().view()), named.refusal}].insert(
                        label_of(named, object));
                }
            }
        }
    }
    std::vector<std::string> messages;
    for (const auto& [key, names] : refused) {
        TextBuffer message = TextBuffer::of(key.first, " will not fire at ");
        std::size_t count = 0;
        for (auto name = names.begin(); name != names.end() && count < most_names; ++name) {
            message << (count++ == 0 ? "" : ", ") << OneLine{*name};
        }
        if (count < names.size()) {
            message << " and " << names.size() - count << " more";
        }
        message << " (in " << OneLine{base_name(path)}
                << "), which cannot be patched safely: " << key.second
                << ". Name another function, or use `heapscope run` without --native.";
        messages.emplace_back(message.view());
    }
    return messages;
}

}  // namespace heapscope::native
