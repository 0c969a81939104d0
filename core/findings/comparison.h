#pragma once

#include <array>

#include "core/analysis/scope.h"
#include "core/analysis/steps.h"

namespace gpuline {

enum class Verdict : std::uint8_t { Faster, Slower, Same };
/// "faster", "slower", "same"
std::string_view verdictKey(Verdict verdict);

/// One of the two runs.
struct ComparedRun {
  Steps steps;               ///< Empty where whole runs are compared.
  std::int64_t samples = 0;  ///< The steps after the warm-up, or 1 for a whole run.
  double time = 0;           ///< Of a step, or of the whole run, in nanoseconds.
  double spread = 0;         ///< The standard deviation of its steps.
  Time anchor = 0;           ///< The moment to align its timeline by: the start of what was compared.
};

/// A kernel, or a kind of copy, in one or both runs.
struct WorkChange {
  struct Side {
    std::string name;  ///< Empty if the run has no such work.
    Time total = 0;    ///< In the whole scope.
    std::int64_t calls = 0;
    double perStep = 0;       ///< Nanoseconds in a step, or `total` where whole runs are compared.
    double callsPerStep = 0;  ///< In the same unit.

    double perCall() const { return callsPerStep > 0 ? perStep / callsPerStep : 0; }
  };
  Side before, after;
  bool significant = false;

  const std::string& name() const { return after.name.empty() ? before.name : after.name; }
  double change() const { return after.perStep - before.perStep; }
};

/// An operator or a category of kernels, before and after: in a step, or in the whole run.
struct GroupChange {
  std::string name;
  std::array<double, 2> times{};  ///< On the GPU, in nanoseconds.
  std::array<double, 2> calls{};

  double change() const { return times[1] - times[0]; }
};

/// A part of a device's time. The parts add up to the step or the run.
struct PartChange {
  std::string key;  ///< "compute", "graphs", "communication", "copies", or an idle cause's key.
  std::string label;
  bool idle = false;
  double before = 0;  ///< Nanoseconds in a step, or in the whole run; the mean over devices.
  double after = 0;
  std::string site;  ///< Of idle time: the call, range or operator with most of the change, if one has.
};

/// One kind of a serving engine's steps.
struct KindChange {
  std::optional<StepKind> kind;
  std::array<std::int64_t, 2> steps{};  ///< Before and after.
  /// Its share of both runs' steps. 0 if a run lacks the kind, or their batches are too unlike to compare.
  double weight = 0;
  std::array<double, 2> times{};  ///< The mean step, brought to one size of batch.
  std::optional<double> margin;   ///< As a share of the time before.

  double change() const { return times[0] > 0 ? times[1] / times[0] - 1 : 0; }
};

/// What `--fail-over` makes of a comparison.
struct GateResult {
  enum class Outcome : std::uint8_t { Passed, Failed, Refused };
  Outcome outcome = Outcome::Passed;
  std::string reason;  ///< For a pass, empty unless something looks over the limit.
};

struct Comparison {
  Verdict verdict = Verdict::Same;
  bool perStep = false;
  ComparedRun before, after;
  double change = 0;             ///< As a share of the time before: 0.05 is 5% slower.
  std::optional<double> margin;  ///< Half the width of the confidence interval of `change`.
  std::optional<double> pValue;  ///< None where there are no steps to test on.
  double overallChange = 0;      ///< As `change`, with the warm-up and the GPU's work outside steps.
  /// The slowdown that the steps show plainly, as a share, though the test may not confirm it.
  double evidentChange = 0;
  bool comparable = true;  ///< False if no verdict at all is possible, and not only no `Faster`.
  std::string withheld;    ///< Why there is no verdict whatever the figures say; else empty.
  std::string headline;    ///< "Slower by 5.2%: 10.0 ms to 10.5 ms per step."
  std::string test;        ///< How change was told from noise.
  std::vector<std::string> explanations;  ///< What accounts for the change, the largest part first.
  std::vector<std::string> cautions;      ///< What makes the comparison less sure.
  std::vector<WorkChange> kernels;        ///< The largest change first.
  std::vector<WorkChange> copies;
  std::vector<GroupChange> categories, operators;
  std::vector<PartChange> parts;
  std::vector<KindChange> kinds;   ///< Empty unless both runs are a serving engine's.
  std::optional<GateResult> gate;  ///< If one was asked for.
};

struct CompareOptions {
  std::array<Scope, 2> scopes;  ///< Of the runs before and after.
  /// A change of this share counts even if it is smaller than what is otherwise believed.
  std::optional<double> gate;
  Progress progress;
};

/// Not for the window's thread. Throws Error if a run has no times to compare.
Comparison compare(const Session& before, const Session& after, const CompareOptions& options = {});

}  // namespace gpuline
