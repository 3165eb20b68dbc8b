#pragma once

#include <map>
#include <string>
#include <vector>

#include "search/domain/config.h"
#include "search/domain/script_survey.h"
#include "search/domain/value.h"

namespace autotune {

// How a knob reaches a user's command. docs/formats.md explains the keys, under `bindings`.
struct Route {
  using Words = std::vector<std::string>;
  static constexpr const char* kFlag = "flag";
  static constexpr const char* kSwitch = "switch";
  static constexpr const char* kAnyCount = "N";  // A key of `words`, in which {} is the count.

  std::string via;  // One of the first two, "placeholder" or "environment".
  Value today;      // With this value the command is left as it is.

  std::string flag;
  // These are taken out of the command. One that ends in `=` goes with its value.
  Words replaces;
  std::map<std::string, Words> words;  // What takes their place, by the knob's value.
  bool is_for_all_replicas = false;

  std::string dataset;  // A loader's switch is for the loaders over this class.
  std::vector<CodePlace> places;

  // True if autotune has found it, and the user has not written it.
  bool is_found() const { return via == kFlag || via == kSwitch; }
};

using Routes = ByKnob<Route>;

template <typename Visitor>
void Fields(Visitor& v, Route& route) {
  v.Required("via", route.via);
  if (!v.When(route.is_found())) return;
  v.IfSet("flag", route.flag);
  v.Required("today", route.today);
  v.IfSet("replaces", route.replaces);
  v.IfSet("words", route.words);
  v.IfSet("for_all_replicas", route.is_for_all_replicas);
  v.IfSet("dataset", route.dataset);
  v.IfSet("places", route.places);
}

}  // namespace autotune
