// The command-line profiler's logs, the tables that nvprof and `nsys stats` print, and gpuline's own CSV.
// They are one format, since a file may hold several of them amid any other text.

#include <fmt/core.h>

#include <utility>

#include "core/import/format.h"
#include "core/import/formats/profiler_text/legacy_log.h"
#include "core/import/formats/profiler_text/nvprof_messages.h"
#include "core/import/tables/line_reader.h"
#include "core/model/limits.h"
#include "core/model/text.h"
#include "core/model/words.h"

namespace gpuline {
namespace {

constexpr std::string_view kDelimiters = ",;\t|";

/// A quick test that spares most lines the search for a header.
bool mayBeHeader(std::string_view line) {
  static constexpr std::string_view kWords[] = {"time",   "duration", "invocations", "context",
                                                "method", "(ns)",     "(mb)",        "operation"};
  return std::any_of(std::begin(kWords), std::end(kWords),
                     [&](std::string_view word) { return containsWord(line.substr(0, 200), word); });
}

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

/// Output captured from a terminal may hold its escape sequences, and output copied from a web page has
/// no-break spaces.
std::string asPrinted(std::string_view line) {
  std::string plain;
  for (std::size_t at = 0; (at = line.find(kNoBreakSpace)) != std::string_view::npos;
       line.remove_prefix(at + kNoBreakSpace.size()))
    plain.append(line.substr(0, at)).append(" ");
  plain += line;
  for (std::size_t at = 0; (at = plain.find("\x1B[", at)) != std::string::npos;) {
    plain.erase(at, std::min(plain.find_first_not_of("0123456789;?", at + 2), plain.size()) - at + 1);
  }
  return plain;
}

/// A last line without an ending was cut if it leaves a bracket or a quote open.
bool looksCut(std::string_view line) {
  const auto count = [&](char character) { return std::count(line.begin(), line.end(), character); };
  return count('(') > count(')') || count('[') > count(']') || count('<') > count('>') || count('"') % 2 != 0;
}

class TextReader {
 public:
  TextReader(Input& input, TraceBuilder& builder)
      : input_(input), builder_(builder), trace_(builder), legacy_(trace_) {}

  bool read() {
    constexpr std::size_t kSampleBytes = 256 << 10;
    sample_ = input_.peek(kSampleBytes);
    LineReader lines(input_);
    while (const auto line = nextRecord(lines)) {
      number_ = lines.number();
      unended_ = !lines.ended();
      try {
        const bool ownExport = table_ && table_->columns.has({"startns"});
        const bool asIs = ownExport || (line->find('\x1B') == std::string_view::npos &&
                                        line->find(kNoBreakSpace) == std::string_view::npos);
        const std::string plain = asIs ? "" : asPrinted(*line);
        takeLine(asIs ? *line : plain);
      } catch (const AmbiguousNumber& ambiguity) {
        throw Error(
            fmt::format("Line {} of {} can be read in two ways: {}. Save the file with a point as its "
                        "decimal mark and no thousands separators.",
                        formatCount(number_), input_.label(), printable(ambiguity.what())));
      }
    }
    if (!trace_.recognised()) return false;
    if (input_.damage()) builder_.reportTruncation(*input_.damage(), place());
    trace_.finish();
    return true;
  }

 private:
  struct OpenTable {
    TextColumns columns;
    RowReader reader;
    char delimiter = 0;
    std::optional<AlignedColumns> aligned;
    bool hasRows = false;
  };

  std::string place() const { return "at line " + formatCount(number_); }

  /// A line; but in gpuline's own CSV, where a quoted name may hold line ends, as many as close its quotes.
  std::optional<std::string_view> nextRecord(LineReader& lines) {
    const auto quotes = [](std::string_view text) { return std::count(text.begin(), text.end(), '"'); };
    auto line = lines.next();
    if (!line || !table_ || quotes(*line) % 2 == 0 || !table_->columns.has({"startns"})) return line;
    record_ = *line;
    for (line = lines.next(); line && record_.size() < limits::kLineBytes; line = lines.next()) {
      record_.append("\n").append(*line);
      if (quotes(*line) % 2 != 0) break;
    }
    return record_;
  }

  void takeLine(std::string_view line) {
    if (unended_ && input_.damage()) return;
    const std::string plain = withoutPadding(line);
    if (plain.empty()) return;
    const bool legacyTable = !table_ || table_->columns.has({"gputime"});
    if (legacyTable && LegacyLog::isPairsRow(line)) {
      if (!std::exchange(learnedPairs_, true)) learnNumbers(0);
      if (!legacy_.takePairs(line, numbers_)) reportBadRow();
      return;
    }
    if (table_ && !plain.starts_with("==") && takeRow(line)) return;
    if (mayBeHeader(line) && takeHeader(line)) return;
    if (takeNvprofMessage(trace_, plain) || legacy_.takeComment(plain)) return;
    if (table_ && looksLikeRow(line)) return reportBadRow();
    ++strayLines_;
  }

  bool takeHeader(std::string_view line) {
    for (const char delimiter : kDelimiters) {
      const auto titles = splitDelimited(line, delimiter);
      if (titles && titles->size() >= 2 && openTable({TextColumns(*titles), {}, delimiter})) return true;
    }
    const AlignedColumns aligned(line);
    if (line.find_first_of(kDelimiters) != std::string_view::npos) return false;
    return aligned.titles().size() >= 3 && openTable({TextColumns(aligned.titles()), {}, 0, aligned});
  }

  bool openTable(OpenTable table) {
    table.reader = legacy_.tableReader(table.columns);
    if (!table.reader) table.reader = exportedTableReader(trace_, table.columns);
    if (!table.reader) table.reader = traceTableReader(trace_, table.columns);
    if (!table.reader) table.reader = summaryTableReader(trace_, table.columns);
    if (!table.reader) {
      // A report of nsys that gpuline does not read ends the table before it.
      const TextColumns& columns = table.columns;
      const bool hasUnits = std::any_of(columns.all().begin(), columns.all().end(),
                                        [](const TextColumn& c) { return c.unit == "ns" || c.unit == "mb"; });
      const bool sizes = columns.has({"total"}) && columns.has({"operation", "operations"});
      if (!sizes && (!hasUnits || (!trace_.recognised() &&
                                   !columns.has({"stddev", "apiname", "projectedstart", "time%"}))))
        return false;
      trace_.recognise("nsys-csv", "nsys stats report");
      builder_.explainEmptiness(
          builder_.label() + " is a report of `nsys stats` of a kind that gpuline does not read.",
          "Open the .sqlite or .nsys-rep that it was made from, or the report cuda_gpu_trace.");
      table.reader = [this](const TextRow& row) {
        const auto isNumber = [&](std::size_t column) {
          return !row.isBlank(column) && !std::holds_alternative<std::string>(row.value(column));
        };
        if (!isNumber(0) && !isNumber(1)) return false;
        builder_.countUnread("rows of other reports");
        return true;
      };
    }
    for (const TextColumn& column : table.columns.all()) {
      if (!isValidUtf8(column.unit))
        throw Error(fmt::format("The header {} of {} is not UTF-8. Save the file as UTF-8.", place(),
                                input_.label()));
    }
    if (table.delimiter != 0 && table.delimiter != learnedDelimiter_)
      learnNumbers(learnedDelimiter_ = table.delimiter);
    table_ = std::move(table);
    strayLines_ = 0;
    return true;
  }

  /// Looks ahead, since the first rows may not show which mark is the decimal one.
  void learnNumbers(char delimiter) {
    if (delimiter != 0) numbers_.setDelimiter(delimiter);
    for (std::string_view rest = sample_; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      if (rest.empty() && sample_.size() > 4096) break;  // The sample may end inside a number.
      const auto pairs = LegacyLog::isPairsRow(line) ? LegacyLog::splitPairs(line) : std::nullopt;
      const Cells cells = pairs            ? pairs->second
                          : delimiter != 0 ? splitDelimited(line, delimiter).value_or(Cells())
                                           : Cells();
      if (cells.size() < 2) continue;
      for (const std::string& cell : cells) numbers_.observe(cell);
    }
  }

  bool takeRow(std::string_view line) {
    OpenTable& table = *table_;
    if (!table.hasRows && table.aligned && table.aligned->takeRuler(line)) return true;
    Cells cells =
        table.aligned ? table.aligned->split(line) : splitDelimited(line, table.delimiter).value_or(Cells());
    if (cells.empty()) return false;
    if (table.columns.takeUnits(cells)) return true;
    if (unended_ && (looksCut(line) || endsAtGpuTime(cells))) return false;
    // More cells than columns would shift every value, unless they are only the commas of an unquoted last
    // name.
    const std::size_t width = table.columns.all().size();
    while (cells.size() > width && cells.back().empty()) cells.pop_back();
    if (cells.size() > width && (table.columns.all().back().key != "name" || !looksCut(cells[width - 1])))
      return false;
    for (; cells.size() > width; cells.pop_back()) cells[cells.size() - 2] += ", " + cells.back();
    const TextRow row(table.columns, cells, numbers_);
    if (!table.reader(row)) return false;
    for (const std::size_t column : row.rounded()) reportRounded(table.columns.all()[column], cells[column]);
    if (table.hasRows && strayLines_ > 0)
      builder_.countUnread("lines of other text inside a table", strayLines_);
    table.hasRows = true;
    strayLines_ = 0;
    return true;
  }

  /// A log's rows may stop early, but never before the host's time that follows the GPU's.
  bool endsAtGpuTime(const Cells& cells) const {
    const auto gpuTime = table_->columns.find({"gputime"});
    return gpuTime && cells.size() == *gpuTime + 1 && table_->columns.find({"cputime"}) > gpuTime;
  }

  /// Tells a damaged row, which is a loss, from the program's own output and from footnotes.
  bool looksLikeRow(std::string_view line) const {
    const std::string_view text = trimmed(line);
    if (keyOf(text.substr(0, text.find_first_of(kDelimiters))).ends_with("total")) return false;
    if (!table_->aligned) {
      const auto delimiters =
          static_cast<std::size_t>(std::count(line.begin(), line.end(), table_->delimiter));
      const bool hasDigit = line.find_first_of("0123456789") != std::string_view::npos;
      const std::size_t fewest = table_->columns.has({"gputime"}) ? 2 : table_->columns.all().size() - 1;
      return (hasDigit && delimiters >= std::min<std::size_t>(fewest, 5) &&
              withoutPadding(line).find(table_->delimiter) != std::string::npos) ||
             (unended_ && text.find(' ') >= text.find(table_->delimiter) && (hasDigit || delimiters > 0));
    }
    const bool startsWithDigit = !text.empty() && text.front() >= '0' && text.front() <= '9';
    return (startsWithDigit &&
            (unended_ || text.find("  ") != std::string_view::npos || text.ends_with(']'))) ||
           text.starts_with("GPU activities:") || text.starts_with("API calls:");
  }

  void reportRounded(const TextColumn& column, const std::string& cell) {
    if (column.key.starts_with("start") || column.key == "timestamp") {
      builder_.count({"starts_rounded",
                      "Start times have lost their last digits, so gaps and overlap are unknown.", true});
      builder_.setUndetermined({"gpu_span_ns", "gpu_busy_ns"});
    } else {
      builder_.count(
          {"numbers_rounded", "Numbers may have lost their last digits. Totals of them are approximate."});
    }
    if (std::exchange(rounded_, true)) return;
    builder_.addDiagnosis({"rounded-input", std::nullopt,
                           fmt::format("{} has numbers that look rounded, as by a spreadsheet. The "
                                       "first is {} under \"{}\", {}.",
                                       input_.label(), printable(cell.substr(0, 40)),
                                       printable(column.title.substr(0, 40)), place()),
                           "Open the file as the profiler wrote it. To edit one in a spreadsheet, import its "
                           "columns as text."});
  }

  void reportBadRow() {
    if (unended_) return builder_.reportTruncation("its last row is cut short", place());
    builder_.countRepair(
        {"rows_unreadable",
         "Rows of a table lacked a name or a readable time, or had too many cells, and were skipped.", true},
        place());
  }

  Input& input_;
  TraceBuilder& builder_;
  TextTrace trace_;
  LegacyLog legacy_;
  NumberStyle numbers_;
  std::string sample_;
  std::string record_;
  std::optional<OpenTable> table_;
  char learnedDelimiter_ = 0;
  bool learnedPairs_ = false;
  std::int64_t number_ = 0;
  std::int64_t strayLines_ = 0;
  bool unended_ = false;
  bool rounded_ = false;
};

/// Whatever the program printed before it.
bool hasNvprofOutput(const TraceFile& file) {
  return (file.headContains("== NVPROF is profiling") || file.headContains("== Profiling result:")) &&
         !file.headContains("\"traceEvents\"") && !file.looksBinary();
}

Match recogniseProfilerText(const TraceFile& file) {
  return hasNvprofOutput(file) ? Match::Signature : Match::Fallback;
}

void readProfilerText(TraceFile& file) {
  if (TextReader(file.input(), file.builder()).read()) return;
  if (hasNvprofOutput(file)) {
    throw NotATrace(file.label() +
                    " holds nvprof's output with a prefix on each line, as mpirun --tag-output adds. Give "
                    "each rank's output without it.");
  }
  if (file.headContains("\"traceEvents\"") || file.headContains("\"ph\":"))
    throw NotATrace(file.label() +
                    " has other text before its JSON. Remove what precedes the first bracket.");
  throw NotATrace(
      file.label() +
      " is not a trace. gpuline reads its own sessions, Chrome trace JSON (PyTorch, JAX, "
      "TensorFlow), nvprof and Nsight Systems databases and tables, and command-line profiler logs.");
}

}  // namespace

Format profilerTextFormat() {
  return {
      .name = "profiler-text", .version = 3, .recognise = recogniseProfilerText, .read = readProfilerText};
}

}  // namespace gpuline
