#include "tuner/report/report.h"
#include "tuner/commands/commands.h"
#include "tuner/commands/outputs.h"
#include "tuner/commands/tuned_command.h"
#include "tuner/output/terminal.h"

namespace autotune {

int RunReport(const Options& options) {
  const TunedFile file = OpenTunedFile(options);
  const std::filesystem::path path = options.Text("file").value_or("");
  const std::filesystem::path output =
      options.Text("output").value_or(path.filename().replace_extension("html"));
  RequireOutput(output, options);
  ReplaceFile(output, FormatReport(file, path));
  Print(stderr, "Wrote " + output.string() + '\n');
  return kExitDone;
}

}  // namespace autotune
