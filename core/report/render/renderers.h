#pragma once

#include <functional>
#include <string>

#include "core/report/report.h"

namespace gpuline::report {

/// For a stream that is no terminal, or whose width is not known.
inline constexpr std::size_t kWidthWithoutTerminal = 120;

struct TextStyle {
  std::size_t width = 110;
  bool fullNames = false;  ///< Neither shortened nor cut to the width.
};

/// Aligned, and safe for a terminal.
std::string toText(const Blocks& blocks, const TextStyle& style = {});

/// One object, which starts with `schema`. Scripts rely on its keys: add freely, rename none.
std::string toJson(const Blocks& blocks);

/// The tables of one name, or of the first name if `table` is empty. Where they lie in titled sections, the
/// first column says in which. Throws an Error that lists the names, if there is no such table.
std::string toCsv(const Blocks& blocks, const std::string& table = {});

/// As GitHub and GitLab read it, with no mention or link made of a trace's text.
std::string toMarkdown(const Blocks& blocks, bool fullNames = false);

/// Gives the timeline during a stretch as an <svg> element, or nothing.
using DrawPicture = std::function<std::string(TimeSpan span, int mostHeight, bool dark)>;
/// One page that needs no other file and runs no script.
std::string toHtml(const Blocks& blocks, const std::string& title, const DrawPicture& draw = {});

}  // namespace gpuline::report
