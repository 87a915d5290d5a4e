// What holds some blocks: a root, and the path from it. docs/holders.md defines the terms.
#pragma once

#include <memory>
#include <set>

#include "heapscope/analysis/code/managed_heap.h"

namespace heapscope::analysis {

/// A profile's root with its text, so that it can outlive the profile.
struct Root {
    profile::RootKind kind = profile::RootKind::global;
    bool is_others = false;  ///< the sum of the smaller roots of its kind
    std::string name;        ///< the variable as its author wrote it; empty if it is unknown
    /// The frame of a stack or register, or the line that made a mapping. A global or thread-local
    /// root has only the object.
    Place place;
    /// All mappings of one managed heap count as one root, because the lines that mapped them say
    /// nothing about their contents.
    ManagedHeap managed_heap = ManagedHeap::none;
    /// The system's ids. There are several if equal roots of several threads were joined.
    std::set<std::uint64_t> threads;
    std::string thread_name;
    bool is_main_thread = false;
    /// Memory from before an attach, which may itself be freed or lost.
    bool is_preexisting = false;

    bool is_in_frame() const {
        return kind == profile::RootKind::stack || kind == profile::RootKind::cpu_register;
    }
    /// Whether it stands for the blocks that no root leads to.
    bool is_unreachable() const {
        return kind == profile::RootKind::lost || kind == profile::RootKind::cycle;
    }
    /// Adds the threads of another root with the same key.
    void join(const Root& other);
};

/// Whether roots that differ only in their thread are kept apart or joined.
enum class Threads : std::uint8_t { apart, joined };

/// Equal for the same root in any inspection or process.
std::string root_key(const Root& root, Threads threads);

/// The blocks of one step of a path.
struct PathStep {
    Place place;  ///< the line that allocated them; empty if no stack was recorded
    std::string class_name;
    profile::LinkShape shape = profile::LinkShape::none;
    std::int64_t blocks = 0;
    bool is_interior = false;
    bool is_unrecorded = false;
    bool is_preexisting = false;  ///< from before an attach
};

struct Holder {
    Root root;
    /// From the root inwards. Holders share their steps, since paths are long and much alike.
    std::vector<std::shared_ptr<const PathStep>> path;
    /// The last step is a list or tree of the held blocks themselves.
    bool ends_in_held_blocks = false;
    std::string class_name;  ///< of the held blocks
    /// If the path relies on pointers to the insides of blocks, the fewest blocks of such a step.
    std::optional<std::int64_t> interior_blocks;
    std::int64_t bytes = 0;
    std::int64_t blocks = 0;
    /// The gain since an earlier inspection. It is unknown if that inspection may have counted this
    /// root in the sum of the smaller ones.
    std::optional<std::int64_t> gained_bytes;
};

/// The holders record, if the inspection has one and its scan took place.
const profile::Holders* scan_of(const profile::Inspection& inspection);

/// Some of one scan's holdings.
using Holdings = std::vector<const profile::Holding*>;

std::int64_t bytes_of(const Holdings& holdings);

/// Turns the holdings of one scan into holders.
class HolderFinder {
public:
    /// The inspection must have a scan.
    HolderFinder(const CodeModel& code, const profile::Inspection& inspection, Threads threads);

    const Root& root(std::size_t index) const { return roots_[index]; }

    /// Returns a holder for each root, largest first. Each has the path of its largest holding.
    std::vector<Holder> holders_of(const Holdings& holdings);

    /// Sets the gains of a later scan's holders. `holdings` are this scan's, of the same sites.
    void set_gains(std::span<Holder> later, const Holdings& holdings) const;

private:
    std::shared_ptr<const PathStep> step_of(std::size_t link);
    Holder holder_with_path(const profile::Holding& holding);

    const CodeModel& code_;
    const profile::Holders& scan_;
    Threads threads_;
    std::vector<Root> roots_;
    std::vector<std::string> keys_;                       ///< by root
    std::vector<std::shared_ptr<const PathStep>> steps_;  ///< by link, made when first needed
};

}  // namespace heapscope::analysis
