#include "heapscope/native/triggers/object_patcher.h"

#include "heapscope/base/text.h"
#include "heapscope/dwarf/c_library.h"
#include "heapscope/native/symbols/isolation.h"
#include "heapscope/native/system.h"
#include "heapscope/native/triggers/detours.h"
#include "heapscope/native/triggers/refusals.h"

namespace heapscope::native {
namespace {

/// The same code as for a macro that could not be served, so that `heapscope check` does not pass
/// the profile.
constexpr std::string_view refusal_code = "requests-missed";

std::uintptr_t first_code_of(const dl_phdr_info& object) {
    for (const ElfW(Phdr) & segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0) {
            return object.dlpi_addr + segment.p_vaddr;
        }
    }
    return 0;
}

/// Offers `count` symbols from `first` on to the sink. Returns whether there are more.
bool offer(const SymbolTable& table, std::size_t first, std::size_t count, FunctionSink& sink) {
    const std::span<const SymbolTable::Symbol> symbols = table.all();
    for (std::size_t at = first; at < std::min(first + count, symbols.size()); ++at) {
        const std::uintptr_t address = symbols[at].begin;
        if (at == 0 || symbols[at - 1].begin != address) {
            sink.offer(table.function_at(address), table.rust_name_at(address));
        }
    }
    return first + count < symbols.size();
}

/// The same triggers and actions come again with each attach, so each is stored once.
class LastingActions {
public:
    /// `position` tells apart the copies of an option that is given twice.
    ArmedTrigger& arm(const recorder::Trigger& trigger, std::size_t position) {
        auto& [key, armed] =
            *triggers_.try_emplace({std::string(trigger.function), trigger.action, position}).first;
        if (armed.function.empty()) {
            armed.action = trigger.action;
            armed.function = std::get<std::string>(key);
        }
        armed.is_found = armed.is_refused = armed.is_passed_over = armed.has_fired = false;
        return armed;
    }

    const HookAction& action(const std::vector<ArmedTrigger*>& triggers, bool is_shared,
                             bool announces_objects) {
        const auto [entry, is_new] = actions_.try_emplace({triggers, is_shared, announces_objects});
        if (is_new) {
            entry->second = {std::get<0>(entry->first), is_shared, announces_objects};
        }
        return entry->second;
    }

private:
    std::map<std::tuple<std::string, recorder::Trigger::Action, std::size_t>, ArmedTrigger>
        triggers_;
    std::map<std::tuple<std::vector<ArmedTrigger*>, bool, bool>, HookAction> actions_;
};

class ObjectPatcher final : public Patcher {
public:
    explicit ObjectPatcher(CodeMap& code) : code_(code) {}

    std::span<ArmedTrigger* const> start(std::span<const recorder::Trigger> triggers,
                                         std::uintptr_t hook_entry,
                                         std::uintptr_t loader_hook) override {
        on_own_stack([&] {
            trampolines_.hook_entry = hook_entry;
            loader_hook_ = loader_hook;
            seen_.clear();
            triggers_.clear();
            for (const recorder::Trigger& trigger : triggers) {
                triggers_.push_back(&lasting_.arm(trigger, triggers_.size()));
            }
            if (LoadedCode* profiler = code_.find(hook_entry)) {
                for_each_import(profiler->files().object,
                                [&](const char* name, std::uintptr_t /*slot*/) {
                                    profilers_imports_.emplace(name);
                                });
            }
        });
        return triggers_;
    }

    void look_at_mappings() override {
        on_own_stack([&] { forget_unloaded(); });
    }

    std::span<const Warning> patch(const dl_phdr_info& object, CodeUse use) override {
        const std::uintptr_t address = first_code_of(object);
        if (seen_.contains(address)) {
            return {};
        }
        on_own_stack([&] {
            messages_.clear();
            LoadedCode* code = code_.find_known(address);
            if (code != nullptr && !base_name(code->mapping().path).starts_with("libheapscope")) {
                std::vector<CodeEdit> edits = patch_object(object, *code, use);
                seen_[address] = {code->serial(), std::move(edits)};
            }
            warnings_.clear();
            for (const std::string& message : messages_) {
                warnings_.push_back({refusal_code, message});
            }
        });
        return warnings_;
    }

    // If the system has come to forbid it, the jumps stay, and their hooks do nothing.
    void stop() override {
        on_own_stack([&] {
            trampolines_.disarm_hooks();
            forget_unloaded();
            std::vector<CodeEdit> first;
            std::vector<CodeEdit> others;
            for (auto& [address, object] : seen_) {
                for (const CodeEdit& edit : std::exchange(object.edits, {})) {
                    if (is_in_memory(edit.address, edit.after)) {
                        (edit.is_first_of_function ? first : others).push_back(edit.reversed());
                    }
                }
            }
            if (apply_edits(first, CodeUse::running)) {
                apply_edits(others, CodeUse::running);
            }
        });
    }

    bool list_functions(FunctionCursor& cursor, FunctionSink& sink) override {
        const auto object = seen_.lower_bound(cursor.object);
        if (object == seen_.end()) {
            return false;
        }
        on_own_stack([&] {
            constexpr std::size_t batch = 1000;
            LoadedCode* code = code_.find_known(object->first);
            const std::size_t first = object->first == cursor.object ? cursor.function : 0;
            const bool has_more = code != nullptr && offer(code->symbols(), first, batch, sink);
            cursor = has_more ? FunctionCursor{object->first, first + batch}
                              : FunctionCursor{object->first + 1};
        });
        return true;
    }

private:
    struct SeenObject {
        /// The serial number of its `LoadedCode`.
        std::uint64_t serial;
        std::vector<CodeEdit> edits;
    };

    void forget_unloaded() {
        code_.refresh();
        trampolines_.space.forget_gaps();
        std::erase_if(seen_, [&](const auto& entry) {
            const auto& [address, object] = entry;
            LoadedCode* code = code_.find_known(address);
            if (code == nullptr || code->serial() != object.serial) {
                return true;
            }
            // The same file may have been loaded again, at the same address.
            return !object.edits.empty() &&
                   std::ranges::all_of(object.edits, [](const CodeEdit& edit) {
                       return !ReadablePages().contains(edit.address) ||
                              is_in_memory(edit.address, edit.before);
                   });
        });
    }

    std::vector<CodeEdit> patch_object(const dl_phdr_info& layout, LoadedCode& code, CodeUse use) {
        const std::string& path = code.mapping().path;
        ObjectCode object(layout, code);
        NamedFunctions functions = find_named_code(object, path, triggers_);
        if (!object.code_from(loader_hook_).empty()) {
            if (const auto function = object.function_at(loader_hook_)) {
                NamedFunction& named = functions[function->range.begin];
                named.function = *function;
                named.triggers.try_emplace({loader_hook_, HookPlace::Kind::entry});
            }
        }
        if (functions.empty()) {
            return {};
        }
        std::vector<CodeEdit> edits = plan(object, functions, use);
        const bool is_applied = apply_edits(edits, use);
        for (auto& [address, named] : functions) {
            if (named.refusal.empty() && is_applied) {
                arm_hooks(named, path);
            } else if (named.refusal.empty()) {
                named.refusal = forbidden_by_system;
            }
        }
        messages_ = describe_refusals(functions, object, path);
        return is_applied ? edits : std::vector<CodeEdit>();
    }

    /// Plans the edits, and sets `refusal` in each function that cannot be patched.
    std::vector<CodeEdit> plan(ObjectCode& object, NamedFunctions& functions, CodeUse use) {
        std::vector<AddressRange> ranges;
        for (const auto& [address, named] : functions) {
            const std::uintptr_t end = named.function.range.widened_to(FunctionCode::alignment).end;
            ranges.push_back({address, std::max(end, ranges.empty() ? 0 : ranges.back().end)});
        }
        const ObjectCode::Branches branches = object.long_branches_into(ranges);
        const std::string_view obstacle = object.obstacle();
        DetourPlanner planner(object, trampolines_, use);
        for (auto& [address, named] : functions) {
            named.refusal = named.refusal.empty() ? obstacle : named.refusal;
            if (named.refusal.empty()) {
                std::vector<HookPlace> places;
                for (const auto& [place, triggers] : named.triggers) {
                    places.push_back(place);
                }
                named.refusal =
                    planner.add(FunctionCode(object, named.function.range, branches), places);
            }
        }
        return planner.edits();
    }

    void arm_hooks(const NamedFunction& named, std::string_view path) {
        // A program may define a function of the C library, and the profiler then calls that one.
        const bool is_shared =
            dwarf::is_c_library(path) || (named.function.symbol != nullptr &&
                                          profilers_imports_.contains(named.function.symbol));
        for (const auto& [place, triggers] : named.triggers) {
            trampolines_.hook_at(place).action =
                &lasting_.action(triggers, is_shared, place.address == loader_hook_);
        }
    }

    CodeMap& code_;
    Trampolines trampolines_;
    LastingActions lasting_;
    std::set<std::string> profilers_imports_;
    std::uintptr_t loader_hook_ = 0;
    std::vector<ArmedTrigger*> triggers_;
    /// By the first address of their code.
    std::map<std::uintptr_t, SeenObject> seen_;
    std::vector<std::string> messages_;
    std::vector<Warning> warnings_;
};

}  // namespace

Patcher* make_patcher(CodeMap& code) {
    return new ObjectPatcher(code);
}

}  // namespace heapscope::native
