#include "heapscope/native/symbols/file_calls.h"

#include <fcntl.h>

#include "heapscope/native/system.h"

namespace heapscope::native {
namespace {

constinit OpenFile* opener = nullptr;

}  // namespace

void open_files_with(OpenFile* open_file) {
    opener = open_file;
}

// Nothing here creates a file, so there is no mode.
HS_REPLACE(int, open, (const char* path, int flags)) {
    const long result =
        opener != nullptr ? opener(path, flags) : system_call(SYS_openat, AT_FDCWD, path, flags);
    if (result < 0) {
        errno = static_cast<int>(-result);
        return -1;
    }
    return static_cast<int>(result);
}

}  // namespace heapscope::native
