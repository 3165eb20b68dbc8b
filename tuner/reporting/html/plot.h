#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace autotune {

// A chart in SVG. Its x are counts, on a scale of doublings; its y start at 0.
struct Plot {
  struct Point {
    double x = 0;
    double y = 0;
    std::string tip;
  };
  enum Shape : uint8_t { kBand, kLine, kDots };
  struct Series {
    Shape shape;
    std::string style;  // A class of the style sheet.
    std::string label;
    std::vector<Point> points;  // Of a band, its outline.
  };

  std::string x_label;
  std::string y_label;
  std::vector<Series> series;
};

// With a legend of the series that have points.
std::string Draw(const Plot& plot);

}  // namespace autotune
