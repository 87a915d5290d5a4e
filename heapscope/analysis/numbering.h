#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace heapscope::analysis {

/// Numbers keys from 0, in the order of their first use.
template <typename Key>
class Numbering {
public:
    /// Returns the key's number, and whether the key is new.
    std::pair<std::uint32_t, bool> add(const Key& key) {
        const auto [entry, is_new] = numbers_.try_emplace(key, keys_.size());
        if (is_new) {
            keys_.push_back(key);
        }
        return {entry->second, is_new};
    }
    std::uint32_t operator()(const Key& key) { return add(key).first; }

    const std::vector<Key>& keys() const { return keys_; }

private:
    std::map<Key, std::uint32_t> numbers_;
    std::vector<Key> keys_;
};

}  // namespace heapscope::analysis
