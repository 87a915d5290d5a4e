#include "tests/unit/fake_host.h"

#include <cerrno>

#include "heapscope/recorder/host.h"

namespace heapscope::host {
namespace {

std::string& content_of(int file) {
    return world.files.at(world.paths_by_descriptor.at(file));
}

void changed(int file) {
    if (world.on_change) {
        world.on_change(world.paths_by_descriptor[file], content_of(file));
    }
}

}  // namespace

int open_file(const char* path, OpenMode mode) {
    const bool exists = world.files.contains(path);
    if (exists && mode == OpenMode::create_new) {
        return -EEXIST;
    }
    if (!exists && mode != OpenMode::create_new && mode != OpenMode::create_or_open) {
        return -ENOENT;
    }
    world.files.try_emplace(path);
    world.paths_by_descriptor.emplace_back(path);
    return static_cast<int>(world.paths_by_descriptor.size()) - 1;
}

void close_file(int /*file*/) {}

std::int64_t read_file(int file, std::span<std::uint8_t> into, std::uint64_t offset) {
    return static_cast<std::int64_t>(
        content_of(file).copy(reinterpret_cast<char*>(into.data()), into.size(), offset));
}

// Like the kernel, it can be stopped only between pages, which are small here.
std::int64_t write_file(int file, std::span<const std::uint8_t> bytes,
                        std::optional<std::uint64_t> offset) {
    constexpr std::size_t page = 512;
    std::string& content = content_of(file);
    const std::size_t at = offset.value_or(content.size());
    if (at >= world.largest_file) {
        return -ENOSPC;
    }
    const std::size_t length = std::min({bytes.size(), page - at % page, world.largest_file - at});
    content.replace(at, length, reinterpret_cast<const char*>(bytes.data()), length);
    changed(file);
    return static_cast<std::int64_t>(length);
}

int truncate_file(int file, std::uint64_t size) {
    content_of(file).resize(size);
    changed(file);
    return 0;
}

bool try_lock_file(int /*file*/) {
    return true;
}

bool can_create_in(const char* /*folder*/) {
    return true;
}

void remove_file(const char* path) {
    world.files.erase(path);
}

std::optional<FileStatus> file_status(const char* path) {
    return world.files.contains(path) ? std::optional{FileStatus{.regular = true}} : std::nullopt;
}

std::optional<FileStatus> file_status(int /*file*/) {
    return FileStatus{.regular = true};
}

std::uint64_t monotonic_us() {
    return world.now_us;
}

std::uint64_t processor_time_us() {
    return world.now_us;
}

std::uint64_t unix_time_us() {
    return world.now_us;
}

std::uint64_t executed_instructions() {
    return world.now_us;
}

std::uint64_t process_id() {
    return world.pid;
}

std::uint64_t parent_process_id() {
    return 1;
}

TextBuffer host_name() {
    return TextBuffer::of("host");
}

ThreadIdentity current_thread() {
    return {world.pid, {}};
}

const char* environment_variable(const char* /*name*/) {
    return nullptr;
}

std::size_t page_bytes() {
    return world.page_bytes;
}

void list_own_memory(Vector<OwnRange>& ranges) {
    ranges.clear();
    ranges.append(world.own_memory);
}

std::size_t read_memory(std::uintptr_t address, std::span<std::uint8_t> into) {
    for (std::uint8_t& byte : into) {
        byte = address < world.memory.size() ? world.memory[address++] : 0;
    }
    return into.size();
}

bool find_resident_pages(std::uintptr_t /*begin*/, std::span<std::uint8_t> /*flags*/) {
    return false;
}

bool has_room_for(std::size_t /*bytes*/) {
    return true;
}

void* map_scratch(std::size_t bytes) {
    return std::calloc(bytes, 1);
}

void unmap_scratch(void* memory, std::size_t /*bytes*/) {
    std::free(memory);
}

std::uint64_t own_released_bytes() {
    return world.released_bytes;
}

std::uint64_t profiler_mapped_bytes() {
    return 0;
}

recorder::Mappings& mappings() {
    return *world.mappings;
}

void lock_mappings() {}
void unlock_mappings() {}
void inspect_now() {}

bool is_readable(std::uintptr_t /*address*/) {
    return true;
}

void release_free_heap() {}

void print_line(std::string_view line) {
    world.printed.append(line).push_back('\n');
}

void describe_code(std::uintptr_t address, SymbolSink& sink) {
    sink.location("f" + std::to_string(address), "program.c", static_cast<std::uint32_t>(address));
}

}  // namespace heapscope::host
