#pragma once

#include "heapscope/inspect/stacks/local_variables.h"
#include "heapscope/native/symbol_reader.h"

namespace heapscope::native {

/// Its user must hold the symbol reader's lock.
class ProgramScopes final : public inspect::Scopes {
public:
    explicit ProgramScopes(const SymbolReader& reader) : reader_(reader) {}

    void visit_at(std::uintptr_t code, dwarf::ScopeVisitor& visitor) override {
        reader_.visit_scopes(code, visitor);
    }

private:
    const SymbolReader& reader_;
};

}  // namespace heapscope::native
