#include "heapscope/recorder/output/massif_file.h"

#include "heapscope/base/text.h"
#include "heapscope/format/lacks.h"

namespace heapscope::recorder {

void MassifFile::add_lack(std::string_view code) {
    add_word(TextBuffer::of(format::massif_lack_prefix, code, ' '));
}

// The id is hashed, because a launcher may put any characters in it.
void MassifFile::add_run(std::string_view run) {
    add_word(TextBuffer::of(format::massif_run_prefix, hash_of_text(run), ' '));
}

void MassifFile::add_word(const TextBuffer& word) {
    if (words_.view().find(word.view()) == std::string_view::npos) {
        words_ << word;
    }
}

int MassifFile::write_header(OutputFile& file, bool more_follows) const {
    Vector<std::string_view> words;
    words.append(options_.given);
    for (std::string_view rest = words_.view(); !rest.empty();) {
        words.push_back(take_until(rest, ' '));
    }
    TextBuffer text;
    massif::write_header({words, program_.arguments, name_of(options_.time_unit)}, text);
    text << (more_follows ? massif::rule : "");
    const int error = file.truncate(0);
    return error != 0 ? error : file.append(text.view());
}

int MassifFile::write_beginning(OutputFile& file) const {
    return write_header(file, true);
}

int MassifFile::write(OutputFile& file, std::span<const massif::SnapshotEntry> entries,
                      std::span<const SnapshotTable::Difference> differences) const {
    int error = write_header(file, !entries.empty());
    TextBuffer text;
    massif::Writer writer(*this, options_.threshold, options_.pages_as_heap);
    Vector<std::int64_t> site_bytes;
    Vector<massif::WeighedStack> stacks;
    std::size_t applied = 0;
    for (const massif::SnapshotEntry& entry : entries) {
        if (error != 0) {
            break;
        }
        stacks.clear();
        if (entry.snapshot.tree != massif::Tree::empty) {
            site_bytes.grow_to(sites_.count());
            for (; applied < entry.position; ++applied) {
                site_bytes[index_of(differences[applied].site)] += differences[applied].bytes;
            }
            // Massif counts the places that hold nothing, too.
            for (std::uint32_t site = sites_.inherited_count(); site < entry.site_count; ++site) {
                if (const Sites::Site& place = sites_[SiteId{site}]; place.flags == 0) {
                    stacks.push_back(
                        {index_of(place.stack), static_cast<std::uint64_t>(site_bytes[site])});
                }
            }
        }
        text.clear();
        writer.write(entry.snapshot, stacks, text);
        text << (&entry != &entries.back() ? massif::rule : "");
        // The snapshot's opening rule was already written at the end of the previous piece.
        error = file.append(without_first(text.view(), massif::rule.size()));
    }
    return error;
}

std::uint32_t MassifFile::frame(std::uint32_t stack, std::size_t depth) const {
    const std::span<const FrameId> frames = sites_.frames(StackId{stack});
    return depth < std::min<std::size_t>(frames.size(), options_.depth) ? index_of(frames[depth])
                                                                        : no_frame;
}

/// Massif prints run-time addresses. Random ones would keep two files from being compared.
std::uint64_t MassifFile::address(std::uint32_t frame) const {
    const Frame& found = frames_[FrameId{frame}];
    return program_.has_random_layout ? found.address : found.run_time_address;
}

std::size_t MassifFile::location_count(std::uint32_t frame) const {
    return frames_[FrameId{frame}].location_count;
}

massif::Symbols::Location MassifFile::location(std::uint32_t frame, std::size_t index) const {
    const Frame& found = frames_[FrameId{frame}];
    const recorder::Location& location = frames_.locations(found)[index];
    const Strings& strings = frames_.strings;
    return {strings[location.function], shown_path(strings[location.file]), location.line,
            strings[found.object]};
}

/// Shortens a path as Valgrind's `--fullpath-after` does.
std::string_view MassifFile::shown_path(std::string_view path) const {
    if (options_.full_path_after.empty()) {
        return base_name(path);
    }
    for (const std::string_view marker : options_.full_path_after) {
        if (const std::size_t at = folder_of(path).find(marker); at != std::string_view::npos) {
            path = without_first(path, at + marker.size());
            break;
        }
    }
    consume(path, "./");
    return path;
}

}  // namespace heapscope::recorder
