#include "heapscope/attach/file_broker.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>

#include "heapscope/base/text.h"

namespace heapscope::attach {

FileBroker::FileBroker(const protocol::Options& options) {
    std::string folder(options.base_folder);
    folder += folder.ends_with('/') ? "" : "/";
    beginnings_.push_back(folder + "heapscope.");
    for (const std::string_view name : {options.out_file, options.profile_file}) {
        if (name.empty() || name == "none") {
            continue;
        }
        const std::string path = (name.starts_with('/') ? "" : folder) + std::string(name);
        if (name.find('%') == std::string_view::npos) {
            fixed_paths_.push_back(path);
        }
        // A further process or attempt gets a number, before the extension if there is one.
        const std::size_t variable = path.find('%', path.size() - name.size());
        beginnings_.push_back(path.substr(0, std::min(variable, path.rfind(".hsp"))));
        // By default, the profile lies beside the Massif file.
        beginnings_.push_back(std::string(folder_of(path)) + "heapscope.");
    }
}

int FileBroker::create(const std::string& path, bool must_be_new) const {
    const auto begins_with = [&](const std::string& beginning) {
        return path.starts_with(beginning) && path.find('/', beginning.size()) == std::string::npos;
    };
    if (must_be_new ? std::ranges::none_of(beginnings_, begins_with)
                    : std::ranges::count(fixed_paths_, path) == 0) {
        return -EACCES;
    }
    const int flags = O_RDWR | O_CREAT | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC;
    const int file = open(path.c_str(), flags | (must_be_new ? O_EXCL : 0), 0666);
    return file >= 0 ? file : -errno;
}

}  // namespace heapscope::attach
