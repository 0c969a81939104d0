#include "collector/host/sample/process_stacks.h"

#include <fmt/core.h>
#include <sys/syscall.h>

#include <algorithm>
#include <climits>

#include "collector/host/sample/code_file.h"
#include "collector/host/sample/unwinder.h"
#include "collector/host/system/proc.h"
#include "collector/wire/clock.h"
#include "collector/wire/system_text.h"

namespace gpuline::host {
namespace {

/// Otherwise the interpreter is linked into a program that has code of its own.
bool isOnlyPython(std::string_view name) {
  return name.starts_with("libpython") || name.starts_with("python");
}

RawStackPtr sharedStack(RawStack stack) {
  return stack.empty() ? nullptr : std::make_shared<const RawStack>(std::move(stack));
}

}  // namespace

pid_t innerIdOf(pid_t process, pid_t thread) {
  const std::string status = readStart(fmt::format("/proc/{}/task/{}/status", process, thread));
  const std::size_t line = status.find("\nNSpid:");
  if (line == std::string::npos) return thread;
  return static_cast<pid_t>(
      std::strtol(&status[status.rfind('\t', status.find('\n', line + 1))], nullptr, 10));
}

std::optional<BlockedCall> blockedCallOf(pid_t process, pid_t thread) {
  // "running", or the call's number, its arguments, and the two registers. In a page fault the number is -1.
  BlockedCall call{readStart(fmt::format("/proc/{}/task/{}/syscall", process, thread), 256)};
  const std::vector<std::string> words = wire::splitAt(call.line, ' ');
  if (words.size() < 3) return std::nullopt;
  const auto number = [&](std::size_t index) { return std::strtoull(words[index].c_str(), nullptr, 0); };
  call.futex = number(0) == SYS_futex ? number(1) : 0;
  call.sp = number(words.size() - 2);
  call.pc = number(words.size() - 1);
  return call.pc != 0 ? std::optional(call) : std::nullopt;
}

void ProcessStacks::addCode(const MappedCode& code) {
  space_.add(code);
  if (!interpreter_ && code.inode != 0) seekPythonAt_ = 0;
}

void ProcessStacks::reloadCode() {
  space_.reload();
  const AddressSpace::Mapping* mapping = interpreter_ ? space_.at(interpreterAddress_) : nullptr;
  if (mapping != nullptr && mapping->file == interpreter_) return;
  if (std::exchange(interpreter_, nullptr)) examined_.clear();
  python_.reset();
  seekPythonAt_ = 0;
}

void ProcessStacks::forgetCode() {
  space_.clear();
  examined_.clear();
  interpreter_.reset();
  python_.reset();
}

void ProcessStacks::findPython() {
  static constexpr auto kSymbols =
      std::to_array<std::string_view>({"Py_Initialize", "_PyRuntime", "Py_Version", "Py_NewRef"});
  for (const auto& [start, known] : space_.all()) {
    if (interpreter_) break;
    const std::string_view name = std::string_view(known.code.path).substr(known.code.path.rfind('/') + 1);
    if (!isOnlyPython(name) && name.find(".so") != std::string_view::npos) continue;
    const AddressSpace::Mapping& mapping = *space_.at(start);
    if (!mapping.file || !examined_.insert(mapping.file).second) continue;
    pythonSymbols_ = mapping.file->exported(kSymbols);
    if (!pythonSymbols_.contains("Py_Initialize")) continue;
    for (auto& [symbol, address] : pythonSymbols_) address += mapping.bias;
    interpreter_ = mapping.file;
    interpreterAddress_ = start;
  }
  if (!interpreter_) return;
  const auto runtime = pythonSymbols_.find("_PyRuntime");
  // The one symbol came with 3.10, and the other with 3.11.
  int minor = pythonSymbols_.contains("Py_NewRef") ? 10 : 0;
  if (const auto version = pythonSymbols_.find("Py_Version"); version != pythonSymbols_.end())
    minor = static_cast<int>(memory_.pointer(version->second) >> 16 & 0xffff) - 0x300;
  const std::optional<PythonLayout> layout =
      runtime != pythonSymbols_.end() ? pythonLayout(minor, memory_, runtime->second) : std::nullopt;
  if (layout) python_.emplace(memory_, pid_, runtime->second, *layout);
}

void ProcessStacks::begin(pid_t thread, Time now) {
  memory_.lookAt(thread);  // The main thread may have left.
  if (python_ || now < seekPythonAt_) return;
  findPython();
  // The loader may not have mapped the interpreter's data yet.
  seekPythonAt_ = interpreter_ ? now + 2 * wire::kMillisecond : kTimeLimit;
}

void ProcessStacks::markCollection(Thread& thread, bool running, Time now) {
  if (!python_->isCollecting()) {
    collector_ = 0;
    return;
  }
  // A finalizer runs Python code, and may let other threads have the GIL.
  if (collector_ == 0 && running && !thread.python.frames.empty() &&
      (python_->freeThreaded() || python_->gilHolder(now) == thread.innerId)) {
    collector_ = thread.id;
    collectorDepth_ = SIZE_MAX;
  }
  if (collector_ != thread.id || thread.python.frames.empty()) return;
  collectorDepth_ = std::min(collectorDepth_, thread.python.frames.size());
  thread.python.frames.insert(thread.python.frames.begin() + static_cast<std::ptrdiff_t>(collectorDepth_),
                              {.role = FrameRole::Collection,
                               .stackAddress = thread.python.frames[collectorDepth_ - 1].stackAddress});
}

void ProcessStacks::readPython(Thread& thread, const RawStack& native, bool running, Time now) {
  const bool inInterpreter =
      interpreter_ && std::ranges::find(native, interpreter_, &RawFrame::file) != native.end();
  if (!python_) {
    thread.python = thread.earlierPython = {};
    // An interpreter that has only been loaded is not yet known to be of an unknown kind.
    if (!inInterpreter || !memory_.get<char>(interpreterAddress_)) return;
    findPython();
    if (!python_) {
      memory_.lookAgain();
      if (!memory_.get<char>(interpreterAddress_)) return;  // The process has ended.
      gaps_.unknownPython = true;
      ++gaps_.unreadPython;
      return;
    }
  }
  if (std::exchange(thread.pythonReadAt, now) == now) return;
  std::optional<RawStack> frames = python_->stackOf(thread.innerId, now, inInterpreter);
  thread.earlierPython = thread.python;
  thread.samplesInPass = 0;
  if (!frames) {
    ++gaps_.unreadPython;
    return;
  }
  thread.python = {std::move(*frames), running};
  markCollection(thread, running, now);
}

RawStack ProcessStacks::merge(const RawStack& native, const RawStack& python) {
  gaps_.memoryRefused = gaps_.memoryRefused || memory_.refused();
  const bool incomplete = !native.empty() && native.front().role == FrameRole::Incomplete;
  gaps_.incomplete += incomplete ? 1 : 0;
  auto frame = native.begin();
  // What every stack begins with tells nothing: the entry point, and the C library's calls up to `main`.
  if (!incomplete && native.size() > 1) {
    const auto own = std::find_if(frame + 1, native.end(),
                                  [](const RawFrame& one) { return !one.file || !one.file->isCLibrary(); });
    frame = own != native.end() ? own : native.end() - 1;
  }
  if (incomplete && !python.empty()) ++frame;

  const bool hidesInterpreter = python_ && isOnlyPython(interpreter_->name());
  RawStack merged;
  merged.reserve(native.size() + python.size() + 1);
  auto next = python.begin();
  for (; frame != native.end(); ++frame) {
    for (; next != python.end() && next->stackAddress >= frame->stackAddress; ++next) merged.push_back(*next);
    if (!hidesInterpreter || frame->file != interpreter_) {
      merged.push_back(*frame);
    } else if (merged.empty() && python.empty()) {
      merged.push_back({.file = interpreter_});  // It is starting or ending.
    }
  }
  // Python frames that lie deeper than the sample was were entered after it, or are on another stack.
  if (next == python.begin()) merged.insert(merged.begin(), python.begin(), python.end());
  return merged;
}

RawStackPtr ProcessStacks::ofSample(Thread& thread, const PerfRecord& sample, Time now) {
  // In the middle of an exec or an exit there is no stack, or no code.
  if (sample.stack.empty() || space_.at(sample.registers->pc()) == nullptr) return nullptr;
  begin(thread.id, now);
  constexpr int kNear = 3;
  const int toLater = sample.laterSamples.value_or(INT_MAX);
  const bool recent = toLater <= kNear || now - sample.time < kNear * wire::kMillisecond;
  thread.native = Unwinder(space_, memory_).fromSample(*sample.registers, sample.stack, recent);
  readPython(thread, thread.native, sample.laterSamples.has_value(), now);
  // The sample lies between two readings of Python's frames. It takes the nearer, if no wait lies between.
  ++thread.samplesInPass;
  const int toEarlier = thread.earlierPython.running ? thread.samplesInPass : INT_MAX;
  RawStack python = toLater <= toEarlier ? thread.python.frames : thread.earlierPython.frames;
  if (std::min(toEarlier, toLater) > kNear)
    python = commonCallers(thread.earlierPython.frames, thread.python.frames);
  return sharedStack(
      merge(thread.native, pythonFramesAt(thread.native, std::move(python), interpreter_.get())));
}

RawStackPtr ProcessStacks::ofBlocked(Thread& thread, const BlockedCall& call, Time now) {
  if (space_.at(call.pc) == nullptr) return nullptr;
  begin(thread.id, now);
  const RawStack native = Unwinder(space_, memory_).fromBlocked(call.pc, call.sp);
  thread.pythonReadAt = 0;
  readPython(thread, native, false, now);
  if (blockedCallOf(pid_, thread.id).value_or(BlockedCall{}).line != call.line) return nullptr;  // It woke.
  if (thread.native.empty()) thread.native = native;
  RawStack stack = merge(native, thread.python.frames);
  const bool forGil = python_ && python_->isInGil(call.futex);
  // How the interpreter waits is its own affair.
  while (forGil && stack.size() > 1 && stack.back().file && stack.back().file->isCLibrary()) stack.pop_back();
  stack.push_back({forGil ? FrameRole::GilWait : FrameRole::Blocked});
  return sharedStack(std::move(stack));
}

RawStackPtr ProcessStacks::ofUnsampled(Thread& thread, bool inKernel, Time now) {
  begin(thread.id, now);
  const RawStack native = inKernel ? Unwinder(space_, memory_).fromSystemCall(thread.native) : RawStack();
  readPython(thread, native, true, now);
  return sharedStack(merge(native, thread.python.frames));
}

pid_t ProcessStacks::gilHolder(Time now) {
  begin(pid_, now);
  return python_ ? python_->gilHolder(now) : 0;
}

void ProcessStacks::checkAccess() {
  if (space_.all().empty()) return;
  memory_.lookAt(pid_);
  memory_.get<char>(space_.all().begin()->first);
  gaps_.memoryRefused = gaps_.memoryRefused || memory_.refused();
}

SampleGaps ProcessStacks::takeGaps() { return std::exchange(gaps_, {}); }

}  // namespace gpuline::host
