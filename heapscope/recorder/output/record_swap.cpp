#include "heapscope/recorder/output/record_swap.h"

namespace heapscope::recorder {

int RecordSwap::read(std::uint64_t offset, std::uint64_t length, Vector<std::uint8_t>& into) const {
    into.clear();
    const auto size = static_cast<std::size_t>(length);
    into.commit(into.spare(size) + size);
    return file_.read_at(offset, into);
}

int RecordSwap::finish(std::uint64_t offset) {
    const std::uint64_t length = file_.size() - offset;
    int error = point_at(offset, 0);
    Vector<std::uint8_t> chunk;
    for (std::uint64_t done = 0; done < length && error == 0; done += chunk.size()) {
        error = read(offset + done, std::min<std::uint64_t>(chunk_bytes, length - done), chunk);
        error = error != 0 ? error : file_.write_at(format::header_bytes + done, chunk);
    }
    return error != 0 ? error : end_at(format::header_bytes + length);
}

int RecordSwap::replace_with(format::Bytes records) {
    if (const int error = begin()) {
        return error;
    }
    // Filler goes first if the copy to the front would otherwise overwrite its own source.
    const std::uint64_t offset =
        std::max<std::uint64_t>(old_end_, format::header_bytes + records.size());
    int error = file_.append(records.first(static_cast<std::size_t>(offset - old_end_)));
    error = error != 0 ? error : file_.append(records);
    if (error != 0) {
        cancel();
        return error;
    }
    return finish(offset);
}

int RecordSwap::point_at(std::uint64_t begin, std::uint64_t end) {
    header_ = {.revision = header_.revision + 1, .records_begin = begin, .records_end = end};
    return file_.write_at(0, format::encode_header(header_));
}

int RecordSwap::end_at(std::uint64_t end) {
    int error = point_at(format::header_bytes, end);
    error = error != 0 ? error : file_.truncate(end);
    return error != 0 ? error : point_at(format::header_bytes, 0);
}

}  // namespace heapscope::recorder
