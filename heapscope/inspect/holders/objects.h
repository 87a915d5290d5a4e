// What the scan for pointers needs to know of the loaded objects. The threads are at rest.
#pragma once

#include "heapscope/base/address_range.h"
#include "heapscope/base/text_buffer.h"
#include "heapscope/inspect/maps_line.h"
#include "heapscope/inspect/threads.h"

namespace heapscope::inspect {

/// Variables of one object: a writable segment, or one thread's copy of the thread-local ones.
struct DataArea {
    AddressRange range;
    /// All that the object has loaded.
    AddressRange object_extent;
    /// It is valid until the end of the scan.
    std::string_view object_path;
    bool is_thread_local = false;
};

struct DataSymbol {
    /// Within the area. Without a name, it is the gap between two symbols.
    AddressRange range;
    /// Demangled.
    TextBuffer name;
};

class Objects {
public:
    /// Call this first, and again if the threads have run. The mappings must outlive the scan.
    virtual void begin_scan(std::span<const MapsLine> mappings) = 0;
    /// The writable segments of all the program's objects, including the parts that are read-only
    /// after relocation.
    virtual Vector<DataArea> static_data() = 0;
    /// The thread's thread-local variables. Those of an object that was loaded by `dlopen` may lie
    /// inside a heap block.
    virtual Vector<DataArea> thread_data(const RestingThread& thread) = 0;
    /// The address must be in the area. The result's range contains it.
    virtual DataSymbol variable_at(const DataArea& area, std::uintptr_t address) = 0;
    /// The class whose virtual table this word points into. Empty for any other word.
    virtual TextBuffer class_of(std::uintptr_t word) = 0;

protected:
    ~Objects() = default;
};

}  // namespace heapscope::inspect
