#include "heapscope/native/environment.h"

#include <dlfcn.h>
#include <unistd.h>

#include "heapscope/base/text.h"
#include "heapscope/native/session.h"

namespace heapscope::native {
namespace {

/// `HEAPSCOPE_NATIVE=...` for the children, or null if they are not followed.
char* options_entry = nullptr;
std::string_view own_path;

bool assigns(std::string_view entry, std::string_view name) {
    return consume(entry, name) && entry.starts_with('=');
}

char* lasting(TextBuffer text) {
    return const_cast<char*>(create<TextBuffer>(std::move(text))->c_str());
}

/// In place, because `setenv` allocates and `main` gets the same array. Null removes the variable.
void replace_in_environment(std::string_view name, char* replacement) {
    char** kept = environ;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        *kept = assigns(*entry, name) ? replacement : *entry;
        kept += *kept != nullptr ? 1 : 0;
    }
    *kept = nullptr;
}

void leave_environment() {
    const char* value = value_in(environ, protocol::preload_variable);
    std::string_view others = value != nullptr ? value : "";
    if (consume(others, library_path())) {
        consume(others, ":");
    }
    replace_in_environment(protocol::preload_variable,
                           others.empty()
                               ? nullptr
                               : lasting(TextBuffer::of(protocol::preload_variable, '=', others)));
    replace_in_environment(protocol::options_variable, nullptr);
}

}  // namespace

const char* value_in(char* const* environment, std::string_view name) {
    for (; environment != nullptr && *environment != nullptr; ++environment) {
        if (assigns(*environment, name)) {
            return *environment + name.size() + 1;
        }
    }
    return nullptr;
}

std::string_view library_path() {
    if (Dl_info info{}; own_path.empty() && dladdr(&own_path, &info) != 0) {
        own_path = info.dli_fname;
    }
    return own_path;
}

void hand_on_run(std::string_view option_list) {
    if (library_path().empty() || !the_settings->trace_children) {
        leave_environment();
        return;
    }
    TextBuffer entry = TextBuffer::of(protocol::options_variable, '=', option_list);
    if (the_recorder->identity().origin == recorder::Origin::root) {
        for (const TextBuffer& option : the_recorder->identity().handed_on_options()) {
            protocol::append_word(entry, option.view());
        }
    }
    options_entry = lasting(std::move(entry));
    replace_in_environment(protocol::options_variable, options_entry);
}

ChildEnvironment::ChildEnvironment(char* const* given) : given_(given) {
    if (options_entry == nullptr) {
        return;
    }
    while (given != nullptr && given[count_] != nullptr) {
        ++count_;
    }
    const char* preloads = value_in(given, protocol::preload_variable);
    preloads_ = preloads != nullptr ? preloads : "";
    lacks_library_ = preloads_.find(protocol::library_name) == std::string_view::npos;
    lacks_options_ = value_in(given, protocol::options_variable) == nullptr;
}

std::size_t ChildEnvironment::room() const {
    constexpr std::size_t for_the_rest = 8;
    return lacks_library_ || lacks_options_
               ? count_ + for_the_rest + (own_path.size() + preloads_.size()) / sizeof(char*)
               : 0;
}

char* const* ChildEnvironment::build(std::span<char*> room) const {
    if (room.empty()) {
        return given_;
    }
    char** end = std::copy_if(given_, given_ + count_, room.data(), [&](const char* entry) {
        return !lacks_library_ || !assigns(entry, protocol::preload_variable);
    });
    if (lacks_options_) {
        *end++ = options_entry;
    }
    if (lacks_library_) {
        char* text = reinterpret_cast<char*>(end + 2);
        *end++ = text;
        for (const std::string_view part :
             std::array<std::string_view, 5>{protocol::preload_variable, "=", own_path,
                                             preloads_.empty() ? "" : ":", preloads_}) {
            text = std::ranges::copy(part, text).out;
        }
        *text = '\0';
    }
    *end = nullptr;
    return room.data();
}

}  // namespace heapscope::native
