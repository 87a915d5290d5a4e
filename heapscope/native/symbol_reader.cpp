#include "heapscope/native/symbol_reader.h"

#include <dlfcn.h>

#include "heapscope/base/text.h"
#include "heapscope/native/host/own_memory.h"
#include "heapscope/native/process/descriptor_gate.h"
#include "heapscope/native/process/descriptors.h"
#include "heapscope/native/process/environment.h"

namespace heapscope::native {

const SymbolReader* load_symbol_reader(TextBuffer& cause) {
    add_own_library();
    TextBuffer path = TextBuffer::of(folder_of(library_path()), "libheapscope-symbols.so");
    void* library = nullptr;
    {
        const MakingDescriptor gate;
        library = dlmopen(LM_ID_NEWLM, path.c_str(), RTLD_NOW);
    }
    void* open = library != nullptr ? dlsym(library, "heapscope_open_symbol_reader") : nullptr;
    if (open == nullptr) {
        cause << "cannot load the reader of symbols: " << dlerror();
        return nullptr;
    }
    return reinterpret_cast<OpenSymbolReader*>(open)({add_own_memory, remove_own_memory},
                                                     open_descriptor);
}

}  // namespace heapscope::native
