#include "heapscope/profile/decompress.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "heapscope/profile/decoders.h"
#include "heapscope/profile/error.h"
#include "heapscope/profile/limits.h"

namespace heapscope::profile {
namespace {

/// Decodes any number of concatenated streams, as `cat a.gz b.gz` and parallel compressors write.
template <typename Decoder>
class DecodingSource : public Source {
public:
    DecodingSource(std::unique_ptr<Source> source, Bytes first, std::string path,
                   std::string_view name)
        : source_(std::move(source)), in_(first), path_(std::move(path)), name_(name) {}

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
                                    consumed_, name_));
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
    std::string_view name_;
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

using Decode = std::unique_ptr<Source> (*)(std::unique_ptr<Source>, Bytes first,
                                           const std::string& path, std::string_view name);

template <typename Decoder>
std::unique_ptr<Source> decode(std::unique_ptr<Source> source, Bytes first, const std::string& path,
                               std::string_view name) {
    return std::make_unique<DecodingSource<Decoder>>(std::move(source), first, path, name);
}

#ifdef HAVE_BZIP2
constexpr Decode decode_bzip2 = decode<Bzip2Decoder>;
#else
constexpr Decode decode_bzip2 = nullptr;
#endif
#ifdef HAVE_XZ
constexpr Decode decode_xz = decode<XzDecoder>;
#else
constexpr Decode decode_xz = nullptr;
#endif
#ifdef HAVE_ZSTD
constexpr Decode decode_zstd = decode<ZstdDecoder>;
#else
constexpr Decode decode_zstd = nullptr;
#endif

struct Compression {
    std::string_view name;  ///< also the name of its command-line tool
    std::string_view signature;
    std::string_view package;
    Decode decode;
};

constexpr std::array<Compression, 5> compressions{{
    {"gzip", "\x1f\x8b", "zlib1g-dev", decode<GzipDecoder>},
    {"bzip2", "BZh", "libbz2-dev", decode_bzip2},
    {"xz",
     "\xfd"
     "7zXZ",
     "liblzma-dev", decode_xz},
    {"zstd", "\x28\xb5\x2f\xfd", "libzstd-dev", decode_zstd},
    // pzstd begins with a skippable frame.
    {"zstd", "\x50\x2a\x4d\x18", "libzstd-dev", decode_zstd},
}};

const Compression* compression_of(std::string_view first_bytes) {
    const auto* found = std::ranges::find_if(compressions, [&](const Compression& compression) {
        return first_bytes.starts_with(compression.signature);
    });
    return found != compressions.end() ? found : nullptr;
}

}  // namespace

bool is_compressed(std::string_view first_bytes) {
    return compression_of(first_bytes) != nullptr;
}

std::unique_ptr<Source> decompressed(std::unique_ptr<Source> source, const std::string& path) {
    const Bytes first = source->next();
    const Compression* compression = compression_of(as_text(first));
    if (compression == nullptr) {
        return std::make_unique<PlainSource>(std::move(source), first);
    }
    if (compression->decode == nullptr) {
        throw Error(
            fmt::format("{0}: this heapscope was built without {1}; use `{1} -dc FILE | "
                        "heapscope COMMAND -`, or install {2} and build it again",
                        path, compression->name, compression->package));
    }
    return compression->decode(std::move(source), first, path, compression->name);
}

}  // namespace heapscope::profile
