// Places, stacks and processes in words and in JSON.
#pragma once

#include "heapscope/analysis/code/stack_index.h"
#include "heapscope/report/json.h"
#include "heapscope/report/text.h"

namespace heapscope::report {

/// `mesh.cpp:42` or `in libz.so`; empty if neither is known. Printable.
std::string describe_whereabouts(const analysis::Place& place, const Style& style);

/// `Mesh::refine (mesh.cpp:42)` or `inflate (in libz.so)`, printable and within `width`.
std::string describe_place(const analysis::Place& place, const Style& style, std::size_t width);

/// `mon (stepper.c:19) via VecDuplicate`, printable and within `width`.
std::string describe_cause(const analysis::CallStack& stack, const Style& style, std::size_t width);

/// A line for each caller of the level `head` that the style has room for. The cause is always one.
std::string describe_callers(const analysis::CallStack& stack, std::size_t head, const Style& style,
                             std::size_t indent);

/// The place at the level `head` after `label`, then a line for the call that it made, if any, and
/// its callers, all indented as far as the label reaches.
std::string describe_stack(std::string_view label, const analysis::CallStack& stack,
                           std::size_t head, const Style& style);

/// A process's title if it has set one, or else its command without the program's folder. Not yet
/// printable.
std::string describe_command(const profile::Process& process);

/// `rank 2 (sim, pid 4711)` or `nginx (pid 4711)`; for a Massif file, `sim (massif.out.1)`.
/// Not yet printable.
std::string describe_process(const profile::Process& process, std::string_view path);

/// Writes the fields `function`, `file` and `line` into the open object.
void write_place_fields(JsonWriter& json, const analysis::Place& place);

/// Writes those of the stack's cause, with `object`, `address` and `via`.
void write_cause_fields(JsonWriter& json, const analysis::CallStack& stack);

/// Writes an array of objects, one for every frame, innermost first.
void write_stack(JsonWriter& json, const analysis::CallStack& stack);

}  // namespace heapscope::report
