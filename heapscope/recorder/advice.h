#pragma once

#include "heapscope/recorder/recorder.h"

namespace heapscope::recorder {

/// Whether this is a process that the user meant to profile. Only those get advice, since it is
/// normal for a helper process to record nothing.
bool should_explain(const Recorder& recorder);

/// At the end of a process, says so if recording never started. `other_way` is this mode's way to
/// start it without a macro.
void explain_if_never_started(Recorder& recorder, std::string_view other_way);

/// At the end of a process, warns of each `--alloc-fn` and `--ignore-fn` that matched nothing. Call
/// it only in a process without children: a wrapper's or a master's patterns are meant for those.
void warn_of_unmatched_functions(Recorder& recorder);

/// Call this after advice on an empty profile, in a process that has children. A wrapper script
/// records nothing, while the program that it starts does.
void explain_children(Recorder& recorder);

/// Whether the run would be incomplete without a profile of this child. The C library's own static
/// tools, which `ldd` and Python's ctypes run, do not count. It allocates nothing.
bool is_wanted_child(const protocol::Options& options, std::string_view path);

/// Returns the reason why a program that this process starts now could not put its profile beside
/// the others, or null. It allocates nothing.
const char* obstacle_to_writing(const Recorder& recorder);

/// Call for a wanted child that will leave no profile here. `fact` follows its name in a sentence.
void warn_of_unprofiled_child(Recorder& recorder, std::string_view path, std::string_view fact);

}  // namespace heapscope::recorder
