// A section in memory, as its file stores it.
//
// The C library's DWARF would take 8 MiB uncompressed, so a zlib stream stays compressed and is
// read in chunks. A stream can only be decoded forwards, so the decoder is saved at intervals,
// and a read starts from the last one saved before it.
#pragma once

#include <array>

#include "heapscope/base/vector.h"

namespace heapscope::tool::debug_info {

class SectionCopy {
public:
    SectionCopy() = default;
    explicit SectionCopy(Vector<std::uint8_t> plain);
    SectionCopy(Vector<std::uint8_t> zlib_stream, std::size_t uncompressed_size);

    std::size_t size() const { return size_; }
    /// Reads at least one byte. From the damage onwards, a damaged stream reads as zeros.
    std::size_t read_some(std::size_t position, std::span<std::uint8_t> into);
    bool is_damaged() const { return is_damaged_; }

private:
    /// This is the size of zlib's window, so each chunk depends only on the one before.
    static constexpr std::size_t chunk_bytes = 32 << 10;
    static constexpr std::size_t chunks_between_saves = 12;
    /// After this many chunks have been decoded again, which takes about 1/6 s, the section is
    /// uncompressed for good.
    static constexpr std::size_t most_repeated_chunks = 1024;

    using Chunk = std::array<std::uint8_t, chunk_bytes>;

    struct Decoder {
        /// Room for the core's `tinfl_decompressor`, which has 11 KB, holds no pointers, and begins
        /// as zeros.
        std::array<std::uint64_t, 1536> state;
        Chunk last_chunk;
        std::size_t next_chunk;
        std::size_t next_input;
    };

    std::size_t chunk_count() const { return (size_ + chunk_bytes - 1) / chunk_bytes; }
    void uncompress_whole();
    const Chunk& chunk(std::size_t number);
    void decode_chunk(Decoder& decoder);

    Vector<std::uint8_t> stored_;
    std::size_t size_ = 0;
    bool is_compressed_ = false;
    bool is_damaged_ = false;
    /// The decoder in use, followed by the saved ones.
    Vector<Decoder> decoders_;
    /// The previous chunk is kept too, because a unit often spans two.
    Vector<Chunk> previous_;
    std::size_t previous_number_ = SIZE_MAX;
    std::size_t decoded_chunks_ = 0;
};

}  // namespace heapscope::tool::debug_info
