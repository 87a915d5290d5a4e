#include "heapscope/recorder/advice.h"

#include "heapscope/base/text.h"
#include "heapscope/recorder/messages.h"

namespace heapscope::recorder {

bool should_explain(const Recorder& recorder) {
    const Identity& identity = recorder.identity();
    return recorder.is_active() &&
           (identity.pid == identity.first_pid ||
            (identity.origin == Origin::exec && !recorder.options().only_process.empty()));
}

void explain_if_never_started(Recorder& recorder, std::string_view other_way) {
    if (!recorder.has_recorded() && recorder.options().start_at.empty()) {
        recorder.warn("never-started",
                      TextBuffer::of("nothing was recorded: --record-from-start=no was given, but "
                                     "the program never reached VALGRIND_START_MEM_RECORDING. Add "
                                     "it, or ",
                                     other_way)
                          .view());
    }
}

void warn_of_unmatched_functions(Recorder& recorder) {
    const auto warn = [&](std::string_view option, const protocol::Names& patterns) {
        for (const std::string_view pattern : patterns) {
            recorder.warn("unmatched-function",
                          TextBuffer::of(option, '=', pattern,
                                         " never matched: no recorded stack holds it. Check the "
                                         "name with `heapscope top`, or try a glob.")
                              .view());
        }
    };
    warn("--alloc-fn", recorder.frames().unmatched_alloc_functions());
    warn("--ignore-fn", recorder.frames().unmatched_ignored_functions());
}

bool is_wanted_child(const protocol::Options& options, std::string_view path) {
    const std::string_view name = base_name(path);
    const bool is_system_tool = name.starts_with("ld-linux") || name.starts_with("ldconfig");
    return is_selected(options, path) && (!is_system_tool || !options.only_process.empty());
}

const char* obstacle_to_writing(const Recorder& recorder) {
    const char* folder = recorder.outputs().folder();
    return *folder == '\0' || host::can_create_in(folder)
               ? nullptr
               : "may not create files in the run's folder, and has to use $TMPDIR or /tmp";
}

void warn_of_unprofiled_child(Recorder& recorder, std::string_view path, std::string_view fact) {
    recorder.warn(
        "uncounted-child",
        TextBuffer::of("the run lacks a program that it started: ", OneLine{path}, ' ', fact,
                       ". If it is only a helper, name the programs that matter with "
                       "--only-process.")
            .view());
}

void explain_children(Recorder& recorder) {
    recorder.warn("has-children",
                  TextBuffer::of("that is true of process ", recorder.identity().pid,
                                 " alone; its children may have recorded more.")
                      .view());
}

}  // namespace heapscope::recorder
