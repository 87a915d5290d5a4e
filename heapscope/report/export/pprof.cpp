#include "heapscope/report/export/pprof.h"

#include <zlib.h>

#include <algorithm>
#include <protozero/pbf_builder.hpp>

#include "heapscope/analysis/numbering.h"
#include "heapscope/profile/error.h"

namespace heapscope::report::exports {
namespace {

using analysis::Numbering;
using profile::Counter;
using protozero::pbf_builder;
using Tag = protozero::pbf_tag_type;

enum class ProfileTag : Tag {
    sample_type = 1,
    sample = 2,
    mapping = 3,
    location = 4,
    function = 5,
    string_table = 6,
    comment = 13,
    default_sample_type = 14,
};
enum class ValueTypeTag : Tag { type = 1, unit = 2 };
enum class SampleTag : Tag { location_id = 1, value = 2 };
enum class MappingTag : Tag {
    id = 1,
    filename = 5,
    has_functions = 7,
    has_filenames = 8,
    has_line_numbers = 9,
    has_inline_frames = 10,
};
enum class LocationTag : Tag { id = 1, mapping_id = 2, address = 3, line = 4 };
enum class LineTag : Tag { function_id = 1, line = 2 };
enum class FunctionTag : Tag { id = 1, name = 2, filename = 4 };

struct SampleType {
    const char* name;
    const char* unit;
    Counter counter;
};

std::vector<SampleType> sample_types(const StackView& view) {
    constexpr SampleType live_bytes{"inuse_space", "bytes", Counter::live_bytes};
    if (view.only_bytes) {
        return {live_bytes};
    }
    std::vector<SampleType> types{{"alloc_objects", "count", Counter::allocated_blocks},
                                  {"alloc_space", "bytes", Counter::allocated_bytes},
                                  {"inuse_objects", "count", Counter::live_blocks},
                                  live_bytes};
    // Only on request, because some viewers know a heap profile by exactly those four.
    if (view.query.metric == Counter::temporary_blocks) {
        types.push_back({"temporary_objects", "count", Counter::temporary_blocks});
    }
    return types;
}

std::string gzipped(std::string data) {
    constexpr int gzip_window_bits = MAX_WBITS + 16;
    constexpr int memory_level = 8;
    z_stream stream{};
    if (data.size() > INT32_MAX || deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                                                gzip_window_bits, memory_level, 0) != Z_OK) {
        throw Error("the profile is too large for pprof's format");
    }
    std::string out(deflateBound(&stream, data.size()), '\0');
    stream.next_in = reinterpret_cast<Bytef*>(data.data());
    stream.avail_in = static_cast<uInt>(data.size());
    stream.next_out = reinterpret_cast<Bytef*>(out.data());
    stream.avail_out = static_cast<uInt>(out.size());
    const int result = deflate(&stream, Z_FINISH);
    out.resize(stream.total_out);
    deflateEnd(&stream);
    if (result != Z_STREAM_END) {
        throw Error("zlib could not compress the profile");
    }
    return out;
}

/// Each table's entry is written when it is first needed. A message cannot be interrupted, so all
/// that one refers to is looked up before it is opened.
class PprofWriter {
public:
    explicit PprofWriter(const StackView& view)
        : view_(view), types_(sample_types(view)), has_location_(view.table.places().size()) {}

    std::string write() && {
        string_id("");
        for (const SampleType& type : types_) {
            write_sample_type(type);
        }
        profile_.add_int64(ProfileTag::comment, string_id(view_.title));
        // pprof takes the first mapping for the program.
        const std::vector<analysis::Place>& places = view_.table.places();
        const auto in_main = std::find_if(places.begin(), places.end(), [](const auto& place) {
            return place.function == "main";
        });
        if (in_main != places.end()) {
            mapping_id(in_main->object);
        }
        for (const analysis::StackTable::Entry& entry : view_.table.entries()) {
            write_sample(entry);
        }
        return std::move(data_);
    }

private:
    void write_sample_type(const SampleType& type) {
        const std::int64_t name =
            string_id(view_.kind == profile::MemoryKind::heap
                          ? type.name
                          : std::string(name_of(view_.kind)) + "_" + type.name);
        const std::int64_t unit = string_id(type.unit);
        if (type.counter == view_.query.metric) {
            profile_.add_int64(ProfileTag::default_sample_type, name);
        }
        pbf_builder<ValueTypeTag> message(profile_, ProfileTag::sample_type);
        message.add_int64(ValueTypeTag::type, name);
        message.add_int64(ValueTypeTag::unit, unit);
    }

    void write_sample(const analysis::StackTable::Entry& entry) {
        const profile::Counters change = entry.counters - entry.before;
        if (change == profile::Counters{}) {
            return;
        }
        std::vector<std::int64_t> values(types_.size());
        std::transform(types_.begin(), types_.end(), values.begin(),
                       [&](const SampleType& type) { return change[type.counter]; });
        std::vector<std::uint64_t> locations;
        for (const analysis::PlaceId place : view_.places_of(entry.stack)) {
            locations.push_back(location_id(place));
        }
        pbf_builder<SampleTag> message(profile_, ProfileTag::sample);
        message.add_packed_uint64(SampleTag::location_id, locations.begin(), locations.end());
        message.add_packed_int64(SampleTag::value, values.begin(), values.end());
    }

    std::uint64_t location_id(analysis::PlaceId id) {
        const std::size_t index = profile::index_of(id);
        if (!has_location_[index]) {
            has_location_[index] = true;
            write_location(index + 1, view_.table.place(id));
        }
        return index + 1;
    }

    void write_location(std::uint64_t id, const analysis::Place& place) {
        const std::uint64_t mapping = mapping_id(place.object);
        const std::uint64_t function = function_id(place);
        pbf_builder<LocationTag> message(profile_, ProfileTag::location);
        message.add_uint64(LocationTag::id, id);
        message.add_uint64(LocationTag::mapping_id, mapping);
        // An address would keep `-base` from matching a line of one run with that of another.
        message.add_uint64(LocationTag::address, place.function.empty() ? place.address : 0);
        pbf_builder<LineTag> line(message, LocationTag::line);
        line.add_uint64(LineTag::function_id, function);
        line.add_int64(LineTag::line, place.line);
    }

    std::uint64_t mapping_id(const std::string& object) {
        const std::int64_t filename = string_id(object);
        const auto [number, is_new] = mappings_.add(filename);
        if (is_new) {
            pbf_builder<MappingTag> message(profile_, ProfileTag::mapping);
            message.add_uint64(MappingTag::id, number + 1);
            message.add_int64(MappingTag::filename, filename);
            // So that pprof does not look for symbols itself.
            for (const MappingTag tag :
                 {MappingTag::has_functions, MappingTag::has_filenames,
                  MappingTag::has_line_numbers, MappingTag::has_inline_frames}) {
                message.add_bool(tag, true);
            }
        }
        return number + 1;
    }

    std::uint64_t function_id(const analysis::Place& place) {
        const std::int64_t name = string_id(view_.function_of(place));
        const std::int64_t filename = string_id(place.file);
        const auto [number, is_new] = functions_.add({name, filename});
        if (is_new) {
            pbf_builder<FunctionTag> message(profile_, ProfileTag::function);
            message.add_uint64(FunctionTag::id, number + 1);
            message.add_int64(FunctionTag::name, name);
            message.add_int64(FunctionTag::filename, filename);
        }
        return number + 1;
    }

    std::int64_t string_id(const std::string& text) {
        const auto [number, is_new] = strings_.add(text);
        if (is_new) {
            profile_.add_string(ProfileTag::string_table, plain(text));
        }
        return number;
    }

    const StackView& view_;
    std::vector<SampleType> types_;
    std::vector<bool> has_location_;
    Numbering<std::string> strings_;
    Numbering<std::int64_t> mappings_;
    Numbering<std::pair<std::int64_t, std::int64_t>> functions_;
    std::string data_;
    pbf_builder<ProfileTag> profile_{data_};
};

}  // namespace

std::string to_pprof(const StackView& view) {
    return gzipped(PprofWriter(view).write());
}

}  // namespace heapscope::report::exports
