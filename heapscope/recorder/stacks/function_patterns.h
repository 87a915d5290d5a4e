#pragma once

#include <optional>

#include "heapscope/protocol/options.h"

namespace heapscope::recorder {

/// The names by which a pattern can match a function. An inlined function has only `name`.
struct FunctionNames {
    std::string_view name;
    /// See `host::SymbolSink::rust_name`.
    std::string_view rust_name;
    std::string_view object;
    std::optional<std::uint64_t> address;
};

/// The values of an option such as `--alloc-fn`, and which of them have ever matched.
class FunctionPatterns {
public:
    explicit FunctionPatterns(const protocol::Names& patterns) : patterns_(patterns) {}

    bool match(const FunctionNames& function);
    /// Empty until a function has been tried.
    protocol::Names unmatched() const;

private:
    const protocol::Names& patterns_;
    Vector<bool> has_matched_;
};

}  // namespace heapscope::recorder
