#include "heapscope/recorder/stacks/function_patterns.h"

#include "heapscope/base/glob.h"

namespace heapscope::recorder {

bool FunctionPatterns::match(const FunctionNames& function) {
    has_matched_.grow_to(patterns_.size());
    bool any = false;
    for (std::size_t i = 0; i < patterns_.size(); ++i) {
        const std::string_view pattern = patterns_[i];
        if (function_matches(pattern, function.name) ||
            function_matches(pattern, function.rust_name) ||
            (function.address && address_matches(pattern, *function.address, function.object))) {
            any = has_matched_[i] = true;
        }
    }
    return any;
}

protocol::Names FunctionPatterns::unmatched() const {
    protocol::Names found;
    for (std::size_t i = 0; i < has_matched_.size(); ++i) {
        if (!has_matched_[i]) {
            found.push_back(patterns_[i]);
        }
    }
    return found;
}

}  // namespace heapscope::recorder
