#pragma once

#include "heapscope/base/hash_index.h"
#include "heapscope/format/framing.h"
#include "heapscope/format/state.h"

namespace heapscope::recorder {

/// Encoded values on their way to the profile.
class Encoder {
public:
    Encoder& uint(std::uint64_t value) {
        bytes_.commit(format::put_uint(bytes_.spare(format::max_uint_bytes), value));
        return *this;
    }

    Encoder& sint(std::int64_t value) {
        bytes_.commit(format::put_sint(bytes_.spare(format::max_uint_bytes), value));
        return *this;
    }

    template <typename Key>
    Encoder& fields(const format::Fields<Key>& values) {
        bytes_.commit(values.put(bytes_.spare(values.max_encoded_bytes)));
        return *this;
    }

    Encoder& text(std::string_view value) {
        return uint(value.size())
            .raw({reinterpret_cast<const std::uint8_t*>(value.data()), value.size()});
    }

    Encoder& raw(format::Bytes bytes) {
        bytes_.append(bytes);
        return *this;
    }

    /// Adds a whole record, and empties `payload`.
    void record(format::RecordType type, Encoder& payload) {
        bytes_.commit(format::put_record_prefix(bytes_.spare(format::max_record_prefix_bytes), type,
                                                payload.size()));
        raw(payload.bytes());
        bytes_.commit(format::put_fixed(bytes_.spare(format::record_crc_bytes),
                                        format::crc32(payload.bytes())));
        payload.clear();
    }

    format::Bytes bytes() const { return bytes_; }
    std::size_t size() const { return bytes_.size(); }
    void clear() { bytes_.clear(); }

private:
    Vector<std::uint8_t> bytes_;
};

/// A list whose length goes in front of it.
class ListEncoder {
public:
    Encoder& add_item() {
        ++count_;
        return items_;
    }

    void move_to(Encoder& out) {
        out.uint(std::exchange(count_, 0)).raw(items_.bytes());
        items_.clear();
    }

    bool empty() const { return count_ == 0; }
    std::size_t size() const { return items_.size(); }

private:
    Encoder items_;
    std::uint64_t count_ = 0;
};

}  // namespace heapscope::recorder
