// For libFuzzer; scripts/fuzz runs it. An input's first letter chooses the parser. Each may refuse
// with an InputError, and anything else is a fault.

#include <sys/mman.h>

#include <cstdlib>
#include <functional>
#include <map>

#include "base/file_descriptor.h"
#include "base/input_error.h"
#include "base/shell_words.h"
#include "base/strings.h"
#include "base/units.h"
#include "probes/ranks/cluster/launcher.h"
#include "probes/steps/step_feed.h"
#include "probes/workloads/command/user_command.h"
#include "probes/workloads/model/model_file.h"
#include "probes/workloads/table/table.h"
#include "search/domain/knobs.h"
#include "search/domain/observed.h"
#include "tuner/cli/job_file.h"
#include "tuner/cli/options.h"
#include "tuner/cli/tf_cnn_flags.h"
#include "tuner/formats/tuned_file.h"

namespace autotune {
namespace {

class MemoryFile {
 public:
  explicit MemoryFile(const std::string& text) { WriteAll(file_.get(), text); }
  std::string path() const { return "/proc/self/fd/" + std::to_string(file_.get()); }

 private:
  FileDescriptor file_{memfd_create("input", 0)};
};

void FuzzTable(const std::string& text) { FormatTable(ReadTable(MemoryFile(text).path()).rows); }

void FuzzJobFile(const std::string& text) {
  const Options options = ReadJobFile(MemoryFile(text).path(), "tune");
  options.Knobs();
}

void FuzzTunedFile(const std::string& text) {
  const TunedFile file = ReadTunedFile(MemoryFile(text).path());
  WithFileName("", [&] { return RecommendationOf(file); });
}

void FuzzWords(const std::string& text) {
  std::vector<std::string> words = SplitWords(text);
  if (SplitWords(ShellWords(words)) != words) std::abort();
  if (words.empty()) return;
  SplitSrun(words);
  TranslateTfCnnFlags(words);
}

void FuzzPlaceholders(const std::string& text) {
  const UserCommand command{.arguments = Split(text, '\n'), .own_knobs = {"tile"}};
  Instantiate(command, DefaultsOf(command, {}), {}, {});
}

void FuzzEvents(const std::string& text) {
  std::vector<nlohmann::json> events;
  for (const std::string& line : Split(text, '\n')) {
    events.push_back(nlohmann::json::parse(line, nullptr, false));
  }
  StepFeed feed(0, 1, {});
  feed.TakeEvents(events, 1);
  feed.RanksBehind();
  Observed observed = feed.observed();
  feed.ObserveSlowestRank(observed);
  observed.Facts();
}

}  // namespace
}  // namespace autotune

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace autotune;
  static const std::map<char, std::function<void(const std::string&)>> kParsers{
      {'t', FuzzTable},
      {'j', FuzzJobFile},
      {'y', FuzzTunedFile},
      {'w', FuzzWords},
      {'p', FuzzPlaceholders},
      {'e', FuzzEvents},
      {'s', ParseSeconds},
      {'b', ParseBytes},
      {'i', ParseInputSpec},
      {'k', [](const std::string& text) { ParseChoices(std::string("tile"), text); }}};
  const std::string input(data, data + size);
  if (input.empty() || !kParsers.contains(input.front())) return -1;
  try {
    kParsers.at(input.front())(input.substr(1));
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
