#include "probes/system/first_use/compiler.h"

#include <fmt/format.h>

#include "base/environment.h"
#include "base/input_error.h"
#include "base/scratch_folder.h"
#include "base/shell_words.h"
#include "base/strings.h"
#include "base/write_file.h"
#include "probes/system/process/process_tree.h"

namespace autotune {
namespace {

constexpr const char* kCompilerTest = R"(#include <version>
#if __cplusplus < 202002L || __cpp_lib_ranges < 201911L
#error "its standard library has no ranges"
#endif
int main() {}
)";

// "" if it builds a program in C++20.
std::string WhyNotCompiler(const std::vector<std::string>& compiler) {
  constexpr double kAnswerSeconds = 120;
  Command command{compiler};
  command.arguments.emplace_back("--version");
  const Captured version = Capture(command, kAnswerSeconds);
  if (!version.succeeded) return fmt::format("{} is not installed", ShellWords(compiler));

  const ScratchFolder scratch;
  ReplaceFile(scratch.path() / "test.cc", kCompilerTest);
  command.arguments.back() = "-std=c++20";
  command.arguments.insert(command.arguments.end(),
                           {scratch.path() / "test.cc", "-o", scratch.path() / "test"});
  const Captured test = Capture(command, kAnswerSeconds);
  if (test.succeeded) return "";
  return fmt::format("{} cannot build C++20 ({})", Split(version.output, '\n').front(),
                     Split(test.output, '\n').front());
}

}  // namespace

std::vector<std::string> FindCompiler() {
  std::vector<std::vector<std::string>> candidates{{"g++"}, {"c++"}, {"clang++"}};
  const std::vector<std::string> chosen = SplitWords(Environment("CXX"));
  if (!chosen.empty()) candidates = {chosen};
  std::string first_problem;
  for (const std::vector<std::string>& compiler : candidates) {
    const std::string problem = WhyNotCompiler(compiler);
    if (problem.empty()) return compiler;
    if (first_problem.empty()) first_problem = problem;
  }
  throw InputError(fmt::format(
      "the worker for the built-in models is built on first use, which takes a C++20 compiler "
      "(GCC 11 or later), and {}{}. Install one with `apt install g++`, `dnf install gcc-c++` or, "
      "without root, `conda install -c conda-forge gxx`; or set CXX to one. Tuning a command of "
      "your own needs no worker",
      chosen.empty() ? "" : "CXX names one that will not do: ", first_problem));
}

}  // namespace autotune
