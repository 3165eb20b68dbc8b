#include "probes/system/sandbox/redirect/stopped_call.h"

#include <elf.h>
#include <linux/audit.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstring>
#include "probes/system/sandbox/redirect/refuse_call.h"

namespace autotune {
namespace {

constexpr int kMostArguments = 6;
constexpr uint64_t kWord = sizeof(long);

#ifdef __x86_64__
constexpr uint32_t kArchitecture = AUDIT_ARCH_X86_64;
constexpr int kFirstKeptArgument = 0;

auto& ArgumentIn(auto& all, int index) {
  return *std::array{&all.rdi, &all.rsi, &all.rdx, &all.r10, &all.r8, &all.r9}.at(index);
}
uint64_t NumberIn(const user_regs_struct& all) { return all.orig_rax; }
uint64_t StackIn(const user_regs_struct& all) { return all.rsp; }
void Skip(pid_t /*thread*/, user_regs_struct& all, int64_t result) {
  all.orig_rax = -1;
  all.rax = result;
}
#else
constexpr uint32_t kArchitecture = AUDIT_ARCH_AARCH64;
constexpr int kFirstKeptArgument = 1;  // The first register takes the result.

auto& ArgumentIn(auto& all, int index) { return all.regs[index]; }
uint64_t NumberIn(const user_regs_struct& all) { return all.regs[8]; }
uint64_t StackIn(const user_regs_struct& all) { return all.sp; }
void Skip(pid_t thread, user_regs_struct& all, int64_t result) {
  int none = -1;
  iovec number{&none, sizeof(none)};
  ptrace(PTRACE_SETREGSET, thread, NT_ARM_SYSTEM_CALL, &number);
  all.regs[0] = result;
}
#endif

// Docker's older profiles allow ptrace, but not process_vm_readv.
std::array<char, kWord> WordAt(pid_t thread, uint64_t address) {
  errno = 0;
  const long word = ptrace(PTRACE_PEEKDATA, thread, address, nullptr);
  if (errno != 0) RefuseCall(EFAULT);
  std::array<char, kWord> bytes{};
  std::memcpy(bytes.data(), &word, kWord);
  return bytes;
}

}  // namespace

uint32_t StoppedCall::Architecture() { return kArchitecture; }

StoppedCall::StoppedCall(pid_t thread) : thread_(thread) {
  iovec all{&registers_, sizeof(registers_)};
  ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &all);  // It fails only if the thread was killed.
  unchanged_ = registers_;
}

int64_t StoppedCall::number() const { return static_cast<int64_t>(NumberIn(registers_)); }

uint64_t StoppedCall::Argument(int index) const { return ArgumentIn(unchanged_, index); }

// Whole words are read, so that none reaches into a page that is not there.
std::string StoppedCall::ReadText(uint64_t address) const {
  std::string text;
  for (uint64_t at = address; text.size() < PATH_MAX; at += kWord - at % kWord) {
    const auto word = WordAt(thread_, at - at % kWord);
    const auto* const first = word.begin() + at % kWord;
    const auto* const end = std::find(first, word.end(), '\0');
    text.append(first, end);
    if (end != word.end()) return text;
  }
  RefuseCall(ENAMETOOLONG);
}

std::string StoppedCall::ReadBytes(uint64_t address, size_t count) const {
  std::string bytes;
  for (uint64_t at = address - address % kWord; at < address + count; at += kWord) {
    bytes.append(WordAt(thread_, at).data(), kWord);
  }
  return count == 0 ? "" : bytes.substr(address % kWord, count);
}

void StoppedCall::WriteBytes(uint64_t address, std::string_view bytes) const {
  for (uint64_t at = address; !bytes.empty(); at += kWord - at % kWord) {
    const size_t count = std::min<size_t>(bytes.size(), kWord - at % kWord);
    auto word = count < kWord ? WordAt(thread_, at - at % kWord) : std::array<char, kWord>();
    std::ranges::copy(bytes.substr(0, count), word.begin() + at % kWord);
    bytes.remove_prefix(count);
    long value = 0;
    std::memcpy(&value, word.data(), kWord);
    if (ptrace(PTRACE_POKEDATA, thread_, at - at % kWord, value) != 0) {
      RefuseCall(EFAULT);
    }
  }
}

void StoppedCall::SetArgument(int index, uint64_t value) { ArgumentIn(registers_, index) = value; }

void StoppedCall::PointAt(int index, std::string_view bytes) {
  constexpr uint64_t kRedZone = 128;  // A function may keep data this far below the stack pointer.
  std::string padded(bytes);
  padded.resize((bytes.size() / kWord + 1) * kWord);
  stack_used_ += padded.size();
  const uint64_t address = StackIn(registers_) / kWord * kWord - kRedZone - stack_used_;
  WriteBytes(address, padded);
  SetArgument(index, address);
}

void StoppedCall::Answer(int64_t result) {
  registers_ = unchanged_;
  Skip(thread_, registers_, result);
  is_answered_ = true;
}

void StoppedCall::RestoreArguments(const StoppedCall& before) {
  for (int index = kFirstKeptArgument; index < kMostArguments; ++index) {
    SetArgument(index, before.Argument(index));
  }
}

bool StoppedCall::Commit() const {
  if (std::memcmp(&registers_, &unchanged_, sizeof(registers_)) == 0) return false;
  user_regs_struct changed = registers_;
  iovec all{&changed, sizeof(changed)};
  ptrace(PTRACE_SETREGSET, thread_, NT_PRSTATUS, &all);
  return !is_answered_;
}

}  // namespace autotune
