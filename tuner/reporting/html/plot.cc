#include "tuner/reporting/html/plot.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "tuner/reporting/html/html.h"

namespace autotune {
namespace {

constexpr double kPlotWidth = 420;
constexpr double kPlotHeight = 250;
constexpr double kLeft = 48;
constexpr double kRight = kPlotWidth - 16;
constexpr double kTop = 24;
constexpr double kBottom = kPlotHeight - 38;

std::string Brief(double number) {
  if (number >= 1e7) return fmt::format("{:.4g}M", number / 1e6);
  return number >= 1e5 ? fmt::format("{:.4g}k", number / 1e3) : fmt::format("{:.5g}", number);
}

std::string Label(double x, double y, const char* anchor, const std::string& text) {
  return Element("text", Escape(text),
                 fmt::format(R"(x="{:.1f}" y="{:.1f}" text-anchor="{}")", x, y, anchor));
}

class Axes {
 public:
  explicit Axes(const Plot& plot) {
    constexpr double kMostTicks = 5;
    double highest = 1e-12;
    for (const Plot::Series& series : plot.series) {
      for (const Plot::Point& point : series.points) {
        xs_.insert(point.x);
        highest = std::max(highest, point.y);
      }
    }
    const double decade = std::pow(10, std::floor(std::log10(highest / kMostTicks)));
    for (const double multiple : {10, 5, 2, 1}) {
      if (multiple * decade * kMostTicks >= highest) y_step_ = multiple * decade;
    }
    y_ticks_ = static_cast<int>(std::clamp(std::ceil(highest / y_step_), 1.0, kMostTicks));
  }

  double X(double x) const {
    constexpr double kInset = 10;
    const auto stretch = [&](double count) { return std::log(count + (*xs_.begin() > 0 ? 0 : 1)); };
    const double span = stretch(*xs_.rbegin()) - stretch(*xs_.begin());
    const double share = span > 0 ? (stretch(x) - stretch(*xs_.begin())) / span : 0.5;
    return kLeft + kInset + share * (kRight - kLeft - 2 * kInset);
  }
  double Y(double y) const { return kBottom - y / (y_step_ * y_ticks_) * (kBottom - kTop); }

  std::string Ticks() const {
    constexpr double kLeastApart = 34;
    std::string svg;
    for (int tick = 0; tick <= y_ticks_; ++tick) {
      const double y = Y(tick * y_step_);
      svg += fmt::format(R"(<path class="grid" d="M{} {:.1f}H{}"/>)", kLeft, y, kRight);
      svg += Label(kLeft - 6, y + 4, "end", Brief(tick * y_step_));
    }
    double last = -kLeastApart;
    for (const double x : xs_) {
      if (X(x) - last < kLeastApart) continue;
      last = X(x);
      svg += Label(last, kBottom + 16, "middle", Brief(x));
    }
    return svg;
  }

 private:
  std::set<double> xs_;
  double y_step_ = 1;
  int y_ticks_ = 1;
};

std::string Shapes(const Plot::Series& series, const Axes& axes) {
  std::string svg;
  for (const auto& [x, y, tip] : series.points) {
    svg += series.shape == Plot::kDots
               ? Element("circle", Element("title", Escape(tip)),
                         fmt::format(R"(class="{}" cx="{:.1f}" cy="{:.1f}" r="4.5")", series.style,
                                     axes.X(x), axes.Y(y)))
               : fmt::format("{:.1f},{:.1f} ", axes.X(x), axes.Y(y));
  }
  if (series.shape == Plot::kDots) return svg;
  return fmt::format(R"(<{} class="{}" points="{}"/>)",
                     series.shape == Plot::kBand ? "polygon" : "polyline", series.style, svg);
}

}  // namespace

std::string Draw(const Plot& plot) {
  const Axes axes(plot);
  std::string svg = axes.Ticks() + Label(0, 12, "start", plot.y_label) +
                    Label((kLeft + kRight) / 2, kPlotHeight - 4, "middle", plot.x_label);
  std::string legend;
  for (const Plot::Series& series : plot.series) {
    if (series.points.empty()) continue;
    svg += '\n' + Shapes(series, axes);
    legend += Element("li", Escape(series.label), fmt::format(R"(class="{}")", series.style));
  }
  return Element("svg", svg,
                 fmt::format(R"(viewBox="0 0 {} {}" role="img" aria-label="{} against {}")",
                             kPlotWidth, kPlotHeight, Escape(plot.y_label), Escape(plot.x_label))) +
         Element("ul", legend, R"(class="legend")") + '\n';
}

}  // namespace autotune
