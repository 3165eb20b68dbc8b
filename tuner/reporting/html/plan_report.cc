#include "tuner/reporting/html/plan_report.h"

#include <vector>

#include "tuner/reporting/html/html.h"
#include "tuner/reporting/html/page.h"
#include "tuner/reporting/terminal/job_text.h"
#include "tuner/reporting/terminal/plan_text.h"

namespace autotune {
namespace {

std::string TableOfRows(const PlanRows& rows) {
  std::vector<HtmlRow> html;
  for (std::vector<std::string> cells : rows) {
    if (cells.front().starts_with("  "))
      cells.front().replace(0, 2, "\u2003");  // It stays indented.
    html.push_back({cells});
  }
  return HtmlTable(html);
}

}  // namespace

std::string FormatPlanReport(const PlanRecord& record) {
  std::string body =
      Element("header",
              Paragraph(DescribeWorkload(record.workload), R"(class="note")") +
                  Element("h1", "An estimate") + Paragraph(kPlanCaveat, R"(class="warning")") +
                  TableOfRows(RowsOfGpus(record.plans)),
              R"(id="verdict")");
  for (const GpuPlan& plan : record.plans) {
    body += Section("on-" + plan.type.name, GpusOf(plan),
                    Paragraph(PlanHeadline(plan)) + TableOfRows(RowsOfPlan(plan)));
  }
  return Page("an estimate", body + Section("findings", "Findings", FindingList(record.findings)));
}

}  // namespace autotune
