#pragma once

#include "heapscope/inspect/objects/object_reader.h"
#include "heapscope/native/symbol_reader.h"

namespace heapscope::native {

class ProgramObjects final : public inspect::ObjectReader {
public:
    /// The caller holds the reader's lock.
    explicit ProgramObjects(const SymbolReader& reader)
        : ObjectReader(TextBuffer::of("/proc/thread-self/exe")), reader_(reader) {}

private:
    TextBuffer demangle(const char* symbol) override {
        return TextBuffer::of(reader_.demangle(symbol));
    }

    const SymbolReader& reader_;
};

}  // namespace heapscope::native
