#pragma once

#include "heapscope/inspect/objects/object_reader.h"
#include "heapscope/tool/core.h"

namespace heapscope::tool {

class ProgramObjects final : public inspect::ObjectReader {
public:
    /// `/proc/self/exe` is the tool, so this uses the descriptor that the core holds for the
    /// program.
    ProgramObjects() : ObjectReader(TextBuffer::of("/proc/thread-self/fd/", VG_(cl_exec_fd))) {}

private:
    TextBuffer demangle(const char* symbol) override {
        VG_(demangle)(True, False, symbol, &symbol);
        return TextBuffer::of(symbol);
    }
};

}  // namespace heapscope::tool
