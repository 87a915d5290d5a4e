#pragma once

#include "heapscope/protocol/options.h"
#include "heapscope/recorder/stacks/function_patterns.h"
#include "heapscope/recorder/stacks/strings.h"

namespace heapscope::recorder {

enum class FrameId : std::uint32_t { none = ~0U };

/// The one name that the functions for which `is_below_main` holds are shown under.
inline constexpr std::string_view below_main = "(below main)";
bool is_below_main(std::string_view function);
/// Whether this is the function of glibc's that a coroutine from `makecontext` returns to.
bool is_context_start(std::string_view function);

struct Location {
    StringId function;
    StringId file;
    std::uint32_t line;

    friend bool operator==(const Location&, const Location&) = default;
};

struct Frame {
    /// The address in the object file, which is the same in every process.
    std::uintptr_t address = 0;
    std::uintptr_t run_time_address = 0;
    StringId object = StringId::empty;
    StringId rust_name = StringId::empty;
    std::uint32_t first_location = 0;
    std::uint32_t location_count = 0;
    /// This frame without its allocation functions; `none` if it is one itself.
    FrameId as_innermost = FrameId::none;
    /// The frame of other code that was loaded at this address earlier, if any.
    FrameId predecessor = FrameId::none;
    /// Matches an `--ignore-fn`.
    bool ignored = false;
    /// Its function has a symbol.
    bool named = false;
    /// `main`, or where a thread or a coroutine begins.
    bool outermost = false;
    /// In the executable, and not in a shared library.
    bool in_program = false;
    /// It is one of native mode's wrappers of C library functions, which are left out of every
    /// stack.
    bool is_wrapper = false;
};

/// Code addresses with their names. An address is described when it is first seen, while its
/// library is still loaded. Frames and strings may be read while another thread adds more.
class Frames {
public:
    explicit Frames(const protocol::Options& options)
        : options_(options),
          alloc_functions_(options.alloc_functions),
          ignored_functions_(options.ignored_functions) {}

    FrameId at(std::uintptr_t address) {
        const Binding* binding = by_address_.find(address);
        return binding != nullptr && binding->current ? binding->frame : describe(address);
    }

    /// Call when memory is unmapped or replaced. True if it may have held known code, so that
    /// whatever is cached by address must go.
    bool forget_code(std::uintptr_t begin, std::uintptr_t end);

    const Frame& operator[](FrameId id) const { return frames_[index_of(id)]; }
    std::span<const Location> locations(const Frame& frame) const {
        return locations_.slice(frame.first_location, frame.location_count);
    }

    /// The values of `--alloc-fn` and of `--ignore-fn` that have matched none of the frames.
    protocol::Names unmatched_alloc_functions() const;
    protocol::Names unmatched_ignored_functions() const { return ignored_functions_.unmatched(); }

    Strings strings;

private:
    class Collector;

    struct Binding {
        FrameId frame = FrameId::none;
        bool current = false;
    };

    /// The lowest and highest known address in an object file.
    struct Extent {
        std::uintptr_t lowest = UINTPTR_MAX;
        std::uintptr_t highest = 0;
    };

    FrameId describe(std::uintptr_t address);
    FrameId add(Frame frame);
    FunctionNames names_of(const Frame& frame, std::uint32_t location) const;
    std::uint32_t count_allocator_locations(const Frame& frame);
    bool is_ignored(const Frame& frame);

    const protocol::Options& options_;
    FunctionPatterns alloc_functions_;
    FunctionPatterns ignored_functions_;
    StableVector<Frame> frames_;
    StableVector<Location> locations_;
    WordMap<Binding> by_address_;
    WordMap<Extent> by_object_;
};

}  // namespace heapscope::recorder
