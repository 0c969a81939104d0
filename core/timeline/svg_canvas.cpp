#include "core/timeline/svg_canvas.h"

#include <fmt/core.h>

#include <map>

#include "core/io/markup_text.h"
#include "core/model/text.h"
#include "core/timeline/graphs.h"

namespace gpuline {
namespace {

std::string svgColor(timeline::Color color) { return fmt::format("#{:06x}", color & 0xFFFFFF); }

double widthOfByte(unsigned char byte) {
  if (byte >= 0x80) return byte >= 0xE0 ? 11 : byte >= 0xC0 ? 7 : 0;
  if (std::string_view(" .,:;il|()[]'ftr").find(static_cast<char>(byte)) != std::string_view::npos) return 4;
  return (byte >= 'A' && byte <= 'Z') ||
                 std::string_view("mw<>=").find(static_cast<char>(byte)) != std::string_view::npos
             ? 9
             : 6.9;
}

}  // namespace

double SvgCanvas::widthOf(std::string_view text) {
  double width = 0;
  for (const char byte : text) width += widthOfByte(byte);
  return width;
}

void SvgCanvas::rect(double x, double y, double width, double height, Color color) {
  body_ += fmt::format(R"(<rect x="{:g}" y="{:g}" width="{:g}" height="{:g}" fill="{}"/>)", x, y, width,
                       height, svgColor(color));
}

void SvgCanvas::diamond(double x, double y, double size, Color color) {
  body_ += fmt::format(R"(<path d="M{0:.1f} {1:g}l{2:g} {2:g} -{2:g} {2:g} -{2:g} -{2:g}z" fill="{3}"/>)", x,
                       y - size, size, svgColor(color));
}

void SvgCanvas::text(double x, double middle, double room, std::string_view text, Color color, bool bold,
                     std::string_view unshortened) {
  constexpr std::size_t kLongestToolTip = 400;
  const std::string whole = printable(text.substr(0, kLongestToolTip));
  std::string shown = markupText(whole);
  if (widthOf(whole) > room) {
    std::size_t length = 0;
    for (double used = widthOf("…"); used + widthOfByte(whole[length]) <= room; ++length)
      used += widthOfByte(whole[length]);
    if (length < 3) return;
    shown = markupText(whole.substr(0, length)) + "…";
  }
  if (shown.empty()) return;
  const std::string toolTip =
      markupText((unshortened.empty() ? text : unshortened).substr(0, kLongestToolTip));
  if (shown != toolTip) shown += "<title>" + toolTip + "</title>";
  body_ += fmt::format(R"(<text x="{:.0f}" y="{:.0f}" fill="{}"{}>{}</text>)", x, middle + 4, svgColor(color),
                       bold ? R"( font-weight="600")" : "", shown);
}

void SvgCanvas::scanLine(double x, double top, double height, std::span<const Color> pixels) {
  // Shades that no eye tells apart share a path, which makes the file several times smaller.
  const auto rounded = [](Color color) { return color == 0 ? 0 : (color & 0xFFF8F8F8) | 0x040404; };
  std::map<Color, std::pair<std::string, std::size_t>> paths;
  for (std::size_t from = 0, to = 0; from < pixels.size(); from = to) {
    const Color color = rounded(pixels[from]);
    while (to < pixels.size() && rounded(pixels[to]) == color) ++to;
    if (color == 0) continue;
    auto& [path, reached] = paths[color];
    path += fmt::format("m{} 0h{}", from - reached, to - from);
    reached = to;
  }
  body_ += fmt::format(R"svg(<g transform="translate({:g} {:g})" stroke-width="{:g}">)svg", x,
                       top + height / 2, height);
  for (const auto& [color, path] : paths)
    body_ += fmt::format(R"(<path stroke="{}" d="{}"/>)", svgColor(color), path.first);
  body_ += "</g>\n";
}

void SvgCanvas::area(double x, double top, int height, std::span<const float> shares, Color color) {
  std::string path = fmt::format("M{:g} {:g}", x, top + height);
  int level = 0;
  for (std::size_t from = 0, to = 0; from < shares.size(); from = to) {
    const int next = timeline::columnHeight(shares[from], height);
    while (to < shares.size() && timeline::columnHeight(shares[to], height) == next) ++to;
    path += fmt::format("v{}h{}", level - next, to - from);
    level = next;
  }
  body_ += fmt::format(R"(<path d="{}v{}z" fill="{}"/>)", path, level, svgColor(color));
}

std::string SvgCanvas::finish(int width, int height, std::string_view description) const {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(role="img" aria-label="{2}" font-family="Inter, Helvetica, Arial, sans-serif" font-size="11.5">)"
      "\n{3}</svg>\n",
      width, height, markupText(description), body_);
}

}  // namespace gpuline
