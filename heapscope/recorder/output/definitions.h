#pragma once

#include <optional>

#include "heapscope/recorder/output/encoder.h"
#include "heapscope/recorder/stacks/sites.h"

namespace heapscope::recorder {

/// Gives strings, frames, stacks and sites their numbers in one profile, and defines each on first
/// use. A forked child's profile thus holds only what the child needs.
class Definitions {
public:
    Definitions(const Frames& frames, const Sites& sites, Encoder& out)
        : frames_(frames), sites_(sites), out_(out) {}

    std::uint32_t number_of(StringId string);
    std::uint32_t number_of(SiteId site);
    /// Defines a site that stands for all inherited sites of a thread.
    std::uint32_t add_inherited_sum(std::uint32_t thread);

    /// Emits the records of all that has been numbered.
    void flush();

private:
    struct Table {
        Vector<std::uint32_t> numbers;  ///< by id, counting from 1; 0 if undefined
        std::uint32_t count = 0;
        ListEncoder pending;

        /// `define` adds the item to `pending`.
        template <typename Define>
        std::uint32_t number(std::uint32_t id, Define define);
    };

    std::uint32_t number_of(FrameId id);
    std::uint32_t number_of(StackId stack);

    const Frames& frames_;
    const Sites& sites_;
    Encoder& out_;
    Table string_table_;
    Table frame_table_;
    Table stack_table_;
    Table site_table_;
    std::optional<std::uint32_t> sum_stack_;
    Encoder caller_tags_;  ///< of the pending frames
    Encoder payload_;
};

}  // namespace heapscope::recorder
