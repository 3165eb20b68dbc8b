#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace autotune {

// Text as it must be written to stay text, in an element or in a quoted attribute.
std::string Escape(std::string_view text);

// `content` is HTML already; the cells of a table are text.
std::string Element(std::string_view tag, const std::string& content,
                    std::string_view attributes = "");
std::string Paragraph(std::string_view text, std::string_view attributes = "");

struct HtmlRow {
  std::vector<std::string> cells;
  bool stands_out = false;
};

// The first row is the heading. Where the window is narrow, it scrolls by itself.
std::string HtmlTable(const std::vector<HtmlRow>& rows);

}  // namespace autotune
