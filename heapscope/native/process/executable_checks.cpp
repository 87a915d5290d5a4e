#include "heapscope/native/process/executable_checks.h"

#include "heapscope/native/session.h"

namespace heapscope::native {
namespace {

bool has_lost_requests = false;

}  // namespace

void check_executable(const SymbolReader& reader, recorder::Recorder& recorder) {
    const ExecutableFacts facts = reader.examine_executable();
    has_lost_requests = facts.has_lost_requests;
    if (has_lost_requests) {
        recorder.warn("requests-lost",
                      "the program's macros do nothing in native mode, because it was compiled "
                      "with the heapscope.h of release 1.0 and linked by mold, which drops their "
                      "weak symbol. Compile it again with the current header.");
    }
    if (!recorder.options().heap) {
        return;
    }
    if (program_has_own_malloc()) {
        recorder.warn("own-malloc",
                      "the program defines malloc itself, and what it does not pass on to a shared "
                      "library is not counted. Link its allocator dynamically, or leave out "
                      "--native.");
    } else if (!facts.linked_allocator.empty()) {
        recorder.warn("uncounted-allocator",
                      TextBuffer::of(facts.linked_allocator,
                                     " is linked into the executable, so what the program takes "
                                     "from it is not counted. Link it as a shared library.")
                          .view());
    }
}

bool explain_lost_requests(recorder::Recorder& recorder) {
    if (!has_lost_requests || recorder.has_recorded()) {
        return false;
    }
    recorder.warn("never-started",
                  "nothing was recorded: --record-from-start=no was given, and mold has disabled "
                  "the program's macros. Compile it again with the current heapscope.h.");
    return true;
}

}  // namespace heapscope::native
