#pragma once

#include "heapscope/recorder/identity.h"
#include "heapscope/recorder/output/output_file.h"
#include "heapscope/recorder/snapshot_table.h"

namespace heapscope::recorder {

/// Writes the recorder's snapshots in Massif's format.
class MassifFile final : massif::Symbols {
public:
    MassifFile(const protocol::Options& options, const Program& program, const Frames& frames,
               const Sites& sites)
        : options_(options), program_(program), frames_(frames), sites_(sites) {}

    /// These two replace the file's content, and return 0 or an errno value. Until the last
    /// snapshot is written, the file ends with the opening rule of the next, which shows that it is
    /// cut off.
    int write_beginning(OutputFile& file) const;
    int write(OutputFile& file, std::span<const massif::SnapshotEntry> entries,
              std::span<const SnapshotTable::Difference> differences) const;

    /// From now on, the header says that the figures have this lack.
    void add_lack(std::string_view code);
    /// From now on, the header identifies the run that the file belongs to.
    void add_run(std::string_view run);

private:
    void add_word(const TextBuffer& word);
    int write_header(OutputFile& file, bool more_follows) const;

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
    TextBuffer words_;  ///< for the header, each with a space after it
};

}  // namespace heapscope::recorder
