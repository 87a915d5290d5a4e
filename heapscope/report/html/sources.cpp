#include "heapscope/report/html/sources.h"

#include <sys/stat.h>

#include <algorithm>
#include <fstream>

#include "heapscope/report/html/writing.h"
#include "heapscope/report/text.h"

namespace heapscope::report::html {
namespace {

constexpr std::size_t context_lines = 3;
constexpr std::size_t most_columns = 240;
constexpr std::size_t most_excerpt_bytes = 1'000'000;
constexpr off_t most_file_bytes = 16 << 20;

/// A profile can name any path, and pages get published, so only what looks like source is read.
bool is_named_like_source(std::string_view path) {
    constexpr std::string_view endings =
        " c h cc hh cp cpp hpp cxx hxx c++ h++ ipp tpp tcc txx inl inc ixx cppm cu cuh hip m mm "
        "f for ftn fpp f77 f90 f95 f03 f08 rs go d zig adb ads pas pp swift nim pyx s y l yy ll ";
    const std::size_t dot = path.rfind('.');
    std::string ending = ' ' + std::string(path.substr(dot + 1)) + ' ';
    for (char& c : ending) {
        c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    }
    return dot != std::string_view::npos && path.find('\0') == std::string_view::npos &&
           std::count(ending.begin(), ending.end(), ' ') == 2 &&
           endings.find(ending) != std::string_view::npos;
}

/// Under a folder, the longest end of the path that exists there is the likeliest.
std::vector<std::string> candidates(const std::string& name,
                                    const std::vector<std::string>& folders,
                                    const std::string& cwd) {
    std::vector<std::string> paths;
    const std::string rooted = '/' + name;
    for (std::size_t at = 0; at != std::string::npos; at = rooted.find('/', at + 1)) {
        for (const std::string& folder : folders) {
            paths.push_back(folder + rooted.substr(at));
        }
    }
    paths.push_back(name.starts_with('/') || cwd.empty() ? name : cwd + rooted);
    return paths;
}

std::string shown_line(std::string_view line) {
    constexpr std::size_t tab_width = 8;
    std::string text;
    for (const char c : line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0))) {
        text.append(c == '\t' ? tab_width - text.size() % tab_width : 1, c == '\t' ? ' ' : c);
    }
    return clip_end(plain(text), most_columns);
}

}  // namespace

Sources::File Sources::load(const std::string& name, const profile::Process& process) const {
    File file;
    if (!is_named_like_source(name)) {
        return file;
    }
    for (const std::string& path : candidates(name, folders_, process.cwd)) {
        struct stat status {};
        if (stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
            status.st_size <= most_file_bytes) {
            std::ifstream in(path);
            for (std::string line; std::getline(in, line);) {
                file.lines.push_back(line);
            }
            file.wanted.resize(file.lines.size());
            file.newer_than_run =
                process.start_unix_us && status.st_mtime > *process.start_unix_us / 1'000'000;
            break;
        }
    }
    return file;
}

void Sources::add_while_room(const std::vector<SourceLine>& lines,
                             const profile::Process& process) {
    for (const SourceLine& line : lines) {
        cut_ = bytes_ >= most_excerpt_bytes;
        if (!cut_) {
            add(line, process);
        }
    }
}

void Sources::add(const SourceLine& wanted, const profile::Process& process) {
    const auto [entry, is_new] = files_.try_emplace(wanted.file);
    File& file = entry->second;
    if (is_new) {
        file = load(wanted.file, process);
    }
    if (wanted.line == 0 || wanted.line > file.lines.size()) {
        return;
    }
    const std::size_t middle = wanted.line - 1;
    const std::size_t end = std::min(file.lines.size(), middle + context_lines + 1);
    for (std::size_t i = middle - std::min(middle, context_lines); i < end; ++i) {
        if (!file.wanted[i]) {
            file.wanted[i] = true;
            file.lines[i] = shown_line(file.lines[i]);
            bytes_ += file.lines[i].size() + sizeof "\"12345\": \"\", ";
        }
    }
}

void Sources::write_fields(JsonWriter& json) const {
    json.key("sources").begin_array();
    for (const auto& [name, file] : files_) {
        if (file.lines.empty()) {
            continue;
        }
        json.begin_object().field("file", plain(name)).field("newer", file.newer_than_run);
        json.key("lines").begin_object();
        for (std::size_t i = 0; i < file.lines.size(); ++i) {
            if (file.wanted[i]) {
                json.field(std::to_string(i + 1), file.lines[i]);
            }
        }
        json.end().end();
    }
    json.end().field("sourcesCut", cut_);
}

}  // namespace heapscope::report::html
