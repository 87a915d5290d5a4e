#include "heapscope/report/html/writing.h"

#include <zlib.h>

#include <new>

namespace heapscope::report::html {
namespace {

std::string base64(std::span<const Bytef> bytes) {
    constexpr std::string_view digits =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string text;
    for (std::size_t i = 0; i < bytes.size(); i += 3) {
        const std::size_t count = std::min<std::size_t>(3, bytes.size() - i);
        std::uint32_t group = 0;
        for (std::size_t j = 0; j < 3; ++j) {
            group = group << 8 | (j < count ? bytes[i + j] : 0);
        }
        for (std::size_t j = 0; j < 4; ++j) {
            text += j <= count ? digits[group >> (18 - 6 * j) & 63] : '=';
        }
    }
    return text;
}

}  // namespace

void write_curve(JsonWriter& json, std::span<const analysis::PlotPoint> points, std::size_t most) {
    json.begin_array();
    for (const analysis::PlotPoint& point : thinned(points, most)) {
        json.begin_array().value(point.x).value(point.bytes).end();
    }
    json.end();
}

std::string pack(std::string_view json) {
    uLongf size = compressBound(json.size());
    std::vector<Bytef> deflated(size);
    if (compress(deflated.data(), &size, reinterpret_cast<const Bytef*>(json.data()),
                 json.size()) != Z_OK) {
        throw std::bad_alloc();
    }
    return base64(std::span(deflated).first(size));
}

}  // namespace heapscope::report::html
