#include "heapscope/tool/monitor.h"

#include <cerrno>

#include "heapscope/base/text.h"
#include "heapscope/recorder/control.h"
#include "heapscope/recorder/messages.h"
#include "heapscope/tool/session.h"
#include "heapscope/tool/xtree.h"

namespace heapscope::tool {
namespace {

enum class MassifCommand { help, snapshot, detailed_snapshot, all_snapshots, xtmemory };
constexpr const char* massif_command_names =
    "help snapshot detailed_snapshot all_snapshots xtmemory";

constexpr const char* help_text = R"(
heapscope monitor commands:
  start, stop
      switch recording on or off
  request_snapshot [<name>]
      add a snapshot with full stacks to the profile
  inspect
      walk all live blocks, for `heapscope resident`
  stats
      show the recorded, resident and mapped sizes
  release
      return free heap memory to the system
  snapshot [<file>], detailed_snapshot [<file>]
      write the present state in Massif's format [massif.vgdb.out]
  all_snapshots [<file>]
      write the snapshots so far in Massif's format [massif.vgdb.out]
  xtmemory [<file>]
      write the live blocks as an execution tree [xtmemory.kcg.%p.%n]

)";

void skip_blanks(std::string_view& text) {
    text = without_first(text, text.find_first_not_of(' '));
}

void write_snapshots(MassifCommand command, std::string_view path) {
    recorder::OutputFile file;
    int error = file.open(path, recorder::OutputFile::Existing::keep_profile);
    if (error == 0 && command == MassifCommand::all_snapshots) {
        error = the_recorder->write_all_snapshots(file);
    } else if (error == 0) {
        error = the_recorder->write_present_snapshot(file, command == MassifCommand::snapshot
                                                               ? massif::Tree::empty
                                                               : massif::Tree::detailed);
    }
    file.close();
    if (error != 0) {
        const TextBuffer cause =
            error == EEXIST ? TextBuffer::of("it holds a profile, or a profiler is writing to it")
                            : recorder::error_text(error);
        VG_(gdb_printf)
        ("%s", TextBuffer::of("error: cannot write ", path, ": ", cause, '\n').c_str());
    }
}

void run_massif_command(MassifCommand command, std::string_view arguments) {
    const std::string_view path = take_until(arguments, ' ');
    if (command == MassifCommand::help) {
        VG_(gdb_printf)("%s", help_text);
    } else if (command == MassifCommand::xtmemory) {
        write_xtree(path.empty() ? nullptr : TextBuffer::of(path).c_str(), false);
    } else {
        write_snapshots(command, path.empty() ? "massif.vgdb.out" : path);
    }
}

}  // namespace

bool run_monitor_command(std::string_view line) {
    constexpr Int ambiguous = -2;
    skip_blanks(line);
    TextBuffer word = TextBuffer::of(take_until(line, ' '));
    skip_blanks(line);
    // Massif's commands come first, so that `s` still means `snapshot`.
    if (const Int id = VG_(keyword_id)(massif_command_names, word.c_str(), kwd_report_none);
        id >= 0) {
        run_massif_command(static_cast<MassifCommand>(id), line);
        return true;
    }
    const Int id = VG_(keyword_id)(protocol::control_command_names.data(), word.c_str(),
                                   kwd_report_duplicated_matches);
    if (id >= 0) {
        const auto command = static_cast<protocol::ControlCommand>(id);
        VG_(gdb_printf)("%s", recorder::run_control_command(*the_recorder, command, line).c_str());
    }
    return id >= 0 || id == ambiguous;
}

}  // namespace heapscope::tool
