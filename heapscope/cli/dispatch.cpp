// The only file that includes CLI11, which is slow to compile.
#include "config.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <span>

#include "heapscope/base/text.h"
#include "heapscope/cli/command.h"
#include "heapscope/cli/missing_commands.h"
#include "heapscope/cli/output.h"

namespace heapscope::cli {
namespace {

using Arity = Options::Option::Arity;

constexpr std::size_t help_width = 80;
constexpr const char* empty_value = "the value is empty; is a variable not set?";

std::string help_entry(const std::string& term, std::string_view help, std::size_t indent) {
    std::string label = "  " + term;
    std::string own_line;
    if (label.size() + 2 > indent) {
        own_line = std::exchange(label, "") + "\n";
    }
    label.resize(indent, ' ');
    return own_line + report::wrap(label, help, help_width);
}

std::string overview() {
    std::map<std::string, std::string> summaries;
    // The man pages and the completion need each name on one line with its summary.
    std::size_t indent = 0;
    for (const Registration* entry = Registration::first; entry != nullptr; entry = entry->next) {
        summaries[entry->info.name] = entry->info.summary;
        indent = std::max(indent, std::string_view(entry->info.name).size() + 4);
    }
    std::string text =
        "heapscope: a heap profiler that names the line that grows\n\n"
        "Usage: heapscope COMMAND [OPTIONS]\n\nCommands:\n" +
        help_entry("run", "Run a program and record its heap", indent);
    for (const auto& [name, summary] : summaries) {
        text += help_entry(name, summary, indent);
    }
    return text +
           "\nExample:\n  heapscope run ./sim && heapscope report\n\n"
           "`heapscope COMMAND --help` lists a command's options.\n"
           "Exit status: 0 fine, 1 a budget was exceeded, 2 unusable input or arguments.\n";
}

std::string command_help(const CommandInfo& info, const Options& options) {
    std::string usage = std::string("Usage: heapscope ") + info.name + " [OPTIONS]";
    std::string entries;
    for (const Options::Option& option : options.all()) {
        std::string term = option.names;
        if (!term.starts_with('-')) {
            term = option.value_name + (option.arity == Arity::many ? "..." : "");
            usage += " " + term;
        } else if (option.arity != Arity::flag) {
            term += " " + option.value_name;
        }
        entries += help_entry(term, option.help, 24);
    }
    std::string text = report::wrap("", info.summary, help_width) + "\n" + usage + "\n\n" +
                       entries + "\nExamples:\n";
    for (std::string_view lines = info.examples; !lines.empty();) {
        text.append("  ").append(take_until(lines, '\n')) += '\n';
    }
    return text;
}

void add_option(CLI::App& app, const Options::Option& option) {
    const auto take_all = [&option](const CLI::results_t& values) {
        try {
            for (const std::string& value : values) {
                if (value.empty() && !option.may_be_empty) {
                    throw Error(empty_value);
                }
                option.take(value);
            }
        } catch (const Error& error) {
            throw Error(option.names.substr(option.names.rfind(',') + 1) + ": " + error.what());
        }
        return true;
    };
    if (option.arity == Arity::flag) {
        app.add_flag_callback(option.names, [&option] { option.take(""); });
    } else if (option.arity == Arity::one) {
        app.add_option(option.names, take_all)
            ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    } else if (option.names.starts_with('-')) {
        app.add_option(option.names, take_all)
            ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    } else {
        app.add_option(option.names, take_all)->expected(0, -1)->allow_extra_args();
    }
}

/// CLI11 would take the word after `--junit=` for its value, and an option after `--junit` too.
void refuse_missing_values(const CLI::App& app, std::span<char*> words) {
    const auto option_in = [&](std::string_view word) {
        return word.size() > 1 && word.starts_with('-')
                   ? app.get_option_no_throw(std::string(take_until(word, '=')))
                   : nullptr;
    };
    std::string_view awaits_value;
    for (const std::string_view word : words) {
        if (word == "--") {
            return;
        }
        const CLI::Option* option = option_in(word);
        if (option != nullptr && !awaits_value.empty()) {
            throw Error(fmt::format("{}: the value is missing before {}; is a variable not set?",
                                    awaits_value, word));
        }
        const std::size_t equals = word.find('=');
        if (word.starts_with('-') && equals == word.size() - 1) {
            throw Error(fmt::format("{}: {}", word.substr(0, equals), empty_value));
        }
        const bool is_bare = option != nullptr && equals == std::string_view::npos;
        awaits_value = is_bare && option->get_expected_min() > 0 ? word : "";
    }
}

int run_command(const Registration& entry, int argc, char** argv) {
    const std::unique_ptr<Command> command = entry.make_command();
    Options options;
    command->declare(options);
    CLI::App app;
    for (const Options::Option& option : options.all()) {
        add_option(app, option);
    }
    refuse_missing_values(app, {argv, static_cast<std::size_t>(argc)});
    try {
        app.parse(argc, argv);
    } catch (const CLI::CallForHelp&) {
        print(command_help(entry.info, options));
        return exit_fine;
    } catch (const CLI::ParseError& error) {
        throw Error(std::string(error.what()) + "; see `heapscope " + entry.info.name + " --help`");
    }
    const int status = command->run();
    flush_output();
    for (const auto& remark : options.remarks()) {
        remark();
    }
    return status;
}

int choose_command(int argc, char** argv) {
    if (argc < 2) {
        std::fputs(overview().c_str(), stderr);
        return exit_unusable;
    }
    const std::string word = argv[1];
    if (word == "--help" || word == "-h" || word == "help") {
        print(overview());
        return exit_fine;
    }
    if (word == "--version") {
        print(PACKAGE_STRING "\n");
        return exit_fine;
    }
    for (const Registration* entry = Registration::first; entry != nullptr; entry = entry->next) {
        if (word == entry->info.name) {
            return run_command(*entry, argc - 1, argv + 1);
        }
    }
    if (const std::string_view cause = why_missing(word); !cause.empty()) {
        throw Error(
            fmt::format("this heapscope was built without {}; configure said: {}", word, cause));
    }
    throw Error("there is no command '" + word + "'; `heapscope --help` lists them");
}

}  // namespace

int dispatch(int argc, char** argv) {
    try {
        const int status = choose_command(argc, argv);
        flush_output();
        return status;
    } catch (const std::bad_alloc&) {
        warn("out of memory");
    } catch (const std::exception& error) {
        warn(error.what());
    }
    return exit_unusable;
}

}  // namespace heapscope::cli
