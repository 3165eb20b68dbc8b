#include "tuner/reporting/html/page.h"

#include <fmt/format.h>

#include "tuner/reporting/html/html.h"

namespace autotune {
namespace {

constexpr const char* kStyleSheet =
#include "report_style.inc"
    ;

}  // namespace

std::string Section(const std::string& id, const std::string& title, const std::string& content) {
  return Element("section", Element("h2", Escape(title)) + '\n' + content,
                 fmt::format(R"(id="{}")", Escape(id))) +
         '\n';
}

std::string FindingList(const std::vector<Finding>& findings) {
  std::string list;
  for (const Finding& finding : findings) {
    list += Element("dt", Escape(finding.kind)) + Element("dd", Escape(finding.message)) + '\n';
  }
  return list.empty() ? Paragraph("None.") : Element("dl", list);
}

std::string Page(const std::string& title, const std::string& body) {
  const std::string head =
      R"(<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
)" + Element("title", Escape("autotune: " + title)) +
      Element("style", kStyleSheet);
  return "<!DOCTYPE html>\n" +
         Element("html", Element("head", head) + '\n' + Element("body", body), R"(lang="en")") +
         '\n';
}

}  // namespace autotune
