#pragma once

#include "heapscope/inspect/holders/path_graph.h"
#include "heapscope/recorder/output/holders.h"

namespace heapscope::inspect {

/// How strongly a root's pointer suggests that the root keeps the block alive.
enum class Claim : std::uint8_t {
    /// A variable or a mapping.
    owner,
    /// A parameter, or a word on a stack or in a register that may be a stale copy.
    borrower,
    /// The pseudo-roots of lost blocks, which keep nothing alive.
    none,
};

struct Root {
    recorder::RootName name;
    Claim claim = Claim::owner;
    /// The empty group at which the root's paths begin.
    GroupNumber group = 0;
    /// How many of its bytes another root also leads to.
    std::int64_t shared_bytes = 0;
};

/// The roots that hold something, each once.
class Roots {
public:
    explicit Roots(PathGraph& graph) : graph_(graph) {}

    GroupNumber group_of(const recorder::RootName& name, Claim claim) {
        const std::uint64_t hash =
            mix_hash(mix_hash(name.thread, index_of(name.name) + index_of(name.mapper)),
                     std::uint64_t{index_of(name.place.function)} << 32 | name.place.line);
        if (const auto known =
                index_.find(hash, [&](RootNumber root) { return roots_[root].name == name; })) {
            return roots_[*known].group;
        }
        index_.insert(hash, roots_.count());
        return roots_.push_back({name, claim, graph_.add_root(roots_.count())}).group;
    }

    Root& above(GroupNumber group) { return roots_[graph_.groups()[group].root]; }
    std::span<const Root> all() const { return roots_; }

private:
    PathGraph& graph_;
    Vector<Root> roots_;
    HashIndex index_;
};

}  // namespace heapscope::inspect
