#pragma once

#include <string>
#include <vector>

// Every command and option, for the command line and for job files alike.
namespace autotune {

struct SubcommandSpec {
  std::string name;
  std::string help;
  std::string examples;
  std::string operand;       // FILE, a tuned one, or SHELL: the option of that name in lower case.
  bool takes_words = false;  // Whatever follows --.
};

inline constexpr const char* kModelGroup = "A built-in or saved model";
inline constexpr const char* kTransformersGroup = "A Transformers config";
inline constexpr const char* kCommandGroup = "Your own command";

struct OptionSpec {
  std::string name;   // Canonical, with underscores.
  std::string value;  // What --help shows for the value, or its choices with bars; "" for a switch.
  std::string help;
  std::string group;
  std::vector<std::string> commands;

  bool repeats() const { return name == "set" || name == "baseline" || is_list(); }
  bool is_list() const {
    return name == "env" || name == "map" || name == "keep" || name == "input";
  }
  bool AppliesTo(const std::string& command) const;
  std::string flag() const;
};

const std::vector<SubcommandSpec>& SubcommandTable();
const std::vector<OptionSpec>& OptionTable();
std::vector<std::string> OptionsOfGroup(const std::string& group);

}  // namespace autotune
