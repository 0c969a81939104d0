#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuline {

using Cells = std::vector<std::string>;

/// Without white space at either end, no-break spaces included.
std::string_view trimmed(std::string_view text);
/// Lower-case letters and digits only: "Grid X", "grid_x" and "GRIDX" are one key.
std::string keyOf(std::string_view title);

/// A line of CSV, each cell trimmed. No value if a quote is left open.
std::optional<Cells> splitDelimited(std::string_view line, char delimiter);

/// A line that is no row of a table, without the quotes and trailing delimiters that a spreadsheet gave it.
std::string withoutPadding(std::string_view line);

/// The columns of a table of aligned text, learned from its header.
class AlignedColumns {
 public:
  /// Titles are set apart by two spaces or more.
  explicit AlignedColumns(std::string_view header);

  const Cells& titles() const { return titles_; }
  /// Takes a row of dashes under the header as the columns' true extents. False for any other line.
  bool takeRuler(std::string_view line);
  /// Empty if the line does not fit the columns.
  Cells split(std::string_view line) const;

 private:
  Cells splitAtEnds(std::string_view line) const;

  Cells splitCollapsed(std::string_view line) const;

  Cells titles_;
  std::vector<std::size_t> ends_;
  bool collapsed_ = false;
  bool ruled_ = false;
};

}  // namespace gpuline
