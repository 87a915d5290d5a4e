#include "heapscope/tool/command_line.h"

#include "heapscope/base/text.h"
#include "heapscope/recorder/messages.h"
#include "heapscope/tool/core.h"
#include "heapscope/tool/session.h"

namespace heapscope::tool {
namespace {

using protocol::OptionGroup;

protocol::Names names_in(XArray* arguments) {
    protocol::Names names;
    for (Word i = 0; i < VG_(sizeXA)(arguments); ++i) {
        names.push_back(*static_cast<const HChar* const*>(VG_(indexXA)(arguments, i)));
    }
    return names;
}

/// On the program's initial stack, `argc`, `argv` and a null pointer precede the environment.
Addr first_client_argument() {
    const Addr* arguments = reinterpret_cast<const Addr*>(VG_(client_envp)) - 1;
    for (Addr count = 0; arguments[-1] != count; ++count) {
        --arguments;
    }
    return arguments[0];
}

Bool process_option(const HChar* argument) {
    // None of the options can be changed while the program runs.
    if (VG_(Clo_Mode)() != cloP) {
        return False;
    }
    TextBuffer cause;
    const protocol::ParseResult result = protocol::parse_option(*the_options, argument, cause);
    if (result == protocol::ParseResult::refused) {
        refuse(cause.view());
    }
    if (result == protocol::ParseResult::accepted) {
        VG_(set_Clo_Recognised)();
        return True;
    }
    if (VG_(replacement_malloc_process_cmd_line_option)(argument) == 0) {
        return False;
    }
    the_options->given.push_back(argument);
    return True;
}

void print_options(std::initializer_list<OptionGroup> groups) {
    TextBuffer text;
    for (const OptionGroup group : groups) {
        protocol::describe_options(group, text);
    }
    VG_(printf)("%s", text.c_str());
}

void print_usage() {
    print_options({OptionGroup::recording, OptionGroup::output, OptionGroup::massif});
}

void print_debug_usage() {
    print_options({OptionGroup::debugging});
}

}  // namespace

void declare_options() {
    the_options.create();
    VG_(needs_command_line_options)(process_option, print_usage, print_debug_usage);
    // Change some of the core's defaults. It shows inlined frames only for tools that it knows, and
    // with its usual lock a spinning thread can starve the others.
    VG_(clo_read_inline_info) = True;
    constexpr Int try_fair_scheduling = 2;
    VG_(clo_fair_sched) = try_fair_scheduling;
    VG_(clo_vex_control).iropt_register_updates_default = VexRegUpdSpAtMemAccess;
    VG_(clo_px_file_backed) = VexRegUpdSpAtMemAccess;
}

void settle_options() {
    protocol::Options& options = *the_options;
    if (const char* conflict = protocol::finish_options(options)) {
        refuse(conflict);
    }
    if (!options.heap && VG_(clo_xtree_memory) != Vg_XTMemory_None) {
        refuse("--xtree-memory cannot be used with --heap=no: there would be no blocks to report");
    }
    options.alignment = VG_(clo_alignment);
    options.show_below_main = VG_(clo_show_below_main) != 0;
    for (std::string_view argument : names_in(VG_(args_for_valgrind))) {
        if (consume(argument, "--fullpath-after=")) {
            options.full_path_after.push_back(argument);
        }
    }
}

recorder::Program describe_program() {
    const HChar* folder = VG_(get_startup_wd)();
    recorder::Program program{{}, folder != nullptr ? folder : "", "valgrind"};
    program.arguments.push_back(VG_(args_the_exename));
    program.arguments.append(names_in(VG_(args_for_client)));
    program.first_argument = first_client_argument();
    return program;
}

void detach_core_environment() {
    constexpr const char* purpose = "heapscope.environment";
    SizeT count = 0;
    while (VG_(client_envp)[count] != nullptr) {
        ++count;
    }
    auto** copy = static_cast<HChar**>(VG_(calloc)(purpose, count + 1, sizeof(HChar*)));
    std::transform(VG_(client_envp), VG_(client_envp) + count, copy,
                   [](const HChar* variable) { return VG_(strdup)(purpose, variable); });
    VG_(client_envp) = copy;
}

void refuse(std::string_view cause) {
    recorder::print_message(cause);
    VG_(exit)(1);
}

}  // namespace heapscope::tool
