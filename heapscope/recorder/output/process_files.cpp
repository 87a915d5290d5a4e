#include "heapscope/recorder/output/process_files.h"

#include <cerrno>

#include "heapscope/base/text.h"
#include "heapscope/recorder/host.h"
#include "heapscope/recorder/messages.h"

namespace heapscope::recorder {
namespace {

constexpr std::string_view profile_extension = ".hsp";

bool is_device(std::string_view path) {
    return path.starts_with("/dev/") && !path.starts_with("/dev/shm/");
}

bool append_variable(std::string_view name, TextBuffer& path, TextBuffer& cause) {
    const char* value = host::environment_variable(TextBuffer::of(name).c_str());
    if (value == nullptr) {
        cause << "the output file's name needs the environment variable " << name
              << ", which is not set";
        return false;
    }
    path << value;
    return true;
}

}  // namespace

/// A file name with Valgrind's `%p`, `%n`, `%q{VARIABLE}`, `%%` and `~/` filled in.
struct ProcessFiles::Name {
    TextBuffer path;  ///< empty if the file is turned off
    bool has_pid = false;

    bool expand(std::string_view pattern, const Identity& identity, TextBuffer& cause) {
        if (pattern == "none") {
            return true;
        }
        std::string_view rest = pattern;
        bool fine =
            !rest.starts_with("~/") || (consume(rest, "~") && append_variable("HOME", path, cause));
        while (fine && !rest.empty()) {
            if (consume(rest, "%p")) {
                path << identity.pid;
                has_pid = true;
            } else if (consume(rest, "%n")) {
                path << '1';
            } else if (consume(rest, "%%")) {
                path << '%';
            } else if (rest.find('}') != std::string_view::npos && consume(rest, "%q{")) {
                fine = append_variable(take_until(rest, '}'), path, cause);
            } else if (rest[0] == '%') {
                cause << "in the file name '" << pattern
                      << "', % must be followed by p, n, q{VARIABLE} or %";
                fine = false;
            } else {
                path << rest[0];
                rest.remove_prefix(1);
            }
        }
        path = absolute_path(path.view(), identity);
        return fine;
    }

    /// Only the first process of a run may take a fixed name, and replace an older run's file.
    int open(OutputFile& file, const Identity& identity, unsigned attempt,
             OutputFile::Existing existing) const {
        const bool may_replace = identity.origin == Origin::root && identity.rank.value_or(0) == 0;
        if (path.empty()) {
            return 0;
        }
        if (is_device(path.view()) || (may_replace && !has_pid && attempt == 0)) {
            return file.open(path.view(), existing);
        }
        std::string_view stem = path.view();
        const std::string_view extension =
            stem.ends_with(profile_extension) ? profile_extension : std::string_view{};
        stem.remove_suffix(extension.size());
        TextBuffer unique = TextBuffer::of(stem);
        if (!has_pid) {
            unique << '.' << identity.pid;
        }
        if (attempt > 0) {
            unique << '.' << attempt;
        }
        return file.open((unique << extension).view(), OutputFile::Existing::keep);
    }

    void move_to(std::string_view folder) {
        if (!path.empty()) {
            path = TextBuffer::of(folder, '/', base_name(path.view()));
        }
    }
};

TextBuffer absolute_path(std::string_view path, const Identity& identity) {
    if (path.starts_with('/') || identity.base_folder.empty()) {
        return TextBuffer::of(path);
    }
    return TextBuffer::of(identity.base_folder, identity.base_folder.ends_with('/') ? "" : "/",
                          path);
}

bool ProcessFiles::open(const protocol::Options& options, const Identity& identity,
                        TextBuffer& cause) {
    TextBuffer process;
    if (identity.rank) {
        process << identity.host << ".r" << *identity.rank << '.';
    }
    process << identity.pid;

    Name massif_name;
    if (options.out_file.empty()) {
        massif_name = {absolute_path(TextBuffer::of("heapscope.out.", process).view(), identity),
                       true};
    } else if (!massif_name.expand(options.out_file, identity, cause)) {
        return false;
    }
    Name profile_name;
    if (options.profile_file.empty()) {
        const std::string_view beside = massif_name.path.view();
        const TextBuffer name = TextBuffer::of(is_device(beside) ? "" : folder_of(beside),
                                               "heapscope.", process, profile_extension);
        profile_name = {absolute_path(name.view(), identity), true};
    } else if (!profile_name.expand(options.profile_file, identity, cause)) {
        return false;
    }

    if (!claim(massif_name, profile_name, identity, cause)) {
        if (identity.origin == Origin::root) {
            return false;
        }
        // The run is under way: a worker that has dropped its rights must not lose its profile.
        const char* variable = host::environment_variable("TMPDIR");
        const std::string_view folder = variable != nullptr ? variable : "/tmp";
        massif_name.move_to(folder);
        profile_name.move_to(folder);
        if (TextBuffer second_cause; !claim(massif_name, profile_name, identity, second_cause)) {
            return false;
        }
        print_message(
            (cause << ". Process " << identity.pid << " writes to " << folder << " instead.")
                .view());
    }
    const std::string_view path = (profile.is_open() ? profile : massif).path();
    folder_ = TextBuffer::of(is_device(path) ? "" : folder_of(path), '\0');
    announce(options);
    return true;
}

bool ProcessFiles::claim(const Name& massif_name, const Name& profile_name,
                         const Identity& identity, TextBuffer& cause) {
    const std::string_view massif_path = massif_name.path.view();
    if (!massif_path.empty() && !is_device(massif_path) &&
        massif_path == profile_name.path.view()) {
        cause << "--heapscope-out-file and --profile-file both name " << massif_path;
        return false;
    }
    constexpr unsigned max_attempts = 100'000;
    for (unsigned attempt = 0;; ++attempt) {
        OutputFile* last = &massif;
        int error = massif_name.open(massif, identity, attempt, OutputFile::Existing::keep_profile);
        if (error == 0) {
            last = &profile;
            error = profile_name.open(profile, identity, attempt, OutputFile::Existing::replace);
        }
        if (error == 0) {
            return true;
        }
        massif.abandon();
        if (error != EEXIST || attempt == max_attempts) {
            cause << "cannot write " << last->path() << ": " << error_text(error);
            return false;
        }
    }
}

void ProcessFiles::announce(const protocol::Options& options) {
    if (announcements_ < 0 && !options.announce_to.empty()) {
        announcements_ =
            host::open_file(TextBuffer::of(options.announce_to).c_str(), host::OpenMode::append);
    }
    if (announcements_ < 0) {
        return;
    }
    Vector<std::uint8_t> paths;
    for (const OutputFile* file : {&massif, &profile}) {
        if (file->is_open()) {
            const std::string_view path = file->path();
            paths.append({reinterpret_cast<const std::uint8_t*>(path.data()), path.size()});
            paths.push_back(0);
        }
    }
    host::write_file(announcements_, paths, std::nullopt);
}

void ProcessFiles::close() {
    massif.close();
    profile.close();
}

void ProcessFiles::report_failure(const OutputFile& file, int error) {
    if (!std::exchange(failure_reported_, true)) {
        print_message(TextBuffer::of("cannot write ", file.path(), ": ", error_text(error),
                                     ". The program runs on, and what was written stays readable.")
                          .view());
    }
}

}  // namespace heapscope::recorder
