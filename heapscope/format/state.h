// The parts of a state record.
#pragma once

#include <array>

#include "heapscope/format/frees.h"
#include "heapscope/format/records.h"

namespace heapscope::format {

/// One signed number for each enumerator of `Key`. Sums wrap, as a file may hold any value.
template <typename Key>
struct Fields {
    static constexpr auto size = static_cast<std::size_t>(Key::count);
    static constexpr std::size_t max_encoded_bytes = (size + 1) * max_uint_bytes;

    std::array<std::int64_t, size> values{};

    std::int64_t& operator[](Key key) { return values[static_cast<std::size_t>(key)]; }
    std::int64_t operator[](Key key) const { return values[static_cast<std::size_t>(key)]; }

    Fields& operator+=(const Fields& other) {
        for (std::size_t i = 0; i < size; ++i) {
            __builtin_add_overflow(values[i], other.values[i], &values[i]);
        }
        return *this;
    }

    Fields& operator-=(const Fields& other) {
        for (std::size_t i = 0; i < size; ++i) {
            __builtin_sub_overflow(values[i], other.values[i], &values[i]);
        }
        return *this;
    }

    friend Fields operator-(Fields left, const Fields& right) { return left -= right; }
    friend bool operator==(const Fields&, const Fields&) = default;

    /// A bit for each value that is not zero.
    std::uint64_t mask() const {
        std::uint64_t bits = 0;
        for (std::size_t i = 0; i < size; ++i) {
            bits |= static_cast<std::uint64_t>(values[i] != 0) << i;
        }
        return bits;
    }

    std::uint8_t* put(std::uint8_t* out) const {
        out = put_uint(out, mask());
        for (const std::int64_t value : values) {
            if (value != 0) {
                out = put_sint(out, value);
            }
        }
        return out;
    }

    static Fields read(Cursor& in) {
        Fields fields;
        for (std::uint64_t bits = in.uint(); bits != 0; bits &= bits - 1) {
            const auto bit = static_cast<std::size_t>(__builtin_ctzll(bits));
            const std::int64_t value = in.sint();
            if (bit < size) {
                fields.values[bit] = value;
            }
        }
        return fields;
    }
};

using Gauges = Fields<Gauge>;
using Counters = Fields<Counter>;

inline std::uint32_t epoch_of(const Gauges& gauges) {
    return static_cast<std::uint32_t>(gauges[Gauge::epoch]);
}

struct StateHead {
    StateKind kind = StateKind::checkpoint;
    std::uint64_t flags = 0;
    std::uint64_t name = 0;
    Gauges gauge_changes;
};

inline StateHead read_state_head(Cursor& in) {
    StateHead head;
    const std::uint64_t kind = in.uint();
    if (kind >= static_cast<std::uint64_t>(StateKind::automatic) &&
        kind <= static_cast<std::uint64_t>(StateKind::checkpoint)) {
        head.kind = static_cast<StateKind>(kind);
    }
    head.flags = in.uint();
    head.name = in.uint();
    head.gauge_changes = Gauges::read(in);
    return head;
}

/// Reads a list of sites with their fields, and calls `on_site(site, fields)` for each entry.
template <typename Key, typename OnSite>
void read_site_list(Cursor& in, OnSite on_site) {
    std::uint64_t site = 0;
    for (std::size_t left = in.count(); left > 0; --left) {
        site += static_cast<std::uint64_t>(in.sint());
        const Fields<Key> fields = Fields<Key>::read(in);
        if (!in.ok()) {
            return;
        }
        on_site(site, fields);
    }
}

/// The list that follows a state's head, or that a mappings record consists of.
template <typename OnSite>
void read_site_changes(Cursor& in, OnSite on_site) {
    read_site_list<Counter>(in, on_site);
}

}  // namespace heapscope::format
