#pragma once

#include <algorithm>
#include <array>

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// Nearly every access is to one of the first 64 words of the guest state, as a whole. Sets of
/// those words are bit masks.
struct GuestWords {
    static constexpr Int bytes_each = 8;
    static constexpr Int word_count = 64;

    static bool is_whole(Int offset, IRType type) {
        return type == Ity_I64 && offset % bytes_each == 0 && offset < word_count * bytes_each;
    }

    static std::size_t index(Int offset) { return static_cast<std::size_t>(offset) / bytes_each; }

    static std::uint64_t overlapping(Int offset, IRType type) {
        if (is_whole(offset, type)) {
            return std::uint64_t{1} << index(offset);
        }
        std::uint64_t words = 0;
        const Int end = std::min(offset + sizeofIRType(type), word_count * bytes_each);
        for (Int at = offset - offset % bytes_each; at < end; at += bytes_each) {
            words |= std::uint64_t{1} << index(at);
        }
        return words;
    }
};

/// The atoms that registers are known to hold.
class KnownRegisters {
public:
    IRExpr* find(Int offset, IRType type) const {
        if (GuestWords::is_whole(offset, type)) {
            return (known_words_ & GuestWords::overlapping(offset, type)) != 0
                       ? words_[GuestWords::index(offset)]
                       : nullptr;
        }
        const auto* end = others_.begin() + count_;
        const auto* found = std::find_if(others_.begin(), end, [=](const Entry& entry) {
            return entry.begin == offset && entry.type == type;
        });
        return found != end ? found->value : nullptr;
    }

    void forget(Int offset, IRType type) {
        known_words_ &= ~GuestWords::overlapping(offset, type);
        if (count_ == 0) {
            return;
        }
        const Int end = offset + sizeofIRType(type);
        for (std::size_t at = count_; at-- > 0;) {
            if (others_[at].begin < end && offset < others_[at].end) {
                others_[at] = others_[--count_];
            }
        }
    }

    /// False if there is no room.
    bool remember(Int offset, IRType type, IRExpr* value) {
        if (GuestWords::is_whole(offset, type)) {
            known_words_ |= GuestWords::overlapping(offset, type);
            words_[GuestWords::index(offset)] = value;
            return true;
        }
        if (count_ == others_.size()) {
            return false;
        }
        others_[count_++] = {offset, offset + sizeofIRType(type), type, value};
        return true;
    }

private:
    struct Entry {
        Int begin;
        Int end;
        IRType type;
        IRExpr* value;
    };

    std::array<IRExpr*, GuestWords::word_count> words_;
    std::uint64_t known_words_ = 0;
    std::array<Entry, 64> others_;
    std::size_t count_ = 0;
};

}  // namespace heapscope::tool
