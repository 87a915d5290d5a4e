#include "heapscope/tool/debug_info/section_copy.h"

#include "heapscope/tool/core.h"

namespace heapscope::tool::debug_info {

SectionCopy::SectionCopy(Vector<std::uint8_t> plain)
    : stored_(std::move(plain)), size_(stored_.size()) {}

SectionCopy::SectionCopy(Vector<std::uint8_t> zlib_stream, std::size_t uncompressed_size)
    : stored_(std::move(zlib_stream)), size_(uncompressed_size), is_compressed_(true) {}

std::size_t SectionCopy::read_some(std::size_t position, std::span<std::uint8_t> into) {
    // Small sections hold strings and ranges, which are read in random order, so they are
    // uncompressed at once. A large one is uncompressed only if it proves to be read like that, as
    // after link-time optimisation.
    if (is_compressed_ && (chunk_count() <= chunks_between_saves ||
                           decoded_chunks_ > chunk_count() + most_repeated_chunks)) {
        uncompress_whole();
    }
    const std::span<const std::uint8_t> rest =
        is_compressed_ ? std::span(chunk(position / chunk_bytes)).subspan(position % chunk_bytes)
                       : stored_.slice(position, size_ - position);
    const std::size_t count = std::min(rest.size(), into.size());
    VG_(memcpy)(into.data(), rest.data(), count);
    return count;
}

void SectionCopy::uncompress_whole() {
    Vector<std::uint8_t> plain;
    plain.spare(size_);
    for (std::size_t number = 0; number < chunk_count(); ++number) {
        plain.append(std::span(chunk(number)).first(std::min(chunk_bytes, size_ - plain.size())));
    }
    stored_ = std::move(plain);
    is_compressed_ = false;
    decoders_ = {};
    previous_ = {};
}

const SectionCopy::Chunk& SectionCopy::chunk(std::size_t number) {
    if (decoders_.empty()) {
        // Reserve room for all saved decoders now, so that references to the one in use stay valid.
        decoders_.spare(2 + chunk_count() / chunks_between_saves);
        decoders_.grow_to(2);
        previous_.grow_to(1);
    }
    Decoder& decoder = decoders_[0];
    if (decoder.next_chunk == number + 1) {
        return decoder.last_chunk;
    }
    if (previous_number_ == number) {
        return previous_[0];
    }
    const Decoder& saved =
        decoders_[std::min(1 + number / chunks_between_saves, decoders_.size() - 1)];
    if (decoder.next_chunk > number || decoder.next_chunk < saved.next_chunk) {
        decoder = saved;
    }
    while (decoder.next_chunk <= number) {
        if (decoder.next_chunk == (decoders_.size() - 1) * chunks_between_saves) {
            decoders_.append({&decoder, 1});
        }
        if (decoder.next_chunk == number && number > 0) {
            previous_[0] = decoder.last_chunk;
            previous_number_ = number - 1;
        }
        decode_chunk(decoder);
    }
    return decoder.last_chunk;
}

void SectionCopy::decode_chunk(Decoder& decoder) {
    const std::size_t expected = std::min(chunk_bytes, size_ - decoder.next_chunk * chunk_bytes);
    std::span<const std::uint8_t> input =
        stored_.slice(decoder.next_input, stored_.size() - decoder.next_input);
    if (inflate_some(decoder.state.data(), input, decoder.last_chunk) != expected) {
        is_damaged_ = true;
        decoder.last_chunk.fill(0);
    }
    decoder.next_input = stored_.size() - input.size();
    ++decoder.next_chunk;
    ++decoded_chunks_;
}

}  // namespace heapscope::tool::debug_info
