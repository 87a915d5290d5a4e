// Finds a thread's thread-local data as a debugger does, from glibc's own tables.
//
// Each object with such data is a module, and has a number. A module's block lies either at a fixed
// distance from the thread pointer (static TLS), or wherever the thread's dynamic thread vector
// (DTV) says, once the thread has used it.
#pragma once

#include "heapscope/inspect/holders/objects.h"
#include "heapscope/inspect/objects/loaded_objects.h"

namespace heapscope::inspect {

class ThreadData {
public:
    /// It finds no modules with another C library. The objects must outlive this.
    void read(const LoadedObjects& objects);

    Vector<DataArea> areas_of(std::uintptr_t thread_pointer) const;

private:
    struct Module {
        const LoadedObject* object;
        std::uintptr_t bytes;
        std::uintptr_t number;
        /// A DTV that is older has another module's block under this number, or none.
        std::uintptr_t generation;
        /// Positive if it is static.
        std::intptr_t offset;
    };

    static std::uintptr_t block_of(const Module& module, std::uintptr_t thread_pointer);

    Vector<Module> modules_;
};

}  // namespace heapscope::inspect
