#pragma once

#include "heapscope/inspect/holders/objects.h"

namespace heapscope::tool {

class ProgramObjects final : public inspect::Objects {
public:
    Vector<inspect::DataArea> static_data() override { return {}; }
    Vector<inspect::DataArea> thread_data(const inspect::RestingThread&) override { return {}; }
    inspect::DataSymbol variable_at(const inspect::DataArea& area, std::uintptr_t) override {
        return {area.range};
    }
    TextBuffer class_of(std::uintptr_t) override { return {}; }
};

}  // namespace heapscope::tool
