#include "config.h"

#include <fmt/core.h>
#define ZLIB_CONST
#include <zlib.h>
#ifdef HAVE_BZIP2
#include <bzlib.h>
#endif

#include <array>
#include <utility>

#include "heapscope/profile/error.h"
#include "heapscope/profile/limits.h"
#include "heapscope/profile/source.h"

namespace heapscope::profile {
namespace {

using format::Bytes;
using Room = std::span<std::uint8_t>;

enum class Progress { more, stream_end, damaged };

// A decoder handles one stream. `step` drops from `in` and `out` what it has used of them.

class GzipDecoder {
public:
    static constexpr std::string_view name = "gzip";

    GzipDecoder() {
        if (inflateInit2(&stream_, 16 + MAX_WBITS) != Z_OK) {
            throw std::bad_alloc();
        }
    }
    GzipDecoder(const GzipDecoder&) = delete;
    ~GzipDecoder() { inflateEnd(&stream_); }

    Progress step(Bytes& in, Room& out) {
        stream_.next_in = in.data();
        stream_.avail_in = static_cast<uInt>(in.size());
        stream_.next_out = out.data();
        stream_.avail_out = static_cast<uInt>(out.size());
        const int status = inflate(&stream_, Z_NO_FLUSH);
        in = in.last(stream_.avail_in);
        out = out.last(stream_.avail_out);
        if (status == Z_STREAM_END) {
            return Progress::stream_end;
        }
        return status == Z_OK || status == Z_BUF_ERROR ? Progress::more : Progress::damaged;
    }

private:
    z_stream stream_{};
};

#ifdef HAVE_BZIP2
class Bzip2Decoder {
public:
    static constexpr std::string_view name = "bzip2";

    Bzip2Decoder() {
        if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) {
            throw std::bad_alloc();
        }
    }
    Bzip2Decoder(const Bzip2Decoder&) = delete;
    ~Bzip2Decoder() { BZ2_bzDecompressEnd(&stream_); }

    Progress step(Bytes& in, Room& out) {
        stream_.next_in = const_cast<char*>(as_text(in).data());
        stream_.avail_in = static_cast<unsigned>(in.size());
        stream_.next_out = reinterpret_cast<char*>(out.data());
        stream_.avail_out = static_cast<unsigned>(out.size());
        const int status = BZ2_bzDecompress(&stream_);
        in = in.last(stream_.avail_in);
        out = out.last(stream_.avail_out);
        if (status == BZ_STREAM_END) {
            return Progress::stream_end;
        }
        return status == BZ_OK ? Progress::more : Progress::damaged;
    }

private:
    bz_stream stream_{};
};
#endif

/// Streams may follow one another, as `cat a.gz b.gz` and parallel compressors make them.
template <typename Decoder>
class DecodingSource : public Source {
public:
    DecodingSource(std::unique_ptr<Source> source, Bytes first, std::string path)
        : source_(std::move(source)), in_(first), path_(std::move(path)) {}

    Bytes next() override {
        Room room = buffer_;
        while (!room.empty() && decode_some(room)) {
        }
        const std::size_t size = buffer_.size() - room.size();
        check_limits(produced_ += size);
        return {buffer_.data(), size};
    }

    bool cut_off() const override { return ended_ && decoder_ != nullptr; }

private:
    bool decode_some(Room& room) {
        if (in_.empty()) {
            in_ = source_->next();
        }
        if (!decoder_ && !in_.empty()) {
            decoder_ = std::make_unique<Decoder>();
        }
        const std::size_t in_before = in_.size();
        const std::size_t room_before = room.size();
        const Progress progress = decoder_ ? decoder_->step(in_, room) : Progress::stream_end;
        consumed_ += in_before - in_.size();
        if (progress == Progress::damaged) {
            throw Error(fmt::format("{}: damaged at or before byte {}: not valid {} data", path_,
                                    consumed_, Decoder::name));
        }
        if (progress == Progress::stream_end) {
            decoder_.reset();
        }
        ended_ = in_before == 0 && room.size() == room_before;
        return !ended_;
    }

    void check_limits(std::uint64_t produced) const {
        if (produced > limits::decompressed_bytes ||
            (produced > limits::any_ratio_bytes &&
             produced > consumed_ * limits::compression_ratio)) {
            throw Error(
                fmt::format("{}: by byte {} it decompresses to {} MiB, past the limit of {} GiB or "
                            "{} times its "
                            "size; if it is genuine, decompress it first",
                            path_, consumed_, produced >> 20, limits::decompressed_bytes >> 30,
                            limits::compression_ratio));
        }
    }

    std::unique_ptr<Source> source_;
    Bytes in_;
    std::string path_;
    std::unique_ptr<Decoder> decoder_;
    std::uint64_t consumed_ = 0;
    std::uint64_t produced_ = 0;
    bool ended_ = false;
    std::array<std::uint8_t, 64 << 10> buffer_;
};

class PlainSource : public Source {
public:
    PlainSource(std::unique_ptr<Source> source, Bytes first)
        : source_(std::move(source)), first_(first) {}

    Bytes next() override { return first_.empty() ? source_->next() : std::exchange(first_, {}); }

private:
    std::unique_ptr<Source> source_;
    Bytes first_;
};

}  // namespace

std::unique_ptr<Source> decompressed(std::unique_ptr<Source> source, const std::string& path) {
    const Bytes first = source->next();
    if (as_text(first).starts_with("\x1f\x8b")) {
        return std::make_unique<DecodingSource<GzipDecoder>>(std::move(source), first, path);
    }
    if (as_text(first).starts_with("BZh")) {
#ifdef HAVE_BZIP2
        return std::make_unique<DecodingSource<Bzip2Decoder>>(std::move(source), first, path);
#else
        throw Error(path +
                    ": this heapscope was built without bzip2; use `bzcat FILE | heapscope " +
                    "COMMAND -`, or install libbz2-dev and build it again");
#endif
    }
    return std::make_unique<PlainSource>(std::move(source), first);
}

}  // namespace heapscope::profile
