#include "heapscope/protocol/native.h"

#include "config.h"

#include "heapscope/base/text.h"
#include "heapscope/base/units.h"

namespace heapscope::protocol {
namespace {

/// Accepts those options of Valgrind's core that also make sense in native mode.
bool parse_core_option(std::string_view word, Settings& settings) {
    if (word == "--trace-children=yes" || word == "--trace-children=no") {
        settings.trace_children = word.ends_with("yes");
    } else if (word == "--show-below-main=yes" || word == "--show-below-main=no") {
        settings.options.show_below_main = word.ends_with("yes");
    } else if (consume(word, "--fullpath-after=")) {
        settings.options.full_path_after.push_back(word);
    } else {
        return word == "-q" || word == "--quiet";
    }
    return true;
}

bool can_do_without_valgrind(const Options& options, TextBuffer& cause) {
    struct Need {
        bool given;
        const char* option;
        const char* alternative;
    };
    [[maybe_unused]] constexpr const char* with_zydis =
        "use the macros or `heapscope ctl`. Native mode has it on amd64, if heapscope is built "
        "with libzydis-dev";
    const Need needs[] = {
        {options.stacks, "--stacks=yes", "look at the resident size in the report"},
        {options.pages_as_heap, "--pages-as-heap=yes", "look at the resident size in the report"},
        {options.time_unit == TimeUnit::instructions, "--time-unit=i",
         "use --time-unit=B, which also repeats from run to run"},
#if !defined(HAVE_NATIVE_TRIGGERS)
        {!options.start_at.empty(), "--start-at", with_zydis},
        {!options.stop_at.empty(), "--stop-at", with_zydis},
        {!options.snapshot_at.empty(), "--snapshot-at", with_zydis},
#endif
    };
    for (const Need& need : needs) {
        if (need.given) {
            cause << need.option << " needs Valgrind: leave out --native, or " << need.alternative;
            return false;
        }
    }
    return true;
}

}  // namespace

bool assigns(std::string_view entry, std::string_view name) {
    return consume(entry, name) && entry.starts_with('=');
}

const char* value_in(char* const* environment, std::string_view name) {
    for (; environment != nullptr && *environment != nullptr; ++environment) {
        if (assigns(*environment, name)) {
            return *environment + name.size() + 1;
        }
    }
    return nullptr;
}

bool is_title(std::string_view first_argument, std::string_view executable) {
    return first_argument.find(' ') != std::string_view::npos &&
           base_name(first_argument) != base_name(executable);
}

TextBuffer socket_name_prefix(std::uint64_t pid) {
    return TextBuffer::of("heapscope-", pid, '-');
}

void append_word(TextBuffer& list, std::string_view word) {
    list << word.size() << ':' << word << ' ';
}

Names split_words(std::string_view list) {
    Names words;
    while (const auto length = parse_count(take_until(list, ':'))) {
        list = without_first(list, words.push_back(first_chars(list, *length)).size() + 1);
    }
    return words;
}

bool parse_settings(std::span<const std::string_view> words, Settings& settings,
                    TextBuffer& cause) {
    settings.options.time_unit = TimeUnit::milliseconds;
    for (const std::string_view word : words) {
        const ParseResult result = parse_option(settings.options, word, cause);
        if (result == ParseResult::refused) {
            return false;
        }
        if (result == ParseResult::unknown && !parse_core_option(word, settings)) {
            cause << OneLine{word}
                  << " is not an option of native mode. If it is Valgrind's, leave out --native";
            return false;
        }
    }
    if (!can_do_without_valgrind(settings.options, cause)) {
        return false;
    }
    const char* conflict = finish_options(settings.options);
    cause << (conflict != nullptr ? conflict : "");
    return conflict == nullptr;
}

}  // namespace heapscope::protocol
