#pragma once

#include <string_view>

#include "heapscope/base/hash_index.h"
#include "heapscope/base/stable_vector.h"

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
        texts_.push_back({&chars_[chars_.append(text)], text.size()});
        index_.insert(hash, texts_.count());
        return StringId{texts_.count()};
    }

    std::string_view operator[](StringId id) const {
        return id == StringId::empty ? std::string_view() : texts_[index_of(id) - 1];
    }

private:
    StableVector<char> chars_;
    StableVector<std::string_view> texts_;
    HashIndex index_;
};

}  // namespace heapscope::recorder
