#pragma once

#include "core/import/formats/profiler_text/text_trace.h"
#include "core/model/words.h"

namespace gpuline {

/// The logs that CUDA_PROFILE=1 wrote until CUDA 7.5, as text or CSV.
class LegacyLog {
 public:
  explicit LegacyLog(TextTrace& trace) : trace_(trace), builder_(trace.builder()) {}

  /// Takes a line such as "# CUDA_DEVICE 0 Tesla K40c", with or without its "#".
  bool takeComment(std::string_view line);
  RowReader tableReader(const TextColumns& columns);

  /// Whether the line is a row of the text variant: `method=[ name ] gputime=[ 1.5 ]`.
  static bool isPairsRow(std::string_view line) { return containsWord(line, "method=["); }
  /// The keys and values of such a row; no value if it was cut.
  static std::optional<std::pair<Cells, Cells>> splitPairs(std::string_view line);
  bool takePairs(std::string_view line, const NumberStyle& numbers);

 private:
  /// What gpuline itself wrote of the run.
  void takeOwnNote(std::string_view note);
  void recognise();
  bool takeRow(const TextRow& row);
  std::optional<Time> startOf(const TextRow& row, Time duration);
  /// For a row without the GPU's own clock.
  Time estimateStart(const TextRow& row);

  TextTrace& trace_;
  TraceBuilder& builder_;
  std::int64_t device_ = 0;
  std::optional<std::uint64_t> firstStamp_;
  Time laidUntil_ = 0;
  std::map<std::optional<std::int64_t>, Time> streamEnds_;
  bool recognised_ = false;
};

}  // namespace gpuline
