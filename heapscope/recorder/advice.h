#pragma once

#include "heapscope/recorder/recorder.h"

namespace heapscope::recorder {

/// Whether this is a process that the user meant to profile. That one of its helpers recorded
/// nothing is no news.
bool should_explain(const Recorder& recorder);

/// At the end of a process, says why its profile is empty and what to do, if it is.
/// `intercepted` is whether any allocation reached the profiler, recorded or not.
void explain_empty_profile(Recorder& recorder, bool intercepted);
/// The same for native mode, which has other remedies.
void explain_empty_native_profile(Recorder& recorder, bool program_has_own_malloc);

/// At the end of a process, warns of each `--alloc-fn` and `--ignore-fn` that matched nothing. Call
/// it only in a process without children: a wrapper's or a master's patterns are meant for those.
void warn_of_unmatched_functions(Recorder& recorder);

/// After advice on an empty profile, in a process with children: a wrapper script records nothing,
/// while the program that it starts does.
void explain_children(Recorder& recorder);

/// The outcome of `--verify-stacks=yes`.
void report_verification(std::uint64_t verified, std::uint64_t cached, std::uint64_t wrong);

}  // namespace heapscope::recorder
