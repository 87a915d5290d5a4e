#pragma once

#include "heapscope/inspect/objects/object_reader.h"
#include "heapscope/tool/core.h"

namespace heapscope::tool {

class ProgramObjects final : public inspect::ObjectReader {
public:
    /// The process's own link leads to the tool.
    ProgramObjects() : ObjectReader(TextBuffer::of("/proc/thread-self/fd/", VG_(cl_exec_fd))) {}

private:
    TextBuffer demangle(const char* symbol) override {
        VG_(demangle)(True, False, symbol, &symbol);
        return TextBuffer::of(symbol);
    }
};

}  // namespace heapscope::tool
