#include "tuner/formats/yaml_limits.h"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>
#include <vector>

#include "base/input_error.h"

namespace autotune {
namespace {

constexpr size_t kMostValues = 500'000;
constexpr size_t kMostDepth = 32;
constexpr size_t kMostKeys = 1000;

class YamlCounter : public YAML::EventHandler {
 public:
  explicit YamlCounter(const std::string& name) : name_(name) {}

  void OnDocumentStart(const YAML::Mark& mark) override { mark_ = mark; }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    OnScalar(mark, "", anchor, "");
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    mark_ = mark;
    NoteKey(value);
    Begin(anchor, {1, value.size()});
    End();
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    mark_ = mark;
    if (!anchored_.contains(anchor)) Fail("an alias stands within what it names");
    Begin(YAML::NullAnchor, anchored_.at(anchor));
    End();
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    mark_ = mark;
    Begin(anchor, {1, 0});
  }
  void OnSequenceEnd() override { End(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    OnSequenceStart(mark, tag, anchor, style);
    open_.back().is_map = true;
  }
  void OnMapEnd() override { End(); }

 private:
  struct Size {
    size_t values = 0;
    size_t bytes = 0;
    size_t depth = 1;
  };
  struct Open {
    YAML::anchor_t anchor;
    Size size;
    bool is_map = false;
    size_t children = 0;
    std::set<std::string> keys;
  };

  void NoteKey(const std::string& text) {
    if (open_.empty() || !open_.back().is_map || open_.back().children % 2 != 0) return;
    if (!open_.back().keys.insert(text).second) Fail(text + " is given twice");
  }

  void Begin(YAML::anchor_t anchor, const Size& size) {
    total_.values += size.values;
    total_.bytes += size.bytes;
    if (open_.size() + size.depth > kMostDepth)
      Fail(fmt::format("it is nested past the limit of {} levels", kMostDepth));
    if (total_.values > kMostValues || total_.bytes > kMostYamlBytes) {
      Fail(fmt::format("with any aliases written out, it passes the limit of {} values or {} MiB",
                       kMostValues, kMostYamlBytes >> 20));
    }
    open_.push_back({anchor, size});
  }

  void End() {
    const Size size = open_.back().size;
    if (open_.back().anchor != YAML::NullAnchor) anchored_[open_.back().anchor] = size;
    open_.pop_back();
    if (open_.empty()) return;
    Open& parent = open_.back();
    parent.size = {parent.size.values + size.values, parent.size.bytes + size.bytes,
                   std::max(parent.size.depth, size.depth + 1)};
    if (++parent.children > 2 * kMostKeys && parent.is_map)
      Fail(fmt::format("a mapping passes the limit of {} keys", kMostKeys));
  }

  [[noreturn]] void Fail(const std::string& cause) const {
    throw InputError(fmt::format("{}:{}: {}", name_, mark_.line + 1, cause));
  }

  const std::string& name_;
  YAML::Mark mark_;
  Size total_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Size> anchored_;
};

}  // namespace

void RequireModestYaml(const std::string& text, const std::string& name) {
  // The scanner may hold a token for each of these before the parser hears of any.
  const auto marks =
      std::ranges::count_if(text, [](char c) { return c == '[' || c == '{' || c == ','; });
  if (static_cast<size_t>(marks) > kMostValues) {
    throw InputError(
        fmt::format("{}: its brackets and commas pass the limit of {} values", name, kMostValues));
  }
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  YamlCounter counter(name);
  while (parser.HandleNextDocument(counter)) {
  }
}

}  // namespace autotune
