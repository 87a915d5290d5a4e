#pragma once

#include "heapscope/inspect/holders/objects.h"
#include "heapscope/inspect/regions.h"
#include "heapscope/recorder/stacks/strings.h"

namespace heapscope::inspect {

/// Names a block's class by its first word, if that points to a virtual table.
class ClassNames {
public:
    ClassNames(std::span<const Region> regions, Objects& objects, recorder::Strings& strings)
        : objects_(objects), strings_(strings) {
        for (const Region& region : regions) {
            if (region.kind == Region::Kind::file && !region.is_shared) {
                files_.push_back(region.range);
            }
        }
    }

    recorder::StringId of(std::uintptr_t word) {
        if (word % sizeof word != 0 || !is_in_file(word)) {
            return recorder::StringId::empty;
        }
        if (const recorder::StringId* known = names_.find(word)) {
            return *known;
        }
        const recorder::StringId name = strings_.intern(objects_.class_of(word).view());
        // Misses are cached only up to a limit, because every block may point to a different place
        // in a mapped data file.
        constexpr std::size_t most_words = 1 << 16;
        if (name != recorder::StringId::empty || names_.size() < most_words) {
            names_[word] = name;
        }
        return name;
    }

private:
    bool is_in_file(std::uintptr_t word) const {
        if (files_.empty() || word < files_[0].begin || word >= files_.back().end) {
            return false;
        }
        return std::ranges::upper_bound(files_, word, {}, &AddressRange::end)->contains(word);
    }

    Objects& objects_;
    recorder::Strings& strings_;
    Vector<AddressRange> files_;
    WordMap<recorder::StringId> names_;
};

}  // namespace heapscope::inspect
