#include "heapscope/launch/announcements.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <set>
#include <system_error>

#include "heapscope/base/text.h"
#include "heapscope/format/framing.h"
#include "heapscope/launch/installation.h"
#include "heapscope/massif/writer.h"

namespace heapscope::launch {
namespace {

constexpr std::size_t most_files_named = 8;

bool is_plain(unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("%+,-./:=@_").find(static_cast<char>(letter)) != std::string_view::npos;
}

/// One word that a shell reads back as `text`, and that a terminal shows as it is.
std::string shell_word(std::string_view text) {
    if (std::all_of(text.begin(), text.end(), is_plain)) {
        return std::string(text);
    }
    std::string body;
    for (const unsigned char letter : text) {
        std::array<char, 8> piece{};
        const bool literal = std::isprint(letter) != 0 && letter != '\'' && letter != '\\';
        std::snprintf(piece.data(), piece.size(), literal ? "%c" : "\\%03o", letter);
        body += piece.data();
    }
    return (body == text ? "'" : "$'") + body + "'";
}

/// `path` as the user would type it in the working folder.
std::string typed(std::string_view path) {
    std::array<char, PATH_MAX> folder{};
    if (getcwd(folder.data(), folder.size()) != nullptr) {
        consume(path, std::string(folder.data()) + "/");
    }
    return shell_word((path.empty() || path.front() == '-' ? "./" : "") + std::string(path));
}

/// A whole profile ends with an end record, and a Massif file with anything but a rule.
bool is_whole(const std::string& path) {
    constexpr std::size_t end_record_bytes = 8;
    std::array<char, massif::rule.size()> last{};
    std::ifstream file(path, std::ios::binary);
    file.seekg(-std::ssize(last), std::ios::end).read(last.data(), last.size());
    if (!is_profile(path)) {
        return std::string_view(last.data(), last.size()) != massif::rule;
    }
    const format::Bytes bytes(reinterpret_cast<const std::uint8_t*>(last.data()), last.size());
    const format::Record record = format::decode_record(bytes.last(end_record_bytes));
    return record.status == format::RecordStatus::ok && record.type == format::RecordType::end;
}

/// The one file that says everything, or else the folders, which stand for their newest run.
std::set<std::string_view> inputs_for(const std::vector<std::string>& files, bool has_other_ranks) {
    std::vector<std::string_view> best;
    std::copy_if(files.begin(), files.end(), std::back_inserter(best), is_profile);
    if (best.empty()) {
        best.assign(files.begin(), files.end());
    }
    if (best.size() > 1 || has_other_ranks) {
        std::transform(best.begin(), best.end(), best.begin(), folder_of);
    }
    return {best.begin(), best.end()};
}

}  // namespace

bool is_profile(const std::string& path) {
    std::array<char, format::magic.size()> start{};
    // A pipe or a terminal would make it wait.
    if (struct stat status{}; stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
        std::ifstream(path, std::ios::binary).read(start.data(), start.size());
    }
    return std::string_view(start.data(), start.size()) == format::magic;
}

Announcements::Announcements() {
    for (const char* folder :
         std::array<const char*, 3>{std::getenv("TMPDIR"), "/tmp", "/dev/shm"}) {
        // The program may change its folder, so a relative path is of no use.
        if (folder == nullptr || folder[0] != '/') {
            continue;
        }
        path_ = std::string(folder) + "/heapscope-run-XXXXXX";
        if (const int file = mkstemp(path_.data()); file >= 0) {
            close(file);
            return;
        }
    }
    throw std::system_error(errno, std::generic_category(),
                            "cannot create a file in $TMPDIR, /tmp or /dev/shm");
}

Announcements::~Announcements() {
    unlink(path_.c_str());
}

bool Announcements::empty() const {
    struct stat status {};
    return stat(path_.c_str(), &status) == 0 && status.st_size == 0;
}

std::vector<std::string> Announcements::files() const {
    std::vector<std::string> files;
    std::set<std::string> seen;
    std::ifstream list(path_, std::ios::binary);
    for (std::string path; std::getline(list, path, '\0');) {
        struct stat status {};
        if (stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
            seen.insert(path).second) {
            files.push_back(path);
        }
    }
    return files;
}

std::string closing_hint(const std::vector<std::string>& files, bool has_other_ranks) {
    if (files.empty()) {
        return {};
    }
    std::string hint;
    for (std::size_t i = 0; i < std::min(files.size(), most_files_named); ++i) {
        hint += (is_whole(files[i]) ? "heapscope: wrote " : "heapscope: wrote only a part of ") +
                typed(files[i]) + "\n";
    }
    if (files.size() > most_files_named) {
        hint += "heapscope: and " + std::to_string(files.size() - most_files_named) + " more\n";
    }
    if (const auto count = std::ranges::count_if(files, std::not_fn(is_whole)); count > 0) {
        hint += "heapscope: " + std::to_string(count) + (count == 1 ? " file is" : " files are") +
                " INCOMPLETE: a process ran out of room, was killed or is still running\n";
    }
    if (has_other_ranks) {
        hint += "heapscope: each other rank writes files of its own\n";
    }
    hint += "heapscope: to read the result: " + shell_word(command_name) + " report";
    for (const std::string_view input : inputs_for(files, has_other_ranks)) {
        hint += " " + typed(input);
    }
    return hint + "\n";
}

}  // namespace heapscope::launch
