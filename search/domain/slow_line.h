#pragma once

#include <cstdint>
#include <string>

namespace autotune {

// A line of the user's script that takes time which is not the model's, the loader's or the
// optimizer's. The worker shares this header.
struct SlowLine {
  std::string file;
  int64_t line = 0;
  std::string text;
  double seconds = 0;  // In each step.
};

template <typename Visitor>
void Fields(Visitor& v, SlowLine& slow) {
  v.Required("file", slow.file);
  v.Required("line", slow.line);
  v.IfSet("text", slow.text);
  v.Required("seconds", slow.seconds);
}

}  // namespace autotune
