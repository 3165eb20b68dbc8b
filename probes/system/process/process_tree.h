#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "base/environment.h"
#include "base/file_descriptor.h"

namespace autotune {

struct Command {
  std::vector<std::string> arguments;  // Never seen by a shell.
  EnvironmentChanges environment;
  std::filesystem::path directory;  // Empty: the present one.
  // A ProcessTree heeds these two. They hold on this host alone, and are never sent to another.
  std::function<void()> enter;  // The new process calls this first. If it throws, that ends it.
  std::vector<std::filesystem::path> leftovers;  // They are removed when all processes have ended.
};

// The value that the command will see; "" if the variable is not set.
std::string VariableOf(const Command& command, const char* name);

// Where the command will put its temporary files.
std::filesystem::path TemporaryFolder(const Command& command);

// As it would be typed: the variables, then the arguments.
std::string ShellLine(const Command& command);

struct Exit {
  int command = 0;  // Its index among the commands started.
  int wait_status = 0;

  bool clean() const { return wait_status == 0; }
  std::string Describe() const;  // "exited with status 3", "was killed by signal 9 ..."
};

// Replaces this process with the command. Returns only if that fails, with errno set.
void Execute(const Command& command);

// The guard's name in /proc, which its children bear too until they have called exec.
inline constexpr const char* kGuardName = "probe-guard";

// Commands, and everything that they start, for as long as this object lives.
//
// A guard process is their parent and adopts their orphans. When its pipe from autotune closes,
// as it also does if autotune is killed, the guard kills every process under it and removes the
// scratch folder. It signals only its own unreaped children, so never a stranger with a reused id.
class ProcessTree {
 public:
  // The commands' stdout and stderr go to `log`.
  ProcessTree(const std::vector<Command>& commands, const std::filesystem::path& log,
              const std::filesystem::path& scratch);
  ~ProcessTree();
  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;

  pid_t guard() const { return guard_; }

  // The commands that have ended so far, in the order of their ending. Does not block.
  const std::vector<Exit>& Exits();

 private:
  pid_t guard_ = -1;
  FileDescriptor line_;
  std::vector<Exit> exits_;
};

struct Captured {
  bool succeeded = false;
  std::string output;  // With stderr, and how it ended if it failed.
};

// Runs a short command to its end.
Captured Capture(const Command& command, double timeout_seconds);

}  // namespace autotune
