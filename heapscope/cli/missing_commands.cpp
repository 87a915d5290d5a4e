#include "config.h"

#include "heapscope/cli/missing_commands.h"

namespace heapscope::cli {

std::string_view why_missing([[maybe_unused]] std::string_view command) {
#ifndef HAVE_ATTACH
    if (command == "attach") {
        return HS_ATTACH_STATE;
    }
#endif
#ifndef HAVE_LINUX
    if (command == "ctl" || command == "watch") {
        return HS_LINUX_STATE;
    }
#endif
    return {};
}

}  // namespace heapscope::cli
