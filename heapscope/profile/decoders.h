// A small wrapper class for each decompression library.
#pragma once

#include "config.h"

#define ZLIB_CONST
#include <zlib.h>
#ifdef HAVE_BZIP2
#include <bzlib.h>
#endif
#ifdef HAVE_XZ
#include <lzma.h>
#endif
#ifdef HAVE_ZSTD
#include <zstd.h>
#endif

#include "heapscope/profile/source.h"

namespace heapscope::profile {

using format::Bytes;
using Room = std::span<std::uint8_t>;

enum class Progress { more, stream_end, damaged };

// A decoder handles one stream. `step` advances `in` and `out` past the bytes that it has used.

class GzipDecoder {
public:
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

#ifdef HAVE_XZ
class XzDecoder {
public:
    XzDecoder() {
        if (lzma_stream_decoder(&stream_, UINT64_MAX, LZMA_CONCATENATED) != LZMA_OK) {
            throw std::bad_alloc();
        }
    }
    XzDecoder(const XzDecoder&) = delete;
    ~XzDecoder() { lzma_end(&stream_); }

    Progress step(Bytes& in, Room& out) {
        stream_.next_in = in.data();
        stream_.avail_in = in.size();
        stream_.next_out = out.data();
        stream_.avail_out = out.size();
        // Padding may follow a stream, so the library itself looks for the next one.
        const lzma_ret status = lzma_code(&stream_, in.empty() ? LZMA_FINISH : LZMA_RUN);
        in = in.last(stream_.avail_in);
        out = out.last(stream_.avail_out);
        if (status == LZMA_STREAM_END) {
            return Progress::stream_end;
        }
        return status == LZMA_OK || status == LZMA_BUF_ERROR ? Progress::more : Progress::damaged;
    }

private:
    lzma_stream stream_{};
};
#endif

#ifdef HAVE_ZSTD
class ZstdDecoder {
public:
    ZstdDecoder() {
        if (stream_ == nullptr) {
            throw std::bad_alloc();
        }
        // The default refuses what `zstd --long=31` writes.
        ZSTD_DCtx_setParameter(stream_, ZSTD_d_windowLogMax,
                               ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    }
    ZstdDecoder(const ZstdDecoder&) = delete;
    ~ZstdDecoder() { ZSTD_freeDCtx(stream_); }

    Progress step(Bytes& in, Room& out) {
        ZSTD_inBuffer input{in.data(), in.size(), 0};
        ZSTD_outBuffer output{out.data(), out.size(), 0};
        const std::size_t status = ZSTD_decompressStream(stream_, &output, &input);
        in = in.subspan(input.pos);
        out = out.subspan(output.pos);
        if (status == 0) {
            return Progress::stream_end;
        }
        return ZSTD_isError(status) != 0 ? Progress::damaged : Progress::more;
    }

private:
    ZSTD_DCtx* stream_ = ZSTD_createDCtx();
};
#endif

}  // namespace heapscope::profile
