#include "heapscope/profile/identity.h"

#include <fmt/format.h>

#include "heapscope/base/text.h"
#include "heapscope/profile/decompress.h"
#include "heapscope/profile/massif_parser.h"

namespace heapscope::profile {
namespace {

std::shared_ptr<const std::string> read_whole(const std::string& path) {
    auto contents = std::make_shared<std::string>();
    const auto source = open_file(path);
    for (format::Bytes piece = source->next(); !piece.empty(); piece = source->next()) {
        const bool is_first = contents->empty();
        contents->append(as_text(piece));
        // An endless stream of something else must fail now, and not when memory runs out.
        if (is_first && !contents->starts_with(format::magic) && !looks_like_massif(*contents) &&
            !is_compressed(*contents)) {
            break;
        }
    }
    return contents;
}

}  // namespace

std::string file_identity(const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 ? fmt::format("{}:{}", status.st_dev, status.st_ino)
                                            : "";
}

std::int64_t written_unix_us(const struct stat& status) {
    return status.st_mtim.tv_sec * 1'000'000 + status.st_mtim.tv_nsec / 1000;
}

Input identify(const std::string& path, const struct stat& status) {
    Input input{.path = path == "-" ? "standard input" : path};
    if (!S_ISREG(status.st_mode)) {
        input.contents = read_whole(path);
    }
    Profile beginning = load(input, {.process_only = true});
    input.has = beginning.has;
    input.process = std::move(beginning.process);
    input.written_unix_us = written_unix_us(status);
    input.unix_us = input.process.start_unix_us.value_or(input.written_unix_us);
    return input;
}

std::set<std::string> massif_files_of(const std::vector<Input>& inputs) {
    std::set<std::string> massif_files;
    for (const Input& input : inputs) {
        const std::string& written = input.process.massif_file;
        if (written.empty()) {
            continue;
        }
        const std::string beside = fmt::format("{}{}", folder_of(input.path), base_name(written));
        const std::string original =
            written.starts_with('/') ? written : input.process.cwd + "/" + written;
        for (const char* suffix : compression_suffixes) {
            massif_files.insert(file_identity(beside + suffix));
            massif_files.insert(file_identity(original + suffix));
        }
    }
    massif_files.erase("");
    return massif_files;
}

void drop_repeats(std::vector<Input>& inputs) {
    std::set<std::string> seen = massif_files_of(inputs);
    std::vector<Input> kept;
    for (Input& input : inputs) {
        const Process& process = input.process;
        std::string identity = input.contents ? input.path : file_identity(input.path);
        if (process.pid && process.start_unix_us) {
            identity =
                fmt::format("{} {} {} {} {} {}", *process.pid, *process.start_unix_us,
                            process.rank.value_or(-1), process.origin, process.host, process.run);
        }
        if (seen.insert(identity).second) {
            kept.push_back(std::move(input));
        }
    }
    inputs = std::move(kept);
}

}  // namespace heapscope::profile
