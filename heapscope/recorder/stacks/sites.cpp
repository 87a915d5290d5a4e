#include "heapscope/recorder/stacks/sites.h"

namespace heapscope::recorder {

StackId Sites::intern_stack(std::span<const FrameId> stack) {
    std::uint64_t hash = stack.size();
    for (const FrameId frame : stack) {
        hash = hash * 0x100000001b3U + index_of(frame);
    }
    hash = mix_hash(0, mix_hash(0, hash));
    const auto matches = [&](std::uint32_t id) {
        const std::span<const FrameId> known = frames(StackId{id});
        return std::equal(known.begin(), known.end(), stack.begin(), stack.end());
    };
    if (const auto known = stack_index_.find(hash, matches)) {
        return StackId{*known};
    }
    stack_index_.insert(hash, stacks_.count());
    stacks_.push_back(
        {frames_.append(stack), static_cast<std::uint32_t>(stack.size()), SiteId::none});
    return StackId{stacks_.count() - 1};
}

SiteId Sites::intern(std::span<const FrameId> frames, std::uint32_t thread, std::uint8_t flags) {
    const StackId stack = intern_stack(frames);
    const auto add_site = [&] {
        sites_.push_back({stack, thread & 0xffffffU, flags});
        return SiteId{sites_.count() - 1};
    };
    SiteId& first = stacks_[index_of(stack)].first_site;
    if (first == SiteId::none || is_inherited(first)) {
        return first = add_site();
    }
    if ((*this)[first].thread == thread && (*this)[first].flags == flags) {
        return first;
    }
    const std::uint64_t key = std::uint64_t{index_of(stack)} << 32 | thread << 8 | flags;
    const SiteId* known = later_sites_.find(key);
    return known != nullptr ? *known : later_sites_[key] = add_site();
}

void Sites::inherit_all() {
    inherited_count_ = sites_.count();
    later_sites_.clear();
}

}  // namespace heapscope::recorder
