#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "heapscope/control/descriptor.h"
#include "heapscope/control/processes.h"
#include "heapscope/native/stopping/system_calls.h"
#include "heapscope/native/symbols/address_space.h"

namespace heapscope::attach {

/// The process is starting, has started another program or has ended. The attach should be retried.
class TargetChanged : public std::runtime_error {
public:
    explicit TargetChanged(const char* cause = "it ended, or started another program")
        : std::runtime_error(cause) {}
};

using native::Mapping;

/// The process to attach to, as `/proc` shows it. It stays tied to the program that was running
/// when it was made: after an `exec`, its memory can be neither read nor written.
class Target final : public native::CallOwner {
public:
    /// Throws std::runtime_error, with the cause, if the caller has no right to it.
    explicit Target(control::Process process);

    const control::Process& process() const { return process_; }
    pid_t pid() const { return process_.pid; }
    /// One of its threads that has not ended.
    pid_t live_thread() const { return live_thread_; }
    std::string path(std::string_view entry) const;

    std::vector<Mapping> mappings() const;
    /// An entry of its auxiliary vector, or 0.
    std::uintptr_t auxiliary_value(unsigned long type) const;

    bool read(std::uintptr_t address, void* into, std::size_t bytes) const override;
    /// Throws `TargetChanged` if it cannot.
    void write(std::uintptr_t address, const void* from, std::size_t bytes) const;
    int descriptor(std::uintptr_t number) const override;

    /// False if another command is attaching to it. The lock lasts as long as this object.
    bool try_lock() const;

private:
    control::Process process_;
    pid_t live_thread_;
    control::Descriptor memory_;
    mutable std::optional<control::Descriptor> copied_descriptor_;
};

/// What follows the key in a file of `KEY: VALUE` lines, such as `status`. Empty if it is missing.
std::string proc_field(const std::string& path, std::string_view key);

/// Why the kernel does not let the caller trace the process.
std::string why_untraceable(const control::Process& process);

}  // namespace heapscope::attach
