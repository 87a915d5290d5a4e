#pragma once

#include "heapscope/recorder/identity.h"
#include "heapscope/recorder/output_file.h"
#include "heapscope/recorder/snapshot_table.h"

namespace heapscope::recorder {

/// Writes the recorder's snapshots in Massif's format.
class MassifFile final : massif::Symbols {
public:
    MassifFile(const protocol::Options& options, const Program& program, const Frames& frames,
               const Sites& sites)
        : options_(options), program_(program), frames_(frames), sites_(sites) {}

    /// Replaces the file's content, and returns 0 or an errno value. A file that fills up ends with
    /// a whole snapshot.
    int write(OutputFile& file, std::span<const massif::SnapshotEntry> entries,
              std::span<const SnapshotTable::Difference> differences) const;

private:
    std::uint32_t stack_count() const override { return sites_.stack_count(); }
    std::uint32_t frame(std::uint32_t stack, std::size_t depth) const override;
    std::uint64_t address(std::uint32_t frame) const override;
    std::size_t location_count(std::uint32_t frame) const override;
    Location location(std::uint32_t frame, std::size_t index) const override;

    std::string_view shown_path(std::string_view path) const;

    const protocol::Options& options_;
    const Program& program_;
    const Frames& frames_;
    const Sites& sites_;
};

}  // namespace heapscope::recorder
