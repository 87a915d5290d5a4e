#pragma once

#include <string_view>

#include "heapscope/base/hash_index.h"

namespace heapscope::recorder {

enum class StringId : std::uint32_t { empty = 0 };

/// Keeps each distinct text once.
class Strings {
public:
    StringId intern(std::string_view text) {
        if (text.empty()) {
            return StringId::empty;
        }
        const std::uint64_t hash = hash_of_text(text);
        if (const auto known = index_.find(
                hash, [&](std::uint32_t id) { return (*this)[StringId{id}] == text; })) {
            return StringId{*known};
        }
        extents_.push_back({chars_.size(), text.size()});
        chars_.append(text);
        index_.insert(hash, extents_.count());
        return StringId{extents_.count()};
    }

    /// Valid until the next `intern`.
    std::string_view operator[](StringId id) const {
        if (id == StringId::empty) {
            return {};
        }
        const Extent extent = extents_[index_of(id) - 1];
        return {chars_.data() + extent.first, extent.length};
    }

private:
    struct Extent {
        std::size_t first;
        std::size_t length;
    };

    Vector<char> chars_;
    Vector<Extent> extents_;
    HashIndex index_;
};

}  // namespace heapscope::recorder
