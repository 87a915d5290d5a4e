// The recorder's host for the unit tests: files in memory, and a clock that the test moves.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "heapscope/recorder/mappings/mappings.h"

namespace heapscope::host {

struct FakeWorld {
    std::map<std::string, std::string> files;
    std::vector<std::string> paths_by_descriptor;
    std::string printed;
    std::uint64_t now_us = 0;
    std::uint64_t pid = 100;
    std::size_t page_bytes = 4096;
    std::unique_ptr<recorder::Mappings> mappings = std::make_unique<recorder::Mappings>();
    /// The program's, from address 0 on.
    std::vector<std::uint8_t> memory;
    std::vector<OwnRange> own_memory;
    std::uint64_t released_bytes = 0;
    /// No file can grow past this.
    std::size_t largest_file = SIZE_MAX;
    /// Called with a file's content at each moment at which a kill could leave it.
    std::function<void(const std::string& path, const std::string& content)> on_change;
};

inline FakeWorld world;

}  // namespace heapscope::host
