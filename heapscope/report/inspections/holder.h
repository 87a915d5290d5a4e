// One root or holder, in words and in JSON.
#pragma once

#include "heapscope/analysis/inspections/holder.h"
#include "heapscope/report/json.h"
#include "heapscope/report/text.h"

namespace heapscope::report {

/// "the local `monitor` in main (creep.cpp:84)". Printable.
std::string describe_root(const analysis::Root& root, const Style& style);

/// The root, then ", through a list of 29 blocks", and why the evidence is weak if it is. A longer
/// path than `most_steps` loses steps from its middle. Printable.
std::string describe_holder(const analysis::Holder& holder, const Style& style,
                            std::size_t most_steps);

/// Like `wrap`, but lines break between clauses where they can, so that a search of the output
/// finds each whole. The later lines are indented a little further than the label reaches.
std::string wrap_clauses(std::string_view label, std::string_view text, std::size_t width);

/// Writes `kind`, `root` and the root's details into the open object.
void write_root_fields(JsonWriter& json, const analysis::Root& root);

void write_holder(JsonWriter& json, const analysis::Holder& holder);

}  // namespace heapscope::report
