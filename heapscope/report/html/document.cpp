#include "heapscope/report/html/document.h"

namespace heapscope::report::html {
namespace {

std::string escaped(std::string_view text) {
    std::string out;
    for (const char& c : text) {
        out += c == '&' ? "&amp;" : c == '<' ? "&lt;" : std::string_view(&c, 1);
    }
    return out;
}

}  // namespace

std::string data_element(std::optional<std::size_t> process, const std::string& packed) {
    const std::string id = process ? "process-" + std::to_string(*process) : "run";
    return R"(<script type="text/plain" id="data-)" + id + "\">" + packed + "</script>\n";
}

std::string Document::html() const {
    std::string out;
    std::string_view rest = page_template();
    const auto fill = [&](std::string_view slot, const std::string& content) {
        const std::size_t at = rest.find(slot);
        out.append(rest.substr(0, at)).append(content);
        rest.remove_prefix(at + slot.size());
    };
    fill("@TITLE@", escaped(title));
    fill("@PLAIN_TEXT@", escaped(plain_text));
    fill("@DATA@", data);
    return out.append(rest);
}

}  // namespace heapscope::report::html
