#pragma once

#include <map>

namespace heapscope::report::exports {

/// Numbers keys from 1, in the order in which they first appear.
template <typename Key>
class Numbering {
public:
    struct Number {
        std::size_t value;
        bool is_new;
    };

    Number operator()(const Key& key) {
        const auto [entry, is_new] = numbers_.try_emplace(key, numbers_.size() + 1);
        return {entry->second, is_new};
    }

private:
    std::map<Key, std::size_t> numbers_;
};

}  // namespace heapscope::report::exports
