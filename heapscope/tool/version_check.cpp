#include "heapscope/tool/version_check.h"

#include "heapscope/base/text.h"
#include "heapscope/base/vector.h"
#include "heapscope/recorder/host.h"
#include "heapscope/tool/command_line.h"
#include "heapscope/tool/core.h"
#include "heapscope/tool/session.h"

namespace heapscope::tool {
namespace {

constexpr std::string_view built_for = HS_VALGRIND_VERSION;

/// Valgrind installs no file that states its version, but each of its tools holds this greeting.
TextBuffer version_in(const char* tool, std::size_t bytes) {
    constexpr std::string_view greeting = "Welcome to Valgrind version ";
    constexpr std::size_t longest_version = 32;
    const int file = host::open_file(tool, host::OpenMode::read);
    if (file < 0) {
        return {};
    }
    Vector<std::uint8_t> buffer;
    std::uint8_t* content = buffer.spare(bytes);
    const std::int64_t length = host::read_file(file, {content, bytes}, 0);
    host::close_file(file);
    std::string_view text(reinterpret_cast<const char*>(content),
                          length > 0 ? static_cast<std::size_t>(length) : 0);
    text = without_first(without_first(text, text.find(greeting)), greeting.size());
    text = first_chars(text, longest_version);
    return TextBuffer::of(first_chars(text, text.find_first_of({" \n\0", 3})));
}

/// Empty if it cannot be told.
TextBuffer installed_version() {
    TextBuffer tool = TextBuffer::of(VG_(libdir), "/none-" HS_VALGRIND_PLATFORM);
    vg_stat status{};
    if (sr_isError(VG_(stat)(tool.c_str(), &status)) != 0) {
        return {};
    }
    // A file of the expected size is taken to be unchanged, which saves reading some megabytes at
    // every start.
    return status.size == HS_VALGRIND_NONE_BYTES
               ? TextBuffer::of(built_for)
               : version_in(tool.c_str(), static_cast<std::size_t>(status.size));
}

[[noreturn]] void ask_for_rebuild(const TextBuffer& finding) {
    refuse(TextBuffer::of("rebuild heapscope: it was built for Valgrind ", built_for, ", but ",
                          finding.view(),
                          ". Run configure in a new build folder, then make install; or build the "
                          "package again.")
               .view());
}

}  // namespace

void refuse_other_valgrind() {
    // An upgrade must not kill the children of a server that is already running.
    if (!the_options->continued_run.empty()) {
        return;
    }
    TextBuffer preload = TextBuffer::of(VG_(libdir), "/vgpreload_core-" HS_VALGRIND_PLATFORM ".so");
    if (!host::file_status(preload.c_str())) {
        ask_for_rebuild(TextBuffer::of(preload.view(), " is gone"));
    }
    const TextBuffer installed = installed_version();
    if (!installed.view().empty() && installed.view() != built_for) {
        ask_for_rebuild(TextBuffer::of("Valgrind is now ", installed.view()));
    }
}

}  // namespace heapscope::tool
