#pragma once

#include "heapscope/format/records.h"
#include "heapscope/recorder/stacks/frames.h"

namespace heapscope::recorder {

enum class StackId : std::uint32_t {};

/// The site that a block is charged to. The named values are markers, and not real sites.
enum class SiteId : std::uint32_t {
    preexisting = ~0U - 3,  ///< allocated before an attach, and seen only when it is freed
    ignored = ~0U - 2,      ///< allocated in an `--ignore-fn`
    unrecorded = ~0U - 1,   ///< allocated while recording was off
    none = ~0U,             ///< for a host to mark what is not a block
};

/// The second word that a host keeps for each block: the epoch in which a recorded block was born,
/// or the `format::CallerTag` of an unrecorded one.
enum class Stamp : std::uint32_t {};

constexpr bool is_recorded(SiteId site) {
    return site < SiteId::preexisting;
}

/// Turns return addresses, innermost first, into the stack that a block is charged to.
class StackBuilder {
public:
    StackBuilder(const Frames& frames, const protocol::Options& options)
        : frames_(frames),
          depth_(options.depth),
          extended_depth_(options.extended_depth),
          may_ignore_(!options.ignored_functions.empty()) {}

    void reset() {
        stack_.clear();
        ignored_ = false;
        seeks_name_ = may_ignore_;
        max_depth_ = extended_depth_;
    }

    /// Returns whether the caller's frame is wanted too.
    bool add(FrameId id) {
        const Frame& frame = frames_[id];
        if (frame.is_wrapper) {
            return true;
        }
        if (stack_.empty()) {
            id = frame.as_innermost;
            if (id == FrameId::none) {
                return true;
            }
            ignored_ = frames_[id].ignored;
        }
        // As in Massif, `--ignore-fn` also tests the first frame with a name, however deep it lies.
        if (seeks_name_ && frame.named) {
            seeks_name_ = false;
            ignored_ = frames_[id].ignored;
        }
        if (stack_.size() < max_depth_) {
            stack_.push_back(id);
            max_depth_ = frame.in_program ? depth_ : max_depth_;
        }
        return !frame.outermost && !ignored_ && (stack_.size() < max_depth_ || seeks_name_);
    }

    std::span<const FrameId> stack() const { return stack_; }
    bool ignored() const { return ignored_; }

private:
    const Frames& frames_;
    std::uint64_t depth_;
    std::uint64_t extended_depth_;
    bool may_ignore_;
    std::uint64_t max_depth_ = extended_depth_;
    Vector<FrameId> stack_;
    bool ignored_ = false;
    bool seeks_name_ = may_ignore_;
};

/// The distinct stacks, and a site for each thread that allocated from one. They may be read while
/// another thread adds more.
class Sites {
public:
    struct Site {
        StackId stack;
        std::uint32_t thread : 24;
        /// The bits of `format::site_flag`, except `inherited`. A site of heap blocks has none.
        std::uint32_t flags : 8;
    };

    SiteId intern(std::span<const FrameId> frames, std::uint32_t thread, std::uint8_t flags = 0);

    /// After a fork, the sites so far hold the parent's blocks, and allocations get new ones.
    void inherit_all();
    bool is_inherited(SiteId site) const { return index_of(site) < inherited_count_; }
    /// Like `is_inherited`, except that a forked child takes over the sites of unrecorded memory as
    /// its own.
    bool belongs_to_parent(SiteId site) const {
        return is_inherited(site) && ((*this)[site].flags & format::site_flag::unrecorded) == 0;
    }
    std::uint32_t inherited_count() const { return inherited_count_; }
    std::uint32_t count() const { return sites_.count(); }
    std::uint32_t stack_count() const { return stacks_.count(); }

    const Site& operator[](SiteId site) const { return sites_[index_of(site)]; }
    std::span<const FrameId> frames(StackId id) const {
        const Stack& stack = stacks_[index_of(id)];
        return frames_.slice(stack.first_frame, stack.depth);
    }

private:
    struct Stack {
        std::size_t first_frame;
        std::uint32_t depth;
        /// Most stacks have one site, and then need no entry in `later_sites_`.
        SiteId first_site;
    };

    StackId intern_stack(std::span<const FrameId> stack);

    StableVector<FrameId> frames_;
    StableVector<Stack> stacks_;
    HashIndex stack_index_;
    StableVector<Site> sites_;
    WordMap<SiteId> later_sites_;
    std::uint32_t inherited_count_ = 0;
};

}  // namespace heapscope::recorder
