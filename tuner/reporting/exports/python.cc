#include <algorithm>
#include <filesystem>
#include <map>
#include <ranges>
#include <regex>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/input_error.h"
#include "base/json.h"
#include "base/read_file.h"
#include "base/strings.h"
#include "search/domain/knob_names.h"
#include "search/domain/knobs.h"
#include "tuner/reporting/exports/exports.h"

namespace autotune {
namespace {

using Lines = std::vector<std::string>;

// The keyword arguments that set the knob in a DataLoader, an optimizer or Keras's compile.
Lines KeywordsFor(const std::string& knob, const Value& value, const Config& config) {
  const std::string truth = value == Value("on") ? "True" : "False";
  if (knob == knob::kStepsPerExecution) return {knob + '=' + ToString(value)};
  if (knob == knob::kJitCompile) return {knob + '=' + truth};
  if (knob == knob::kPrefetch) return {"prefetch_factor=" + ToString(value)};
  if (knob == knob::kFused) return {"fused=" + truth, "foreach=None"};
  if (knob == knob::kPersistentWorkers || knob == knob::kPinMemory) return {knob + '=' + truth};
  if (knob != knob::kWorkers) return {};
  if (value == Value(0))
    return {"num_workers=0", "prefetch_factor=None", "persistent_workers=False"};
  Lines keywords{"num_workers=" + ToString(value)};
  if (Count(config, knob::kPrefetch, 2) == 2) keywords.emplace_back("prefetch_factor=2");
  return keywords;
}

Lines PrecisionLines(const std::string& precision, const std::string& model,
                     const std::string& device) {
  if (precision == "tf32") return {R"(torch.set_float32_matmul_precision("high"))"};
  if (precision != "bf16")
    return {"# Take out the script's torch.autocast, and its setting of TF32."};
  return {fmt::format(R"({0}.forward = torch.autocast("{1}", torch.bfloat16)({0}.forward))", model,
                      device),
          model +
              ".register_forward_hook(lambda module, inputs, output: "
              "torch.utils._pytree.tree_map_only(",
          "    torch.Tensor, lambda t: t.float() if t.dtype is torch.bfloat16 else t, output))"};
}

// The statements that set the knob through the place's variable.
Lines StatementsFor(const std::string& knob, const Value& value, const CodePlace& place,
                    const ExportSource& source) {
  const std::string& name = place.variable;
  const bool is_on = value == Value("on");
  if (knob == knob::kLayout)
    return {fmt::format("{}.to(memory_format=torch.{})", name,
                        value == Value("contiguous") ? "contiguous_format" : "channels_last")};
  if (knob == knob::kCompile) return {name + ".compile()"};
  if (knob == knob::kPrecision) return PrecisionLines(ToString(value), name, source.device);
  if (knob == knob::kCudnnBenchmark)
    return {fmt::format("torch.backends.cudnn.benchmark = {}", is_on ? "True" : "False")};
  if (knob == knob::kRecompute && place.library == "timm")
    return {fmt::format("{}.set_grad_checkpointing({})", name, is_on ? "True" : "False")};
  if (knob == knob::kRecompute) {
    return {name + (is_on ? R"(.gradient_checkpointing_enable({"use_reentrant": False}))"
                          : ".gradient_checkpointing_disable()")};
  }
  const std::string keywords =
      fmt::format("{}", fmt::join(KeywordsFor(knob, value, source.config), ", "));
  if (knob == knob::kFused)
    return {fmt::format("for group in {}.param_groups:", name),
            fmt::format("    group.update({})", keywords)};
  return {
      fmt::format("vars({}).update({})", name, keywords)};  // A loader refuses some assignments.
}

std::string AsComment(const std::string& text) {
  return "# " + std::regex_replace(text, std::regex("[\r\n]"), "$&# ") + '\n';
}

struct Edit {
  Lines keywords;
  Lines statements;
  std::string threads;
};

// The `name` of a call that begins at this line and passes `**name`, or else "".
std::string MappingPassedAt(const std::filesystem::path& file, int64_t line) {
  constexpr int64_t kLongestCall = 2000;
  static const std::regex kMapping(R"([(,]\s*\*\*([\w.]+)\s*[,)])");
  std::string call;
  for (const std::string& text :
       Split(ReadIfPresent(file), '\n') | std::views::drop(std::max<int64_t>(0, line - 1))) {
    call += text.substr(0, text.find('#'));
    if (std::ranges::count(call, '(') <= std::ranges::count(call, ')') ||
        std::ssize(call) > kLongestCall)
      break;
  }
  call.resize(std::min(std::ssize(call), kLongestCall));
  std::smatch match;
  return std::regex_search(call, match, kMapping) ? match.str(1) : "";
}

std::string Written(const std::filesystem::path& directory, const std::string& file, int64_t line,
                    const Edit& edit) {
  const auto heading = [&](const std::string& what) {
    return '\n' + AsComment(fmt::format("{}:{}: {}", file, line, what));
  };
  std::string text;
  if (!edit.threads.empty()) text += heading("set this number of threads") + edit.threads + '\n';
  if (!edit.keywords.empty()) {
    // Python refuses an argument that such a mapping holds too.
    const std::string mapping = MappingPassedAt(directory / file, line);
    const std::string keywords = fmt::format("{}", fmt::join(edit.keywords, ", "));
    text += mapping.empty() ? heading("give this call these arguments") + keywords + '\n'
                            : heading(fmt::format("write this in place of **{}", mapping)) +
                                  fmt::format("**dict({}, {})\n", mapping, keywords);
  }
  if (!edit.statements.empty())
    text +=
        heading("put this before the line") + fmt::format("{}\n", fmt::join(edit.statements, "\n"));
  return text;
}

}  // namespace

std::string ExportPython(Settings& settings) {
  const ExportSource& source = settings.source;
  if (!source.user_command)
    throw InputError(
        "this file was not tuned on a script of yours, so there are no lines to change");
  settings.TakeCommand(/*arguments=*/true);
  const Config switched = settings.Switched();
  Command command = source.command;
  std::map<std::pair<std::string, int64_t>, Edit> edits;
  for (const std::string& knob : KnobsInOrder(switched)) {
    const Value& value = switched.at(knob);
    if (knob == knob::kGpuAllocator) {
      command.environment["PYTORCH_CUDA_ALLOC_CONF"] = "expandable_segments:True";
      settings.Take(knob);
    }
    for (const CodePlace& place : source.user_command->routes.at(knob).places) {
      settings.Take(knob);
      Edit& edit = edits[{place.file, place.line}];
      if (knob == knob::kThreads) {
        edit.threads = fmt::format("torch.set_num_threads({})", ToString(value));
      } else if (place.variable.empty()) {
        std::ranges::copy(KeywordsFor(knob, value, source.config),
                          std::back_inserter(edit.keywords));
      } else {
        for (const std::string& statement : StatementsFor(knob, value, place, source))
          edit.statements.push_back(std::string(place.indent, ' ') + statement);
      }
    }
  }

  std::string text = "# The tuned config without autotune. Start the training with:\n" +
                     AsComment("  " + ShellLine(command));
  if (!command.environment.empty())
    text += "# Do not leave out those variables, since they are part of the tuned config.\n";
  if (edits.empty()) return text + "# No line of the script has to change.\n";
  text += "# Then make these changes. Where a call has one of the arguments already, replace it.\n";
  if (switched.contains(knob::kLayout) && Text(source.config, knob::kFused) == "on") {
    text +=
        "# A fused optimizer needs its state in the layout of the weights. Resume from a "
        "checkpoint\n"
        "# that was saved before these changes with `autotune run`, which converts it.\n";
  }
  // From the last line up, so that a line that is added moves none of those still to come.
  for (const auto& [place, edit] : edits | std::views::reverse)
    text += Written(command.directory, place.first, place.second, edit);
  return text;
}

}  // namespace autotune
