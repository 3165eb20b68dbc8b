#include <filesystem>

#include "base/write_file.h"
#include "tuner/cli/options.h"
#include "tuner/cli/subcommands/open_tuned_file.h"
#include "tuner/cli/subcommands/outputs.h"
#include "tuner/cli/subcommands/subcommands.h"
#include "tuner/formats/tuned_file.h"
#include "tuner/reporting/html/report.h"
#include "tuner/reporting/terminal/print.h"

namespace autotune {

int RunReport(const Options& options) {
  const TunedFile file = OpenTunedFile(options);
  const std::filesystem::path path = options.Text("file").value_or("");
  const std::filesystem::path output =
      options.Text("output").value_or(path.filename().replace_extension("html"));
  RequireOutput(output, FileKind::kReport, options);
  ReplaceFile(output, FormatReport(file, path));
  Print(stderr, "Wrote " + output.string() + '\n');
  return kExitDone;
}

}  // namespace autotune
