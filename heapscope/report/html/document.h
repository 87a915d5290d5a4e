// The page's markup, around its data.
#pragma once

#include <optional>
#include <string>

namespace heapscope::report::html {

/// assets/page.html with the styles and scripts in it. The build generates this.
std::string_view page_template();

/// The element that holds the packed data of a process, or of the whole run.
std::string data_element(std::optional<std::size_t> process, const std::string& packed);

struct Document {
    std::string title;
    std::string plain_text;  ///< shown where scripts do not run
    std::string data;        ///< elements

    std::string html() const;
};

}  // namespace heapscope::report::html
