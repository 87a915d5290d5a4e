#include "heapscope/profile/read.h"

#include "heapscope/base/text.h"
#include "heapscope/profile/decompress.h"
#include "heapscope/profile/error.h"
#include "heapscope/profile/massif_parser.h"

namespace heapscope::profile {
namespace {

constexpr int attempts_on_a_live_file = 50;

template <typename Parser>
Profile parse(Parser parser, Source& source, format::Bytes piece) {
    for (; !piece.empty(); piece = source.next()) {
        parser.feed(piece);
        if (parser.finished()) {
            break;
        }
    }
    Profile profile = parser.finish();
    if (source.cut_off() && profile.complete) {
        profile.mark_incomplete("cut off inside its compressed data; read up to there");
    }
    return profile;
}

std::string header_of(const std::string& path) {
    return std::string(first_chars(as_text(open_file(path)->next()), format::header_bytes));
}

/// Repeats `read` until the file's header is the same before and after it. `header` holds the last
/// one seen. The writer changes the header when it thins the file, and an error during thinning
/// does not mean that the file is damaged.
template <typename Read, typename Restart>
void read_until_unchanged(const std::string& path, std::string& header, Read read,
                          Restart restart) {
    for (int attempt = 0; attempt < attempts_on_a_live_file; ++attempt) {
        std::exception_ptr failure;
        try {
            read();
        } catch (const Error&) {
            failure = std::current_exception();
        }
        std::string now = header_of(path);
        if (now == header && failure) {
            std::rethrow_exception(failure);
        }
        if (now == header) {
            return;
        }
        header = std::move(now);
        restart();
    }
    throw Error(path + ": it is being rewritten faster than it can be read; try again");
}

}  // namespace

Profile read_source(std::unique_ptr<Source> source, const std::string& path,
                    const ReadOptions& options) {
    source = decompressed(std::move(source), path);
    const format::Bytes first = source->next();
    const std::string_view text = as_text(first);
    if (text.empty()) {
        throw BlankFile(path + (source->cut_off()
                                    ? ": cut off before its first compressed block ends"
                                    : ": the file is empty"));
    }
    if (format::magic.starts_with(first_chars(text, format::magic.size()))) {
        return parse(ProfileParser(path, options), *source, first);
    }
    if (looks_like_massif(text)) {
        return parse(MassifParser(path, options), *source, first);
    }
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
        throw Error(path +
                    ": byte 0 marks it as UTF-16; convert it with `iconv -f UTF-16 -t UTF-8`");
    }
    throw Error(path + ": not a heapscope profile or a Massif file: at byte 0 there is neither " +
                "the profile's signature nor a 'desc:' line");
}

Profile read_file(const std::string& path, const ReadOptions& options) {
    Profile profile;
    std::string header = header_of(path);
    read_until_unchanged(
        path, header, [&] { profile = read_source(open_file(path), path, options); }, [] {});
    return profile;
}

Content content_of(const std::string& path) {
    try {
        const std::unique_ptr<Source> source = decompressed(open_file(path), path);
        const std::string_view text = as_text(source->next());
        if (text.starts_with(format::magic)) {
            return Content::profile;
        }
        return looks_like_massif(text) ? Content::massif : Content::other;
    } catch (const Error&) {
        return Content::other;
    }
}

Follower::Follower(std::string path) : path_(std::move(path)), header_(header_of(path_)) {
    start_over();
}

bool Follower::poll() {
    bool is_new = false;
    const auto read_more = [&] {
        for (format::Bytes piece = source_->next(); !piece.empty(); piece = source_->next()) {
            parser_->feed(piece);
            is_new = true;
        }
    };
    read_until_unchanged(path_, header_, read_more, [this] { start_over(); });
    return is_new;
}

void Follower::start_over() {
    source_ = open_file(path_);
    parser_ = std::make_unique<ProfileParser>(path_, ReadOptions{});
    ++generation_;
}

}  // namespace heapscope::profile
