#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace autotune {

// A system call of a traced thread, which is stopped just before or just after it. This is all that
// depends on the processor. Reading and writing the thread's memory throw std::system_error.
class StoppedCall {
 public:
  // The value by which a seccomp filter knows this processor's own calls.
  static uint32_t Architecture();

  explicit StoppedCall(pid_t thread);

  pid_t thread() const { return thread_; }
  int64_t number() const;
  uint64_t Argument(int index) const;
  std::string ReadText(uint64_t address) const;
  std::string ReadBytes(uint64_t address, size_t count) const;
  void WriteBytes(uint64_t address, std::string_view bytes) const;

  void SetArgument(int index, uint64_t value);
  // Puts the bytes on the free part of the thread's stack, and points the argument at them.
  void PointAt(int index, std::string_view bytes);
  // The kernel skips the call, which returns this. An error is the negative errno.
  void Answer(int64_t result);
  // After the call: programs rely on the kernel to leave the arguments' registers alone.
  void RestoreArguments(const StoppedCall& before);
  // Hands the changes to the thread. Returns true if the arguments must be restored afterwards.
  bool Commit() const;

 private:
  pid_t thread_;
  user_regs_struct registers_{};
  user_regs_struct unchanged_{};
  uint64_t stack_used_ = 0;
  bool is_answered_ = false;
};

}  // namespace autotune
