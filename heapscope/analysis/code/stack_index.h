// Numbered places and stacks, and the two frames of a stack that its memory is charged to:
//
//     std::vector::push_back     a runtime
//     PetscMallocAlign           the origin: the innermost frame outside runtimes and --alloc-fn
//     VecCreate
//     VecDuplicate               the call that the cause made, which reports give after "via"
//     mon (stepper.c:19)         the cause: the innermost frame of the user's own code
//     TSMonitor
#pragma once

#include <unordered_map>

#include "heapscope/analysis/code/place.h"
#include "heapscope/profile/profile.h"

namespace heapscope::analysis {

enum class PlaceId : std::uint32_t {};
enum class StackId : std::uint32_t {};

/// What makes two places the same.
enum class Identity : std::uint8_t {
    by_line,  ///< see `place_key`
    /// Each call instruction and compiler's copy stays apart, as in Massif's own files.
    by_address,
};

struct Stack {
    std::vector<PlaceId> places;  ///< innermost first; never empty
    std::uint32_t wrapped = 0;    ///< how many of them are an `--alloc-fn`, or called by one
    std::uint32_t origin = 0;
    /// The level of the innermost own code. If there is none, it is the innermost named function
    /// outside runtimes and wrappers, or else the origin.
    std::uint32_t cause = 0;
    /// The same in every index that has this stack.
    std::size_t fingerprint = 0;
    bool is_left_out = false;  ///< by `--ignore` or `--focus`

    PlaceId origin_place() const { return places[origin]; }
    PlaceId cause_place() const { return places[cause]; }
};

/// A stack with its text, for results that outlive the index.
struct CallStack {
    std::vector<Place> places;
    std::size_t origin = 0;
    std::size_t cause = 0;

    const Place& site() const { return places[origin]; }
    const Place& cause_place() const { return places[cause]; }
};

class StackIndex {
public:
    explicit StackIndex(Identity identity = Identity::by_line) : identity_(identity) {}

    /// These two return the existing id if the place or stack was added before.
    PlaceId add(const Place& place);
    StackId add(const std::vector<PlaceId>& places);

    Identity identity() const { return identity_; }
    const std::vector<Place>& places() const { return places_; }
    const std::vector<Stack>& stacks() const { return stacks_; }
    const Place& place(PlaceId id) const { return places_[profile::index_of(id)]; }
    const Stack& stack(StackId id) const { return stacks_[profile::index_of(id)]; }
    CallStack call_stack(StackId id) const;

protected:
    /// For settling the places' roles, before the first stack is added.
    std::vector<Place>& changeable_places() { return places_; }

private:
    Identity identity_;
    std::vector<Place> places_;
    std::vector<std::size_t> place_hashes_;
    std::vector<Stack> stacks_;
    std::unordered_map<std::string, PlaceId> place_ids_;
    std::unordered_multimap<std::size_t, StackId> stack_ids_;  ///< by fingerprint
};

/// Adds stacks of one index to another, and looks up each of their places only once.
class StackCopier {
public:
    /// `places` stand in for those of `from`, one for one.
    StackCopier(const StackIndex& from, const std::vector<Place>& places, StackIndex& to)
        : from_(from), places_(places), to_(to), known_(places.size()) {}
    StackCopier(const StackIndex& from, StackIndex& to) : StackCopier(from, from.places(), to) {}

    StackId copy(StackId id);

private:
    const StackIndex& from_;
    const std::vector<Place>& places_;
    StackIndex& to_;
    std::vector<std::optional<PlaceId>> known_;
    std::vector<PlaceId> scratch_;
};

}  // namespace heapscope::analysis
