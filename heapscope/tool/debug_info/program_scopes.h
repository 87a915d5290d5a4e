#pragma once

#include "heapscope/inspect/stacks/local_variables.h"

namespace heapscope::tool::debug_info {

/// Reads variables from the objects' files, which it opens again and keeps for one inspection.
class ProgramScopes final : public inspect::Scopes {
public:
    ProgramScopes() = default;
    ProgramScopes(const ProgramScopes&) = delete;
    ProgramScopes& operator=(const ProgramScopes&) = delete;
    ~ProgramScopes();

    void visit_at(std::uintptr_t code, dwarf::ScopeVisitor& visitor) override;

private:
    class OpenObject;

    Vector<OpenObject*> objects_;
};

}  // namespace heapscope::tool::debug_info
