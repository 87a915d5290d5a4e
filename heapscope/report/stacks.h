// Places, stacks and processes in words and in JSON.
#pragma once

#include "heapscope/analysis/attribution.h"
#include "heapscope/report/json.h"
#include "heapscope/report/text.h"

namespace heapscope::report {

/// `Mesh::refine (mesh.cpp:42)` or `inflate (in libz.so)`, printable and within `width`.
std::string describe_place(const analysis::Place& place, const Style& style, std::size_t width);

/// The site's place after `label`, then a line for the library call that it made, if any, and up
/// to `most_callers` lines of callers, all indented as far as the label reaches.
std::string describe_stack(std::string_view label, const analysis::CallStack& stack,
                           const Style& style, std::size_t most_callers = 4);

/// `rank 2 (sim, pid 4711)` or `nginx (pid 4711)`; for a Massif file, `sim (massif.out.1)`.
/// Not yet printable.
std::string describe_process(const profile::Process& process, std::string_view path);

/// Writes the fields `function`, `file` and `line` into the open object.
void write_place_fields(JsonWriter& json, const analysis::Place& place);

/// Writes an array of objects, one for every frame, innermost first.
void write_stack(JsonWriter& json, const analysis::CallStack& stack);

}  // namespace heapscope::report
