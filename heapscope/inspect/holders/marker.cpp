#include "heapscope/inspect/holders/marker.h"

namespace heapscope::inspect {
namespace {

/// An empty list or string at the start of a block points at itself from within these bytes.
constexpr std::uintptr_t empty_head_bytes = 2 * word_bytes;

std::uint32_t size_class_of(std::uintptr_t bytes) {
    constexpr std::uint32_t exact = 256;
    return bytes <= exact ? static_cast<std::uint32_t>(bytes)
                          : exact + static_cast<std::uint32_t>(std::bit_width(bytes));
}

}  // namespace

template <typename Follow>
void Marker::read_block(BlockNumber number, Follow follow) {
    const AddressRange range = blocks_.range_of(number);
    const std::uint32_t label = blocks_[number].label;
    const auto visit = [&](std::uintptr_t address, std::uintptr_t word) {
        if (!blocks_.may_contain(word)) [[likely]] {
            return;
        }
        // Pointers from a block into itself are skipped, unless they show that it keeps itself
        // alive, as through a `shared_ptr`.
        const bool is_inner =
            range.contains(word) && (word != range.begin || address - word < empty_head_bytes);
        if (!is_inner) {
            pipeline_.push(word, number, label, follow);
        }
    };
    if (!blocks_[number].is_directly_readable) {
        memory_.for_each_word(range, visit);
        return;
    }
    const AddressRange words = range.whole_words();
    for (std::uintptr_t address = words.begin; address < words.end; address += word_bytes) {
        visit(address, *reinterpret_cast<const std::uintptr_t*>(address));
    }
}

/// Sorts the queue by address, because reading memory in order is several times faster than jumping
/// about.
void Marker::sort_long_queue() {
    constexpr std::uint32_t bits = 64;
    if (tail_ - head_ < std::max(blocks_.count() / (4 * bits), 1U << 12)) {
        return;
    }
    queued_.grow_to(blocks_.count() / bits + 1);
    for (const BlockNumber number : std::span(queue_ + head_, queue_ + tail_)) {
        queued_[number / bits] |= std::uint64_t{1} << number % bits;
    }
    BlockNumber* next = queue_ + head_;
    for (std::uint32_t place = 0; place < queued_.count(); ++place) {
        for (std::uint64_t& left = queued_[place]; left != 0; left &= left - 1) {
            *next++ = place * bits + static_cast<std::uint32_t>(std::countr_zero(left));
        }
    }
}

// This must be inlined, because GCC drops a call of a function that only prefetches.
[[gnu::always_inline]] inline void Marker::prefetch_queued() {
    constexpr std::uint32_t ahead = 8;
    constexpr std::size_t line_bytes = 64;
    if (tail_ - head_ > 2 * ahead) {
        __builtin_prefetch(&blocks_[queue_[head_ + 2 * ahead]]);
        const IndexedBlock& soon = blocks_[queue_[head_ + ahead]];
        const auto first = static_cast<std::uintptr_t>(soon.begin);
        const std::uintptr_t end = first + std::min<std::size_t>(soon.size, 4 * line_bytes);
        for (std::uintptr_t line = first & -line_bytes; line < end; line += line_bytes) {
            __builtin_prefetch(reinterpret_cast<const void*>(line));
        }
    }
}

/// Calls `turn(block)` for each queued block and then follows its pointers, until the queue is
/// empty. Each round handles the blocks at one distance from the roots.
template <typename Turn, typename Follow>
void Marker::drain(Turn turn, Follow follow) {
    while (head_ != tail_) {
        sort_long_queue();
        for (const std::uint32_t round_end = tail_; head_ != round_end;) {
            prefetch_queued();
            const BlockNumber number = queue_[head_++];
            turn(number);
            read_block(number, follow);
        }
        pipeline_.flush(follow);
    }
}

/// Whether the root of `from` has a claim to a block that is at least as strong as that of the root
/// of `holder`.
bool Marker::has_comparable_claim(GroupNumber from, GroupNumber holder) {
    const Claim claim = roots_.above(from).claim;
    return claim == Claim::owner ||
           (claim == Claim::borrower && roots_.above(holder).claim == Claim::borrower);
}

bool Marker::is_second_holder(GroupNumber from, GroupNumber holder) {
    const Root& root = roots_.above(from);
    const Root& holders_root = roots_.above(holder);
    // Two borrowers in one thread are usually copies of one pointer, so they do not make a block
    // shared.
    return &root != &holders_root && has_comparable_claim(from, holder) &&
           (root.claim == Claim::owner || root.name.thread != holders_root.name.thread);
}

void Marker::enqueue(BlockNumber number, GroupNumber from) {
    blocks_[number].state = State::reached;
    blocks_[number].label = from;
    queue_[tail_++] = number;
}

void Marker::reach(const Pointer& pointer, BlockNumber number) {
    IndexedBlock& block = blocks_[number];
    const bool is_interior = pointer.word != block.begin;
    const bool waits = is_interior && defers_interior_;
    if (block.state == State::reached || (block.state == State::candidate && waits)) {
        if (pointer.label != block.label && is_second_holder(pointer.label, block.label)) {
            block.is_shared = true;
        }
        return;
    }
    if (block.state == State::candidate && defers_interior_ &&
        is_second_holder(block.label, pointer.label)) {
        block.is_shared = true;
    }
    block.is_interior = is_interior;
    if (waits) {
        block.state = State::candidate;
        block.label = pointer.label;
        return;
    }
    block.is_branch = pointer.source != no_block && blocks_[pointer.source].size == block.size &&
                      std::exchange(last_linked_, pointer.source) == pointer.source;
    enqueue(number, pointer.label);
}

void Marker::add_to_graph(BlockNumber number) {
    IndexedBlock& block = blocks_[number];
    const AddressRange range = blocks_.range_of(number);
    BlockKind kind{block.origin};
    if (range.size() >= word_bytes && range.begin % word_bytes == 0) {
        kind.class_name = classes_.of(block.is_directly_readable
                                          ? *reinterpret_cast<const std::uintptr_t*>(range.begin)
                                          : memory_.word_at(range.begin));
    }
    if (!is_recorded(blocks_.origins()[block.origin].site)) {
        kind.size_class = size_class_of(range.size());
    }
    block.label = graph_.add_block(block.label, {kind, static_cast<std::int64_t>(range.size()),
                                                 block.is_interior, block.is_branch});
}

void Marker::hold(GroupNumber root, std::uintptr_t word, BlockNumber block) {
    reach({word, no_block, root}, block);
}

bool Marker::assign(GroupNumber root, BlockNumber block) {
    if (blocks_[block].state != State::unseen) {
        return false;
    }
    blocks_[block].state = State::reached;
    blocks_[block].label = root;
    add_to_graph(block);
    return true;
}

void Marker::postpone() {
    postponed_.append({queue_ + head_, queue_ + tail_});
    tail_ = head_;
}

void Marker::resume() {
    std::ranges::copy(postponed_, queue_ + tail_);
    tail_ += postponed_.count();
    postponed_ = {};
}

void Marker::follow_start_pointers() {
    drain([this](BlockNumber number) { add_to_graph(number); },
          [this](const Pointer& pointer, BlockNumber number) { reach(pointer, number); });
}

void Marker::follow_all_pointers() {
    follow_start_pointers();
    for (BlockNumber number = 0; number < blocks_.count(); ++number) {
        if (blocks_[number].state == State::candidate) {
            enqueue(number, blocks_[number].label);
        }
    }
    // These paths already have an interior pointer, so nothing is gained by avoiding further ones.
    defers_interior_ = false;
    follow_start_pointers();
    defers_interior_ = true;
}

void Marker::count_shared_bytes() {
    head_ = tail_ = 0;
    for (BlockNumber number = 0; number < blocks_.count(); ++number) {
        if (blocks_[number].is_shared) {
            queue_[tail_++] = number;
        }
    }
    drain(
        [this](BlockNumber number) {
            if (!blocks_.is_preexisting(number)) {
                roots_.above(blocks_[number].label).shared_bytes +=
                    static_cast<std::int64_t>(blocks_.range_of(number).size());
            }
        },
        [this](const Pointer& pointer, BlockNumber number) {
            IndexedBlock& block = blocks_[number];
            if (block.state == State::reached && !block.is_shared &&
                has_comparable_claim(pointer.label, block.label)) {
                block.is_shared = true;
                queue_[tail_++] = number;
            }
        });
}

/// Marks each unreached block that another unreached block points to as a candidate, and stores
/// that predecessor in its label.
void Marker::find_predecessors() {
    head_ = tail_ = 0;
    for (BlockNumber number = 0; number < blocks_.count(); ++number) {
        if (blocks_[number].state == State::unseen) {
            queue_[tail_++] = number;
        }
    }
    drain([](BlockNumber /*number*/) {},
          [this](const Pointer& pointer, BlockNumber number) {
              if (IndexedBlock& block = blocks_[number]; block.state == State::unseen) {
                  block.state = State::candidate;
                  block.label = pointer.source;
              }
          });
    head_ = tail_ = 0;
}

BlockNumber Marker::find_cycle_above(BlockNumber number) {
    blocks_[number].state = State::walked;
    // The predecessor can have been reached only if memory has changed meanwhile.
    while (blocks_[blocks_[number].label].state == State::candidate) {
        number = blocks_[number].label;
        blocks_[number].state = State::walked;
    }
    return number;
}

void Marker::mark_lost() {
    find_predecessors();
    defers_interior_ = false;
    const GroupNumber lost = roots_.group_of({format::RootKind::lost}, Claim::none);
    for (BlockNumber number = 0; number < blocks_.count(); ++number) {
        if (blocks_[number].state == State::unseen) {
            enqueue(number, lost);
        }
    }
    follow_start_pointers();

    // Whatever is left has an endless chain of predecessors, so it is in a cycle or hangs from one.
    const GroupNumber cycle = roots_.group_of({format::RootKind::cycle}, Claim::none);
    for (BlockNumber number = 0; number < blocks_.count(); ++number) {
        while (blocks_[number].state != State::reached) {
            enqueue(find_cycle_above(number), cycle);
            follow_start_pointers();
        }
    }
}

}  // namespace heapscope::inspect
