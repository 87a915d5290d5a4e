#include "heapscope/native/process/environment.h"

#include <dlfcn.h>
#include <unistd.h>

#include "heapscope/base/text.h"
#include "heapscope/native/session.h"

namespace heapscope::native {
namespace {

using protocol::assigns;
using protocol::value_in;

/// `HEAPSCOPE_NATIVE=...` for the children, or null if they are not followed.
std::atomic<char*> options_entry = nullptr;
/// That entry after a detach, from its second letter on, since the first is overwritten.
std::atomic<const char*> ended_entry = nullptr;
std::string_view own_path;

/// A shell passes on its own copy of the variables, which a detach cannot change.
bool is_of_ended_run(const char* entry) {
    const char* ended = ended_entry;
    return ended != nullptr && assigns(entry, protocol::options_variable) &&
           std::string_view(entry + 1) == ended;
}

char* permanent_copy(TextBuffer text) {
    return const_cast<char*>(create<TextBuffer>(std::move(text))->c_str());
}

/// Edits the array in place, because `setenv` allocates and `main` gets this same array. A null
/// replacement removes the variable.
void replace_in_environment(std::string_view name, char* replacement) {
    char** kept = environ;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        *kept = assigns(*entry, name) ? replacement : *entry;
        kept += *kept != nullptr ? 1 : 0;
    }
    *kept = nullptr;
}

/// A server writes its title over everything from the first argument to the end of the last
/// variable. The profiler's variables are no longer on the stack, so the last one must be another.
void put_highest_variable_last() {
    char** end = environ;
    while (*end != nullptr) {
        ++end;
    }
    if (char** highest = std::max_element(environ, end, std::less<>()); highest != end) {
        std::rotate(highest, highest + 1, end);
    }
}

void remove_first_item(std::string_view variable, std::string_view item) {
    const char* value = value_in(environ, variable);
    std::string_view others = value != nullptr ? value : "";
    if (consume(others, item)) {
        consume(others, ":");
    }
    replace_in_environment(
        variable, others.empty() ? nullptr : permanent_copy(TextBuffer::of(variable, '=', others)));
}

void leave_environment() {
    remove_first_item(protocol::preload_variable, library_path());
    remove_first_item(protocol::tunables_variable, protocol::namespace_tunable);
    replace_in_environment(protocol::options_variable, nullptr);
}

void make_options_entry(std::string_view option_list) {
    TextBuffer entry = TextBuffer::of(protocol::options_variable, '=', option_list);
    if (the_recorder().identity().origin == recorder::Origin::root) {
        for (const TextBuffer& option : the_recorder().identity().handed_on_options()) {
            protocol::append_word(entry, option.view());
        }
    }
    options_entry = permanent_copy(std::move(entry));
}

}  // namespace

std::string_view library_path() {
    if (Dl_info info{}; own_path.empty() && dladdr(&own_path, &info) != 0) {
        own_path = info.dli_fname;
    }
    return own_path;
}

void pass_run_to_children(std::string_view option_list) {
    if (library_path().empty() || !the_settings->trace_children) {
        leave_environment();
    } else {
        make_options_entry(option_list);
        replace_in_environment(protocol::options_variable, options_entry);
    }
    put_highest_variable_last();
}

void pass_attached_run_to_children(std::string_view option_list) {
    // LD_PRELOAD has no way to quote these.
    if (the_settings->trace_children &&
        library_path().find_first_of(": ") == std::string_view::npos) {
        make_options_entry(option_list);
    }
}

// Other threads may be reading the environment, so the variable stays under another name. Without
// it, the library does nothing.
void end_run_for_children() {
    if (char* entry = options_entry.exchange(nullptr);
        value_in(environ, protocol::options_variable) != nullptr && entry != nullptr) {
        *entry = '_';
        ended_entry = entry + 1;
    }
}

ChildEnvironment::ChildEnvironment(char* const* given)
    : given_(given), options_entry_(options_entry) {
    if (options_entry_ == nullptr && ended_entry == nullptr) {
        return;
    }
    while (given != nullptr && given[count_] != nullptr) {
        ++count_;
    }
    if (options_entry_ == nullptr) {
        has_ended_entry_ = std::any_of(given, given + count_, is_of_ended_run);
        return;
    }
    const auto require = [&](std::string_view variable, std::string_view item) {
        const char* value = value_in(given, variable);
        const std::string_view list = value != nullptr ? value : "";
        if (list.find(base_name(item)) == std::string_view::npos) {
            additions_[addition_count_++] = {variable, item, list};
        }
    };
    require(protocol::preload_variable, own_path);
    require(protocol::tunables_variable, protocol::namespace_tunable);
    lacks_options_ = std::none_of(given, given + count_, [](const char* entry) {
        return assigns(entry, protocol::options_variable) && !is_of_ended_run(entry);
    });
}

std::size_t ChildEnvironment::room() const {
    std::size_t text_bytes = 0;
    for (const auto& [variable, item, others] : additions()) {
        text_bytes += variable.size() + item.size() + others.size() + sizeof "=:";
    }
    return text_bytes != 0 || lacks_options_ || has_ended_entry_
               ? entry_room() + text_bytes / sizeof(char*) + 1
               : 0;
}

char* const* ChildEnvironment::build(std::span<char*> room) const {
    if (room.empty()) {
        return given_;
    }
    char** end = std::copy_if(given_, given_ + count_, room.data(), [&](const char* entry) {
        return !is_of_ended_run(entry) &&
               std::ranges::none_of(additions(), [&](const Addition& addition) {
                   return assigns(entry, addition.variable);
               });
    });
    if (lacks_options_) {
        *end++ = options_entry_;
    }
    char* text = reinterpret_cast<char*>(room.data() + entry_room());
    for (const auto& [variable, item, others] : additions()) {
        *end++ = text;
        for (const std::string_view part : std::array<std::string_view, 5>{
                 variable, "=", item, others.empty() ? "" : ":", others}) {
            text = std::ranges::copy(part, text).out;
        }
        *text++ = '\0';
    }
    *end = nullptr;
    return room.data();
}

}  // namespace heapscope::native
