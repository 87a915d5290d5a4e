// pprof's profile.proto, with the sample types of Go's heap profiles.
#pragma once

#include "heapscope/report/export/stack_view.h"

namespace heapscope::report::exports {

/// Gzipped. Defined only with HAVE_PROTOZERO.
std::string to_pprof(const StackView& view);

}  // namespace heapscope::report::exports
