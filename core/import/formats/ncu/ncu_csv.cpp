// `ncu --csv` prints a row for each metric. With `--page raw` it prints a row for each launch, after a row of
// units. The program's own output may come before, between and after.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/import/common/decimal.h"
#include "core/import/formats/ncu/measured_launches.h"
#include "core/import/tables/line_reader.h"
#include "core/import/tables/table.h"
#include "core/model/words.h"

namespace gpuline::ncu {
namespace {

struct CsvHeader {
  Cells titles;
  char delimiter = ',';
};

std::optional<CsvHeader> csvHeaderIn(std::string_view line) {
  if (!containsWord(line, "kernel") || !containsWord(line, "process")) return std::nullopt;
  for (const char delimiter : {',', ';', '\t', '|'}) {
    auto titles = splitDelimited(line, delimiter);
    if (!titles) continue;
    const TextColumns columns(*titles);
    if (columns.has({"id"}) && columns.has({"processid"}) && columns.has({"kernelname"}))
      return CsvHeader{std::move(*titles), delimiter};
  }
  return std::nullopt;
}

/// What turns a value in this unit into one without a prefix, and a time into nanoseconds.
double factorOfUnit(std::string_view unit) {
  static const std::map<std::string_view, double> kSeconds = {
      {"ns", 1e-9}, {"nsecond", 1e-9}, {"us", 1e-6}, {"usecond", 1e-6}, {"µs", 1e-6},
      {"ms", 1e-3}, {"msecond", 1e-3}, {"s", 1},     {"second", 1}};
  if (const auto time = kSeconds.find(unit); time != kSeconds.end()) return std::round(time->second * 1e9);
  const std::size_t slash = unit.find('/');
  const std::string_view above = unit.substr(0, slash);
  double factor = 1;
  const std::size_t prefix = above.size() > 1 ? std::string_view("KMGTP").find(above.front()) : above.npos;
  if (prefix != std::string_view::npos)
    factor = std::pow(above[1] == 'i' && above.substr(2).starts_with("b") ? 1024 : 1000, prefix + 1);
  const auto below = slash == std::string_view::npos ? kSeconds.end() : kSeconds.find(unit.substr(slash + 1));
  return below == kSeconds.end() ? factor : factor * std::round(1 / below->second);
}

std::optional<Dim3> sizesInCell(std::string_view cell) {
  std::vector<std::int64_t> sizes;
  for (std::size_t at = 0; (at = cell.find_first_of("0123456789", at)) != std::string_view::npos;) {
    const std::size_t end = std::min(cell.find_first_not_of("0123456789", at), cell.size());
    sizes.push_back(parseInteger(cell.substr(at, end - at)).value_or(0));
    at = end;
  }
  if (sizes.size() != 3) return std::nullopt;
  const Dim3 size{sizes[0], sizes[1], sizes[2]};
  return size.volume() ? std::optional(size) : std::nullopt;
}

class CsvReader {
 public:
  explicit CsvReader(TraceFile& file)
      : file_(file), builder_(file.builder()), writer_(builder_, "ncu-csv", "Nsight Compute CSV") {}

  void read() {
    LineReader lines(file_.input());
    while (const auto line = lines.next()) {
      if (auto header = csvHeaderIn(*line)) {
        beginTable(std::move(*header));
      } else if (line->starts_with("==ERROR==") || line->starts_with("==WARNING==")) {
        builder_.passOnWarning("ncu", withoutPadding(*line));
      } else if (columns_) {
        takeLine(*line, lines.number(), lines.ended());
      }
    }
    if (!columns_) {
      throw NotATrace(builder_.label() +
                      " is Nsight Compute's output, but has no table in CSV. Run ncu with "
                      "--csv, or with -o and open its report.");
    }
    flush();
    writeLaunches();
    if (const auto& damage = file_.input().damage())
      builder_.reportTruncation(*damage, fmt::format("at line {}", lines.number()));
  }

 private:
  void beginTable(CsvHeader header) {
    flush();
    writeLaunches();
    columns_.emplace(header.titles);
    delimiter_ = header.delimiter;
    numbers_.setDelimiter(delimiter_);
    units_.clear();
    rowForEachMetric_ = columns_->has({"metricname"});
    holdsValues_.clear();
    for (const TextColumn& column : columns_->all()) {
      // A few metrics, such as inst_executed, lack the two underscores. They follow the launch's own columns.
      const bool isMetric = column.title.find("__") != std::string::npos ||
                            (!holdsValues_.empty() && holdsValues_.back() && !column.title.empty());
      holdsValues_.push_back(rowForEachMetric_ ? column.key == "metricvalue" : isMetric);
    }
    // Rows of metrics lack the columns for rules, and a spreadsheet may have added empty ones.
    const auto lastTitled = std::find_if(header.titles.rbegin(), header.titles.rend(),
                                         [](const std::string& title) { return !title.empty(); });
    needed_ = static_cast<std::size_t>(header.titles.rend() - lastTitled);
    if (const auto value = columns_->find({"metricvalue"});
        value && needed_ > *value + 1 && columns_->has({"rulename"}))
      needed_ = std::min(needed_, std::max(*value + 1, *columns_->find({"rulename"})));
  }

  void takeLine(std::string_view line, std::int64_t number, bool ended) {
    auto cells = splitDelimited(line, delimiter_);
    const bool whole = cells && cells->size() >= needed_;
    // A cut may have left a quote open.
    if (!cells) cells = splitDelimited(std::string(line) + '"', delimiter_);
    if (!cells) return;
    const TextRow row(*columns_, *cells, numbers_);
    if (!parseWhole(row.rawText({"id"}))) {
      const bool onlyUnits = row.rawText({"id"}).empty() && row.rawText({"kernelname"}).empty();
      if (whole && onlyUnits && !rowForEachMetric_ && std::ranges::all_of(units_, &std::string::empty))
        units_ = std::move(*cells);
      return;
    }
    if (whole && !row.rawText({"kernelname"}).empty()) {
      for (std::size_t column = 0; column < cells->size(); ++column) {
        if (holdsValues(column)) numbers_.observe((*cells)[column]);
      }
      waiting_.emplace_back(number, std::move(*cells));
      constexpr std::size_t kRowsToLearnFrom = 2000;
      if (waiting_.size() >= kRowsToLearnFrom) flush();
    } else if (!ended) {
      builder_.reportTruncation("its last row is cut short", fmt::format("at line {}", number));
    } else if (cells->size() > 1) {
      builder_.countRepair({"damaged_rows", "Rows of the table are damaged, and were left out.", true},
                           fmt::format("at line {}", number));
    }
  }

  bool holdsValues(std::size_t column) const { return column < holdsValues_.size() && holdsValues_[column]; }

  std::string_view unitOf(const TextRow& row, std::size_t column) const {
    if (rowForEachMetric_) return row.rawText({"metricunit"});
    return column < units_.size() ? std::string_view(units_[column]) : std::string_view();
  }

  /// ncu prints two decimals or none, so a separator before exactly three digits groups thousands.
  static bool endsInThousands(std::string_view cell) {
    const std::size_t last = cell.find_last_of(".,");
    return last != std::string_view::npos && cell.size() - last == 4;
  }

  std::optional<AttributeValue> valueIn(std::string_view cell, std::string_view unit, std::int64_t line) {
    if (cell.empty()) return std::nullopt;
    // Some values are followed by the number of their instances, in braces or parentheses.
    const std::string_view written =
        trimmed(cell.substr(0, std::max<std::size_t>(cell.find_first_of("{("), 1)));
    const auto number = numbers_.normalise(written, endsInThousands(written));
    const auto value = number ? parseReal(*number) : std::nullopt;
    if (value && std::isfinite(*value * factorOfUnit(unit))) {
      if (number->find('E') != std::string::npos && std::abs(*value) >= 1e6) {
        builder_.countRepair({"rounded_values", "A spreadsheet has rounded values to a few digits."},
                             fmt::format("at line {}", line));
      }
      return *value * factorOfUnit(unit);
    }
    if (unit.empty() && keyOf(cell) != "na" && keyOf(cell) != "nan") return std::string(cell);
    builder_.countUnread("metrics without a value");
    return std::nullopt;
  }

  MeasuredLaunch& launchOf(const TextRow& row) {
    const auto pid = row.integer({"processid"});
    const std::pair key(parseWhole(row.rawText({"id"})).value_or(0), pid);
    // A spreadsheet may have sorted the rows, so launches are held until there are too many.
    constexpr std::size_t kMostHeld = 5000;
    if (launches_.size() >= kMostHeld && !launches_.contains(key)) writeLaunches();
    const auto [place, isNew] = launches_.try_emplace(key);
    MeasuredLaunch& launch = place->second;
    if (!isNew) return launch;
    launch = {.name = std::string(row.rawText({"kernelname"})),
              .pid = pid,
              .device = parseWhole(row.text({"device"})),
              .stream = parseWhole(row.text({"stream"})),
              .program = std::string(row.text({"processname"})),
              .shape = {.grid = sizesInCell(row.text({"gridsize"})),
                        .block = sizesInCell(row.text({"blocksize"}))}};
    if (!launch.device) launch.deviceName = row.text({"device"});
    const std::string_view capability = row.text({"cc"});
    const std::size_t mark = std::min(capability.find_first_of(".,"), capability.size());
    if (const auto major = parseInteger(capability.substr(0, mark))) {
      launch.metrics = {
          {"device__attribute_compute_capability_major", *major},
          {"device__attribute_compute_capability_minor",
           parseInteger(capability.substr(std::min(mark + 1, capability.size()), 1)).value_or(0)}};
    }
    return launch;
  }

  void takeRow(std::int64_t line, const Cells& cells) {
    const TextRow row(*columns_, cells, numbers_);
    MeasuredLaunch& launch = launchOf(row);
    if (const auto advice = row.text({"ruledescription"}); !advice.empty())
      launch.advice.push_back(withoutLinks(advice));
    for (std::size_t column = 0; column < cells.size(); ++column) {
      if (!holdsValues(column)) continue;
      const std::string_view unit = unitOf(row, column);
      std::string name(rowForEachMetric_ ? row.rawText({"metricname"}) : columns_->all()[column].title);
      if (name.empty() || name.starts_with("breakdown:") || name.starts_with("group:")) continue;
      auto value = valueIn(cells[column], unit, line);
      if (!value) continue;
      if (name.find('_') == std::string::npos) {
        const std::string_view raw = metricWithLabel(name, unit);
        name = raw.empty() ? labelled(name, unit) : std::string(raw);
      }
      setAttribute(launch.metrics, name, std::move(*value));
    }
  }

  /// For a label with no known name: "metric Mem Busy (%)". The unit is the one that the value now has.
  static std::string labelled(const std::string& label, std::string_view unit) {
    const bool scaled = factorOfUnit(unit) != 1;
    std::string base(unit);
    if (scaled && std::string_view("KMGTP").find(unit.front()) != std::string_view::npos) base.erase(0, 1);
    if (scaled && base == unit)
      base = unit.find('/') == std::string_view::npos ? "ns" : base.substr(0, base.find('/')) + "/s";
    return "metric " + label + (base.empty() ? "" : " (" + base + ")");
  }

  void flush() {
    for (const auto& [line, cells] : std::exchange(waiting_, {})) {
      try {
        takeRow(line, cells);
      } catch (const AmbiguousNumber& number) {
        throw Error(fmt::format("{}, line {}: {}. Save the file without thousands separators.",
                                builder_.label(), line, number.what()));
      }
    }
  }

  void writeLaunches() {
    for (auto& [key, launch] : std::exchange(launches_, {})) writer_.add(std::move(launch));
  }

  TraceFile& file_;
  TraceBuilder& builder_;
  LaunchWriter writer_;
  std::optional<TextColumns> columns_;
  char delimiter_ = ',';
  bool rowForEachMetric_ = false;
  std::size_t needed_ = 0;  ///< The cells of a whole row.
  std::vector<bool> holdsValues_;
  Cells units_;
  NumberStyle numbers_;
  std::vector<std::pair<std::int64_t, Cells>> waiting_;  ///< By line, until the style of numbers is known.
  std::map<std::pair<std::int64_t, std::optional<std::int64_t>>, MeasuredLaunch> launches_;
};

}  // namespace

bool hasCsvHeader(std::string_view head) {
  while (!head.empty()) {
    const std::size_t end = std::min(head.find_first_of("\r\n"), head.size());
    // The header of the raw page may be longer than the head, and so be cut inside a quote.
    const std::string line(head.substr(0, end));
    if (csvHeaderIn(line) || (end == head.size() && csvHeaderIn(line + '"'))) return true;
    head.remove_prefix(std::min(end + 1, head.size()));
  }
  return false;
}

void readCsv(TraceFile& file) { CsvReader(file).read(); }

}  // namespace gpuline::ncu
