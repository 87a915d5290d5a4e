#include "heapscope/recorder/advice.h"

#include "heapscope/recorder/messages.h"

namespace heapscope::recorder {
namespace {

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

}  // namespace

bool should_explain(const Recorder& recorder) {
    const Identity& identity = recorder.identity();
    return recorder.is_active() &&
           (identity.pid == identity.first_pid ||
            (identity.origin == Origin::exec && !recorder.options().only_process.empty()));
}

void explain_empty_profile(Recorder& recorder, bool intercepted) {
    const protocol::Options& options = recorder.options();
    explain_if_never_started(recorder, "pass --start-at=FUNCTION.");
    if (!intercepted && options.heap && !options.pages_as_heap) {
        recorder.warn("no-allocations",
                      "no allocation was intercepted. If the program is statically linked, link it "
                      "dynamically. If it has an allocator of its own, pass --pages-as-heap=yes, "
                      "or mark its blocks with VALGRIND_MALLOCLIKE_BLOCK.");
    }
}

void explain_empty_native_profile(Recorder& recorder, bool program_has_own_malloc) {
    explain_if_never_started(recorder, "use `heapscope ctl PID start`.");
    if (program_has_own_malloc && recorder.options().heap) {
        recorder.warn("own-malloc",
                      "the program defines malloc itself, and what it does not pass on to a shared "
                      "library was not counted. Link its allocator dynamically, or leave out "
                      "--native.");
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

void explain_children(Recorder& recorder) {
    recorder.warn("has-children",
                  TextBuffer::of("that is true of process ", recorder.identity().pid,
                                 " alone; its children may have recorded more.")
                      .view());
}

void report_verification(std::uint64_t verified, std::uint64_t cached, std::uint64_t wrong) {
    print_message(TextBuffer::of("verified ", verified, " stacks, ", cached,
                                 " from the cache: ", wrong, " differed")
                      .view());
}

}  // namespace heapscope::recorder
