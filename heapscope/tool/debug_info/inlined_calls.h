#pragma once

#include "heapscope/tool/debug_info/line_table.h"

namespace heapscope::tool::debug_info {

/// Finds the inlined calls in the units of one file.
class InlinedCalls {
public:
    explicit InlinedCalls(SourceMap& map) : map_(map) {}

    /// `lines` numbers the unit's source files. False if the unit is damaged.
    bool add(const Unit& unit, LineTable& lines);
    /// Whether the name of an inlined function was not to be found.
    bool lacks_names() const { return lacks_names_; }

private:
    /// Remembers the names, since a function is inlined many times.
    NameId name_of(const Unit& unit, const Entry& call);

    SourceMap& map_;
    WordMap<NameId> names_;
    bool lacks_names_ = false;
};

}  // namespace heapscope::tool::debug_info
