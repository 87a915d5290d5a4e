#include "heapscope/tool/debug_info/gaps.h"

#include "heapscope/tool/session.h"
#include "heapscope/tool/valgrind.h"

namespace heapscope::tool::debug_info {
namespace {

struct KnownGap {
    const char* object;
    Gap gap;
    bool was_told;
    KnownGap* next;
};

constinit KnownGap* known_gaps = nullptr;

struct Explanation {
    const char* code;
    const char* text;
};

Explanation explain(Gap gap) {
    switch (gap) {
        case Gap::unreadable:
            return {"names-unreadable",
                    "Valgrind could not read its symbols and unwind tables, so its functions are "
                    "missing and their callers may be wrong. Link it with -fuse-ld=bfd, or use "
                    "`heapscope run --native`."};
        case Gap::file_lost:
            return {"names-file-lost",
                    "the file was replaced or put out of reach before it was first needed, so its "
                    "lines are missing and its callers may be wrong. Unset DEBUGINFOD_URLS, and "
                    "every file is read as it is loaded."};
        case Gap::compressed:
            return {"names-compressed",
                    "this Valgrind cannot uncompress its debug sections (zstd), so its lines and "
                    "inlined functions are missing. Link it with "
                    "-Wl,--compress-debug-sections=zlib, or run `objcopy "
                    "--decompress-debug-sections` on it."};
        case Gap::split_file_missing:
            return {"names-split-dwarf",
                    "a .dwo file of it is missing or from another build, so an inlined function's "
                    "lines are shown under its caller's name. Keep the .dwo files where the "
                    "compiler wrote them or beside it, or build without -gsplit-dwarf."};
        case Gap::inlined_names_missing:
            return {"names-inlined",
                    "its debug information lacks the names of some inlined functions. If dwz has "
                    "processed it, install the file that its .gnu_debugaltlink section names."};
        case Gap::damaged:
            break;
    }
    return {"names-damaged",
            "part of its debug information is damaged or of an unknown kind, so lines and inlined "
            "functions may be missing or wrong. Rebuild it with -gdwarf-5 or -gdwarf-4."};
}

void warn(KnownGap& known) {
    known.was_told = true;
    const Explanation explanation = explain(known.gap);
    the_recorder->warn(explanation.code,
                       TextBuffer::of(OneLine{known.object}, ": ", explanation.text).view());
}

}  // namespace

void note_gap(std::string_view object, Gap gap) {
    for (const KnownGap* known = known_gaps; known != nullptr; known = known->next) {
        if (known->object == object && known->gap == gap) {
            return;
        }
    }
    constexpr const char* purpose = "heapscope.gap";
    known_gaps = new (VG_(malloc)(purpose, sizeof(KnownGap)))
        KnownGap{VG_(strdup)(purpose, TextBuffer::of(object).c_str()), gap, false, known_gaps};
}

void warn_of_gaps_in(std::span<const recorder::FrameId> stack) {
    const recorder::Frames& frames = the_recorder->frames();
    for (KnownGap* known = known_gaps; known != nullptr; known = known->next) {
        const std::string_view object = known->object;
        if (!known->was_told && std::ranges::any_of(stack, [&](recorder::FrameId id) {
                return frames.strings[frames[id].object] == object;
            })) {
            warn(*known);
        }
    }
}

}  // namespace heapscope::tool::debug_info
