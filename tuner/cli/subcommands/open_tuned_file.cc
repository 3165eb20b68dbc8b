#include "tuner/cli/subcommands/open_tuned_file.h"

#include "base/input_error.h"
#include "search/domain/finding.h"
#include "tuner/cli/job_options.h"
#include "tuner/reporting/terminal/print.h"

namespace autotune {

TunedFile OpenTunedFile(const Options& options) {
  const auto path = options.Text("file");
  if (!path) {
    throw InputError("name the tuned file, as in: autotune " + options.subcommand + " tuned.yaml");
  }
  TunedFile file = ReadTunedFile(*path);
  if (options.Has("allow")) AcceptOffer(ReadAllowed(options), file);
  for (const Finding& warning : file.warnings) Warn(warning);
  return file;
}

}  // namespace autotune
