#include "heapscope/report/html/writing.h"

#include <zlib.h>

#include <new>

#include "heapscope/base/text.h"
#include "heapscope/report/ranking.h"

namespace heapscope::report::html {
namespace {

constexpr std::size_t most_label_columns = 300;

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

void write_place(JsonWriter& json, const analysis::Place& place) {
    json.begin_object()
        .field("name", plain(short_name_of(place)))
        .field("full", plain(place.function))
        .field("label", describe_row(place, {}, {.charset = Charset::utf8}, most_label_columns))
        .field("file", plain(place.file))
        .field("line", place.line)
        .field("library", plain(base_name(place.object)))
        .text_or_null("address", address_of(place))
        .end();
}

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
