// Whose code each place is: a guess from names and paths, which the user's patterns correct.
#pragma once

#include "heapscope/analysis/code/patterns.h"

namespace heapscope::analysis {

/// What the user has said about the code.
struct CodeRules {
    Patterns alloc_fns;
    Patterns own;
    Patterns library;
    Patterns ignore;
    Patterns focus;
    /// Whether an `ignore` pattern may match the executable's name. Commands that give a verdict
    /// leave this off: a function often has its program's name, and such a match would ignore
    /// everything.
    bool ignores_programs = false;
};

/// Sets the role of all the places of one process.
void guess_roles(std::vector<Place>& places);

/// How the user's patterns match a place, at any of its addresses and under any of its symbols.
class RuleMatches {
public:
    void add(const Place& place, const CodeRules& rules);
    /// Corrects the place's role, and marks it for `--ignore` and `--focus`.
    void apply(Place& place, const CodeRules& rules) const;

private:
    Role corrected(Role guess) const;

    Match alloc_fn_{}, own_{}, library_{}, ignore_{}, focus_{};
};

}  // namespace heapscope::analysis
