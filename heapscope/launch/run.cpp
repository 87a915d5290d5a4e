#include "heapscope/launch/run.h"

#include <sys/wait.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#include "heapscope/base/text.h"
#include "heapscope/launch/announcements.h"
#include "heapscope/launch/installation.h"
#include "heapscope/launch/native.h"
#include "heapscope/launch/supervise.h"
#include "heapscope/protocol/environment.h"
#include "heapscope/protocol/options.h"

namespace heapscope::launch {
namespace {

constexpr const char* usage = "heapscope run [OPTION]... [--] PROGRAM [ARGUMENT]...";
constexpr int exit_valgrind_refused = 1;
constexpr int exit_unusable = 2;

struct Request {
    std::vector<std::string> options;
    std::vector<std::string> program;
    bool native = false;
};

Request split_arguments(int argc, char** argv) {
    Request request;
    int next = 0;
    while (next < argc && argv[next][0] == '-') {
        const std::string_view word = argv[next++];
        if (word == "--") {
            break;
        }
        if (word == "--native") {
            request.native = true;
        } else {
            request.options.emplace_back(word);
        }
    }
    request.program.assign(argv + next, argv + argc);
    return request;
}

void print_help() {
    using protocol::OptionGroup;
    TextBuffer text;
    text
        << "Run a program and record its heap, and that of every process that it starts.\n\nUsage: "
        << usage
        << "\n\nHow to run it:\n"
           "    --native                         without Valgrind, at close to full speed; time "
           "is\n"
           "                                     in ms, and a few options are refused\n";
    for (const auto& [group, title] : {std::pair{OptionGroup::recording, "What to record"},
                                       {OptionGroup::output, "Output"},
                                       {OptionGroup::massif, "As in Massif"},
                                       {OptionGroup::debugging, "For debugging heapscope"}}) {
        text << '\n' << title << ":\n";
        protocol::describe_options(group, text);
    }
    text << "\n--trace-children=no leaves out the programs that it starts. Without --native, "
            "Valgrind's\n"
            "other options work too, such as --log-file=FILE.\n\n"
            "Examples:\n"
            "  heapscope run ./sim input.dat\n"
            "  heapscope run --start-at=main_loop --snapshot-at=step ./sim\n"
            "  heapscope run --native ./server\n"
            "  mpirun -n 4 heapscope run --record-from-start=no ./sim\n";
    std::fputs(text.c_str(), stdout);
}

/// Refuses what the tool would refuse. The options that it does not know are left to Valgrind.
protocol::Options tool_options(const std::vector<std::string>& words) {
    protocol::Options options;
    for (const std::string& word : words) {
        if (word.starts_with("--tool=") && word != "--tool=heapscope") {
            throw std::runtime_error("--tool cannot be changed; use valgrind itself for that");
        }
        for (const char* output : {"--log-file=", "--xml-file=", "--xtree-memory-file="}) {
            if (std::string_view path = word;
                consume(path, output) && is_profile(std::string(path))) {
                throw std::runtime_error(word + " would replace a profile");
            }
        }
        TextBuffer cause;
        if (parse_option(options, word, cause) == protocol::ParseResult::refused) {
            throw std::runtime_error(cause.c_str());
        }
    }
    if (const char* conflict = finish_options(options)) {
        throw std::runtime_error(conflict);
    }
    return options;
}

bool always_writes_a_file(const protocol::Options& options) {
    return options.only_process.empty() &&
           (options.out_file != "none" || options.profile_file != "none");
}

std::vector<std::string> native_command(Request request, const std::string& announce_to) {
    request.options.push_back("--announce-to=" + announce_to);
    prepare_native_run(request.options, request.program[0]);
    return request.program;
}

std::vector<std::string> valgrind_command(const Request& request, const std::string& announce_to) {
    setenv("VALGRIND_LIB", tool_folder().c_str(), 1);
    std::vector<std::string> command{valgrind_path(), "--tool=heapscope", "--quiet",
                                     "--trace-children=yes", "--announce-to=" + announce_to};
    command.insert(command.end(), request.options.begin(), request.options.end());
    command.emplace_back("--");
    command.insert(command.end(), request.program.begin(), request.program.end());
    return command;
}

/// Gives the program's wait status.
int profile(const Request& request) {
    if (request.program.empty()) {
        throw std::runtime_error(std::string("no program was given. Usage: ") + usage);
    }
    const protocol::Options options = tool_options(request.options);
    const Announcements announcements;
    const int status = supervise(request.native ? native_command(request, announcements.path())
                                                : valgrind_command(request, announcements.path()));
    // Valgrind's status for a refusal is the one that means "over budget" to our callers.
    if (status == W_EXITCODE(exit_valgrind_refused, 0) && announcements.empty() &&
        always_writes_a_file(options)) {
        return W_EXITCODE(exit_unusable, 0);
    }
    const auto mpi = protocol::mpi_rank(std::getenv);
    if (!mpi && !options.only_process.empty() && announcements.empty()) {
        std::fputs(
            "heapscope: nothing was recorded. Does --only-process match a program that ran?\n",
            stderr);
    }
    if (!mpi || mpi->rank == 0) {
        std::fputs(closing_hint(announcements.files(), mpi.has_value()).c_str(), stderr);
    }
    return status;
}

}  // namespace

int run(int argc, char** argv) {
    const Request request = split_arguments(argc, argv);
    if (std::ranges::any_of(request.options,
                            [](auto& word) { return word == "--help" || word == "-h"; })) {
        print_help();
        return 0;
    }
    try {
        return end_like(profile(request));
    } catch (const std::runtime_error& error) {
        std::fprintf(stderr, "heapscope: %s\n", error.what());
        const auto* not_started = dynamic_cast<const CannotExecute*>(&error);
        return not_started != nullptr ? not_started->status : exit_unusable;
    }
}

}  // namespace heapscope::launch
