#include "config.h"

#include <cstdio>
#include <string_view>

#include "heapscope/cli/command.h"
#include "heapscope/launch/installation.h"
#include "heapscope/launch/run.h"

int main(int argc, char** argv) {
    if (argc > 0) {
        heapscope::launch::command_name = argv[0];
    }
    const std::string_view word = argc > 1 ? argv[1] : "";
    // The program's own arguments follow `run`, so no option parser may see them.
    if (word == "run") {
        return heapscope::launch::run(argc - 2, argv + 2);
    }
#ifdef HAVE_CLI
    return heapscope::cli::dispatch(argc, argv);
#else
    if (word == "--version") {
        std::puts(PACKAGE_STRING);
        return heapscope::cli::exit_fine;
    }
    const bool asked = word == "--help" || word == "-h";
    std::fputs(
        "Usage: heapscope run [OPTIONS] [--] PROGRAM...\n"
        "This heapscope was configured with --disable-cli, so it can only record. Read its\n"
        "profiles with a full build, on any machine, or its Massif files with ms_print.\n",
        asked ? stdout : stderr);
    return asked ? heapscope::cli::exit_fine : heapscope::cli::exit_unusable;
#endif
}
