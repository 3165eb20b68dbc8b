#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace autotune {

// What the hook has learnt of how a script can be given other settings. docs/formats.md explains
// the keys.

struct ScriptFlag {
  std::string name;
  std::vector<std::string> spellings;
  std::string form;   // "separate", "joined", "enables" or "disables".
  std::string value;  // Today's, as Python prints it.
  std::vector<std::string> choices;
};

template <typename Visitor>
void Fields(Visitor& v, ScriptFlag& flag) {
  v.Required("name", flag.name);
  v.Required("spellings", flag.spellings);
  v.Required("form", flag.form);
  v.Always("value", flag.value);
  v.IfSet("choices", flag.choices);
  v.Check(!flag.spellings.empty(), "a flag needs a spelling");
}

// A call in the user's code that can take a setting, or a line at which a variable has it.
struct CodePlace {
  std::string file;
  int64_t line = 0;
  std::string variable;  // It is "" for a call.
  int64_t indent = 0;
  std::string library;  // Whose method sets it, where that matters.
};

template <typename Visitor>
void Fields(Visitor& v, CodePlace& place) {
  v.Required("file", place.file);
  v.Required("line", place.line);
  v.IfSet("variable", place.variable);
  v.IfSet("indent", place.indent);
  v.IfSet("library", place.library);
  v.Check(place.indent >= 0 && place.indent < 1000, "an indent is a count of columns");
}

struct SuitableSwitch {
  std::string knob;
  std::vector<CodePlace> places;
};

template <typename Visitor>
void Fields(Visitor& v, SuitableSwitch& suitable) {
  v.Required("knob", suitable.knob);
  v.IfSet("places", suitable.places);
}

struct ScriptSurvey {
  std::vector<ScriptFlag> flags;
  std::vector<SuitableSwitch> switches;
};

template <typename Visitor>
void Fields(Visitor& v, ScriptSurvey& script) {
  v.Always("flags", script.flags);
  v.Always("switches", script.switches);
}

}  // namespace autotune
