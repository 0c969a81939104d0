#include "core/import/tables/cells.h"

#include <algorithm>
#include <cctype>
#include <set>

namespace gpuline {
namespace {

/// The pieces between occurrences of `gap`. The last of `most` pieces takes all that remains.
std::vector<std::string_view> piecesOf(std::string_view line, std::string_view gap, std::size_t most) {
  std::vector<std::string_view> pieces;
  for (line = trimmed(line); !line.empty(); line = trimmed(line.substr(pieces.back().size()))) {
    pieces.push_back(pieces.size() + 1 == most ? line : line.substr(0, line.find(gap)));
  }
  return pieces;
}

std::vector<std::size_t> endsOf(std::string_view line, const std::vector<std::string_view>& pieces) {
  std::vector<std::size_t> ends;
  ends.reserve(pieces.size());
  for (const std::string_view piece : pieces) ends.push_back(piece.data() + piece.size() - line.data());
  return ends;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    text = text.substr(0, text.find_last_not_of(" \t\x1A") + 1);
    if (text.starts_with(kNoBreakSpace)) text.remove_prefix(kNoBreakSpace.size());
    if (text.ends_with(kNoBreakSpace)) text.remove_suffix(kNoBreakSpace.size());
  }
  return text;
}

std::string keyOf(std::string_view title) {
  std::string key;
  for (const unsigned char character : title) {
    if (std::isalnum(character) != 0) key += static_cast<char>(std::tolower(character));
  }
  return key;
}

std::optional<Cells> splitDelimited(std::string_view line, char delimiter) {
  Cells cells;
  for (std::size_t at = 0;; ++at) {
    std::string cell;
    at = std::min(line.find_first_not_of(' ', at), line.size());
    if (line.substr(at).starts_with('"')) {
      // A quote closes the cell only before a delimiter: nvprof does not double those inside a name.
      for (++at;; ++at) {
        if (at >= line.size()) return std::nullopt;
        if (line.substr(at).starts_with("\"\"")) {
          ++at;
        } else if (line[at] == '"') {
          const std::size_t next = line.find_first_not_of(' ', at + 1);
          if (next == std::string_view::npos || line[next] == delimiter) break;
        }
        cell += line[at];
      }
      at = line.find(delimiter, at);
    } else {
      const std::size_t end = line.find(delimiter, at);
      cell = line.substr(at, end - at);
      at = end;
    }
    cells.emplace_back(trimmed(cell));
    if (at == std::string_view::npos) return cells;
  }
}

std::string withoutPadding(std::string_view line) {
  for (std::size_t before = 0; before != line.size();) {
    before = line.size();
    line = line.substr(0, line.find_last_not_of(",;| \t") + 1);
    if (line.size() > 2 && line.ends_with("\"\"") &&
        std::string_view(",;|\t").find(line[line.size() - 3]) != std::string_view::npos)
      line.remove_suffix(2);
  }
  line.remove_prefix(std::min(line.find_first_not_of(",;| \t"), line.size()));
  if (line.size() >= 2 && line.starts_with('"') && line.ends_with('"'))
    line = line.substr(1, line.size() - 2);
  return std::string(trimmed(line));
}

AlignedColumns::AlignedColumns(std::string_view header) {
  auto pieces = piecesOf(header, "  ", 0);
  // Pasted into a web page, a table loses its runs of spaces.
  collapsed_ = pieces.size() == 1;
  if (collapsed_) pieces = piecesOf(header, " ", 0);
  for (const std::string_view piece : pieces) {
    static const std::set<std::string_view> kPhrases = {"Grid Size",       "Block Size", "Unified Memory",
                                                        "Virtual Address", "Src Dev",    "Src Ctx",
                                                        "Dst Dev",         "Dst Ctx"};
    if (collapsed_ && !titles_.empty() && kPhrases.contains(titles_.back() + " " + std::string(piece))) {
      titles_.back().append(" ").append(piece);
    } else {
      titles_.emplace_back(piece);
    }
  }
  ends_ = endsOf(header, pieces);
}

bool AlignedColumns::takeRuler(std::string_view line) {
  if (line.find_first_not_of("- ") != std::string_view::npos) return false;
  const auto pieces = piecesOf(line, " ", 0);
  if (pieces.size() != titles_.size()) return false;
  ends_ = endsOf(line, pieces);
  ruled_ = true;
  return true;
}

Cells AlignedColumns::splitAtEnds(std::string_view line) const {
  Cells cells;
  std::size_t start = 0;
  std::size_t shift = 0;  // Columns count characters, and an ellipsis or a µ takes several bytes.
  for (std::size_t i = 0; i + 1 < ends_.size(); ++i) {
    for (std::size_t at = start; at <= ends_[i] + shift && at < line.size(); ++at)
      shift += (line[at] & 0xC0) == 0x80 ? 1 : 0;
    const std::size_t end = std::min(ends_[i] + shift, line.size());
    const std::string_view cell = line.substr(start, end - start);
    // Without a ruler, cells end where their title ends.
    const bool fits =
        (end == line.size() || line[end] == ' ') && (ruled_ || !cell.ends_with(' ') || trimmed(cell).empty());
    if (!fits) return {};
    cells.emplace_back(trimmed(cell));
    start = end;
  }
  cells.emplace_back(trimmed(line.substr(start)));
  return cells;
}

Cells AlignedColumns::splitCollapsed(std::string_view line) const {
  Cells cells;
  line = trimmed(line);
  for (std::size_t i = 0; i + 1 < titles_.size(); ++i) {
    // Only "(32 1 1)", "TITAN Xp (0)" and "PC 0x4034d6" hold spaces.
    const bool device = (titles_[i] == "Device" || titles_[i].ends_with(" Dev")) && !line.starts_with("- ");
    const std::size_t end = line.find(' ', line.starts_with('(') || device ? line.find(')')
                                           : line.starts_with("PC ")       ? 3
                                                                           : 0);
    if (end == std::string_view::npos) return {};
    cells.emplace_back(line.substr(0, end));
    // A device whose number nvprof cut off has no bracket of its own, and has taken the kernel's.
    if (device && std::isdigit(static_cast<unsigned char>(cells.back()[cells.back().rfind('(') + 1])) == 0)
      return {};
    line = trimmed(line.substr(end));
  }
  cells.emplace_back(line);
  return cells;
}

Cells AlignedColumns::split(std::string_view line) const {
  if (collapsed_ && keyOf(titles_.front()) == "start") return splitCollapsed(line);
  if (Cells cells = collapsed_ ? Cells() : splitAtEnds(line); !cells.empty()) return cells;
  // A cell that is wider than its column pushes the others along; the gaps still set them apart.
  Cells cells;
  if (keyOf(titles_.front()) == "type") {
    // This column ends in a colon, and is blank on all but a section's first row.
    line = trimmed(line);
    const bool typed = !line.empty() && std::isalpha(static_cast<unsigned char>(line.front())) != 0;
    const std::size_t length = typed ? line.find(':') + 1 : 0;
    cells.emplace_back(line.substr(0, length));
    line.remove_prefix(length);
  }
  const std::size_t wanted = titles_.size() - cells.size();
  auto pieces = piecesOf(line, "  ", wanted);
  if (pieces.size() != wanted && std::none_of(titles_.begin(), titles_.end(), [](const std::string& title) {
        return title.find(' ') != std::string::npos;
      })) {
    pieces = piecesOf(line, " ", wanted);
  }
  if (pieces.size() != wanted) return {};
  cells.insert(cells.end(), pieces.begin(), pieces.end());
  return cells;
}

}  // namespace gpuline
