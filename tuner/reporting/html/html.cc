#include "tuner/reporting/html/html.h"

#include <fmt/format.h>

namespace autotune {

std::string Escape(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("&<>\"'").find(c) != std::string_view::npos) {
      escaped += fmt::format("&#{};", int{c});
    } else {
      escaped += static_cast<unsigned char>(c) < ' ' && c != '\n' ? ' ' : c;
    }
  }
  return escaped;
}

std::string Element(std::string_view tag, const std::string& content, std::string_view attributes) {
  return fmt::format("<{0}{1}{2}>{3}</{0}>", tag, attributes.empty() ? "" : " ", attributes,
                     content);
}

std::string Paragraph(std::string_view text, std::string_view attributes) {
  return Element("p", Escape(text), attributes) + '\n';
}

std::string HtmlTable(const std::vector<HtmlRow>& rows) {
  std::string table;
  for (const HtmlRow& row : rows) {
    std::string cells;
    for (const std::string& cell : row.cells)
      cells += Element(table.empty() ? "th" : "td", Escape(cell));
    table += Element("tr", cells, row.stands_out ? R"(class="best")" : "") + '\n';
  }
  return Element("div", Element("table", table), R"(class="scrolls" tabindex="0")") + '\n';
}

}  // namespace autotune
