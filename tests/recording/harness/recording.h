#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "core/store/session.h"
#include "tests/support/process.h"

namespace gpuline::test {

using Words = std::vector<std::string>;

/// With GPULINE_TEST_DRIVER=real, programs get NVIDIA's driver and not the stand-in.
bool onRealDriver();
/// Then the guest fits only programs that were built with the sanitizer too.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool kSanitized = true;
#else
inline constexpr bool kSanitized = false;
#endif
/// Whether a program with no LD_LIBRARY_PATH finds a driver.
bool machineHasDriver();

std::string recordedProgram(std::string_view name);
std::string workloadProgram(std::string_view name);
std::filesystem::path standinDir();
/// A file in the CUDA toolkit's library folder; empty if it is not there.
std::filesystem::path toolkitLibrary(std::string_view name);

/// The command for the scripted program, whose steps are given with spaces between.
Words puppet(const std::string& steps);

struct NamedEvent {
  Event event;
  Track track;
  std::string name;
  Attributes detail;
};

/// What one run of `gpuline record` left.
struct Recording : RunResult {
  nlohmann::json summary;
  SessionPtr session;

  std::int64_t total(const char* key) const { return summary["totals"][key]; }
  std::int64_t launches() const { return total("kernels") + total("untimed_launches"); }
  std::int64_t counter(const char* name) const { return summary["counters"].value(name, std::int64_t{0}); }
  std::string state() const { return summary["state"]; }
  /// Without what host samples lack, which depends on the machine and on chance.
  Words codes() const;
  Words counterNames() const;
  /// Throws if there is none.
  Diagnosis diagnosis(std::string_view code) const;
  const Process& program() const { return session->processes().at(0); }
  /// Python's garbage collections are sampled by chance, so they are left out unless asked for.
  std::vector<NamedEvent> events(EventKind kind, bool collectionsToo = false) const;
  /// The one event with this name; throws unless there is exactly one.
  NamedEvent only(EventKind kind, std::string_view name) const;
  std::string console(ConsoleStream stream) const;
};

Words namesOf(const std::vector<Unfinished>& unfinished);

/// Records through the real command line, in a folder of its own.
class RecordTest : public testing::Test {
 protected:
  RecordTest();

  std::filesystem::path sessionFile() const { return dir_ / "run.gpuline"; }
  Words recordCommand(const Words& command, const Words& flags = {}) const;
  Recording record(const Words& command, const Words& flags = {}) const;
  /// Records only the NVTX ranges of the puppet's steps.
  Recording annotate(const std::string& steps) const { return record(puppet(steps), {"--trace", "nvtx"}); }
  /// Reads the session that a finished command left.
  Recording collect(const RunResult& result) const;
  /// Waits until the child's standard output has this text.
  static void awaitOutput(const Child& child, std::string_view text);
  /// Waits until the session, still being written, satisfies `condition`.
  void awaitSession(const std::function<bool(const Session&)>& condition) const;
  std::filesystem::path script(std::string_view name, std::string_view content) const;

  TempDir dir_;
  RunOptions options_;
};

/// For what only the stand-in can be made to do.
class StandinTest : public RecordTest {
 protected:
  void SetUp() override;
  void setSwitches(const std::string& switches) { options_.environment["GPULINE_STANDIN"] = switches; }
};

/// Asserts that the session's totals are the counts that a workload printed, and that nothing is amiss.
void expectExactCounts(const Recording& recording);

}  // namespace gpuline::test

/// The recording has exactly these diagnoses, in any order.
#define EXPECT_CODES(recording, ...) \
  EXPECT_THAT((recording).codes(), testing::UnorderedElementsAre(__VA_ARGS__)) << (recording).err
