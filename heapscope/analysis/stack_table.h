#pragma once

#include <unordered_map>

#include "heapscope/analysis/attribution.h"

namespace heapscope::analysis {

enum class PlaceId : std::uint32_t {};

/// The counters of each call stack at one moment, or at two. Stacks are known by their names and
/// lines, so that those of several threads and processes add up.
class StackTable {
public:
    struct Entry {
        std::vector<PlaceId> places;  ///< every frame, innermost first; never empty
        std::size_t origin = 0;       ///< the position of the place that is charged
        profile::Counters counters;
        profile::Counters before;  ///< in a comparison
    };

    /// A place as another build has it. If it is `gone` from there, it equals no place of that.
    struct Counterpart {
        Place place;
        bool gone = false;
    };

    enum class Blocks : std::uint8_t { own, inherited };

    StackTable() = default;
    StackTable(const profile::Profile& profile, std::size_t state,
               const std::vector<std::string>& alloc_fns, Blocks blocks = Blocks::own);

    void add(const StackTable& other);
    /// Adds the counters of `other` as `before`. `counterparts`, if given, replace its places.
    void add_before(const StackTable& other, const std::vector<Counterpart>& counterparts = {});

    const std::vector<Entry>& entries() const { return entries_; }
    const std::vector<Place>& places() const { return places_; }
    const Place& place(PlaceId id) const { return places_[profile::index_of(id)]; }
    bool is_gone(PlaceId id) const { return gone_[profile::index_of(id)]; }
    CallStack stack_of(const Entry& entry) const;

private:
    PlaceId intern(const Place& place, bool gone = false);
    Entry& entry_of(const std::vector<PlaceId>& places, std::size_t origin);
    void merge(const StackTable& other, const std::vector<Counterpart>& counterparts,
               profile::Counters Entry::*target);

    std::vector<Place> places_;
    std::vector<bool> gone_;
    std::vector<Entry> entries_;
    std::unordered_map<std::string, PlaceId> place_ids_;
    std::unordered_map<std::string, std::size_t> entry_positions_;
};

/// A list of ids as a key for a map.
template <typename Id>
std::string key_of(const std::vector<Id>& ids) {
    return {reinterpret_cast<const char*>(ids.data()), ids.size() * sizeof(Id)};
}

}  // namespace heapscope::analysis
