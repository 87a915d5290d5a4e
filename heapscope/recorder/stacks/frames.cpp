#include "heapscope/recorder/stacks/frames.h"

#include "heapscope/base/glob.h"
#include "heapscope/base/text.h"
#include "heapscope/recorder/host.h"

namespace heapscope::recorder {
namespace {

constexpr std::string_view allocation_functions[] = {"malloc",
                                                     "calloc",
                                                     "realloc",
                                                     "reallocarray",
                                                     "memalign",
                                                     "posix_memalign",
                                                     "aligned_alloc",
                                                     "valloc",
                                                     "pvalloc",
                                                     "operator new",
                                                     "operator new[]",
                                                     "__builtin_new",
                                                     "__builtin_vec_new",
                                                     "mallocx",
                                                     "rallocx"};

std::string_view bare_name(std::string_view function) {
    return without_parameters(first_chars(function, function.find('@')));
}

bool is_one_of(std::string_view function, std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, bare_name(function)) != 0;
}

bool is_allocation_function(std::string_view function) {
    return std::ranges::count(allocation_functions, bare_name(function)) != 0;
}

bool is_main_or_below(std::string_view function) {
    return is_one_of(function, {"main", below_main}) || is_below_main(function);
}

/// An unwinder can only guess at what lies beyond these.
bool begins_a_stack(std::string_view function) {
    return is_one_of(function, {"clone", "clone3", "thread_start", "__clone", "__clone3"}) ||
           is_context_start(function);
}

}  // namespace

bool is_below_main(std::string_view function) {
    return is_one_of(function, {"__libc_start_call_main", "__libc_start_main", "_start"});
}

// The first name is amd64's, and the second arm64's.
bool is_context_start(std::string_view function) {
    return is_one_of(function, {"__start_context", "__startcontext"});
}

class Frames::Collector final : public host::SymbolSink {
public:
    Collector(Frames& frames, Frame& frame) : frames_(frames), frame_(frame) {}

    void object(std::string_view path, std::uintptr_t bias) override {
        frame_.object = frames_.strings.intern(path);
        frame_.address = frame_.run_time_address - bias;
    }

    void location(std::string_view function, std::string_view file, std::uint32_t line) override {
        locations.push_back({frames_.strings.intern(function), frames_.strings.intern(file), line});
    }

    void rust_name(std::string_view name) override {
        frame_.rust_name = frames_.strings.intern(name);
    }

    Vector<Location> locations;

private:
    Frames& frames_;
    Frame& frame_;
};

FrameId Frames::describe(std::uintptr_t address) {
    Frame frame{.address = address, .run_time_address = address};
    Collector collector(*this, frame);
    host::describe_code(address, collector);
    if (collector.locations.empty()) {
        collector.location({}, {}, 0);
    }
    Extent& extent = by_object_[index_of(frame.object)];
    extent = {std::min(extent.lowest, address), std::max(extent.highest, address)};

    // A library that is loaded again and again keeps its frames, and so its sites.
    Binding& binding = by_address_[address];
    binding.current = true;
    for (FrameId* link = &binding.frame; *link != FrameId::none;) {
        const FrameId id = *link;
        Frame& earlier = frames_[index_of(id)];
        if (earlier.object == frame.object && earlier.address == frame.address &&
            std::ranges::equal(locations(earlier), collector.locations)) {
            *link = earlier.predecessor;
            earlier.predecessor = binding.frame;
            return binding.frame = id;
        }
        link = &earlier.predecessor;
    }
    frame.first_location = static_cast<std::uint32_t>(locations_.append(collector.locations));
    frame.location_count = collector.locations.count();
    frame.predecessor = binding.frame;
    return binding.frame = add(frame);
}

FrameId Frames::add(Frame frame) {
    const std::string_view function = strings[locations(frame).back().function];
    frame.outermost =
        begins_a_stack(function) || (!options_.show_below_main && is_main_or_below(function));
    frame.ignored = is_ignored(frame);
    frame.is_wrapper = base_name(strings[frame.object]).starts_with("libheapscope-native");
    frame.named = !function.empty();
    frame.in_program = !is_shared_library(strings[frame.object]);

    const std::uint32_t stripped = count_allocator_locations(frame);
    if (stripped < frame.location_count) {
        frame.as_innermost = FrameId{frames_.count()};
        if (stripped > 0) {
            Frame trimmed = frame;
            trimmed.first_location += stripped;
            trimmed.location_count -= stripped;
            trimmed.ignored = is_ignored(trimmed);
            frames_.push_back(trimmed);
        }
    }
    frames_.push_back(frame);
    return FrameId{frames_.count() - 1};
}

FunctionNames Frames::names_of(const Frame& frame, std::uint32_t location) const {
    const std::string_view name = strings[locations(frame)[location].function];
    if (location + 1 < frame.location_count) {
        return {.name = name};
    }
    return {name, strings[frame.rust_name], strings[frame.object], frame.address};
}

// This and `is_ignored` never stop at the first match, so that every pattern that matches is marked
// as used.
std::uint32_t Frames::count_allocator_locations(const Frame& frame) {
    std::uint32_t count = 0;
    for (std::uint32_t i = 0; i < frame.location_count; ++i) {
        const FunctionNames function = names_of(frame, i);
        // Whatever is inlined into an allocation function is part of it.
        if (alloc_functions_.match(function) || is_allocation_function(function.name)) {
            count = i + 1;
        }
    }
    return base_name(strings[frame.object]).starts_with("vgpreload_heapscope")
               ? frame.location_count
               : count;
}

bool Frames::is_ignored(const Frame& frame) {
    bool ignored = false;
    for (std::uint32_t i = 0; i < frame.location_count; ++i) {
        ignored = ignored_functions_.match(names_of(frame, i)) || ignored;
    }
    return ignored;
}

// A pattern for a standard allocation function gets no warning, although it never matches in native
// mode, which has no frames for those.
protocol::Names Frames::unmatched_alloc_functions() const {
    protocol::Names patterns = alloc_functions_.unmatched();
    patterns.erase_if([](std::string_view pattern) {
        return std::ranges::any_of(allocation_functions, [&](std::string_view function) {
            return glob_matches(first_chars(pattern, pattern.find('(')), function);
        });
    });
    return patterns;
}

bool Frames::forget_code(std::uintptr_t begin, std::uintptr_t end) {
    if (std::none_of(by_object_.begin(), by_object_.end(), [&](const auto& object) {
            return object.value.lowest < end && object.value.highest >= begin;
        })) {
        return false;
    }
    bool forgot = false;
    for (auto& [address, binding] : by_address_) {
        if (binding.current && begin <= address && address < end) {
            binding.current = false;
            forgot = true;
        }
    }
    for (auto& object : by_object_) {
        if (begin <= object.value.lowest && object.value.highest < end) {
            object.value = {};
        }
    }
    return forgot;
}

}  // namespace heapscope::recorder
