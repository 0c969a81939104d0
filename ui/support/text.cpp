#include "ui/support/text.h"

#include <QColor>
#include <QDir>
#include <QFontMetrics>
#include <QRegularExpression>
#include <cmath>

#include "core/model/event_details.h"
#include "core/model/recorded_names.h"
#include "core/model/text.h"
#include "core/timeline/name_shortener.h"

namespace gpuline::ui {

QString oneLine(std::string_view text) {
  constexpr qsizetype kLongest = 400;
  const QString line = qs(printable(text.substr(0, 4 * kLongest + 4)));
  return line.size() > kLongest ? line.left(kLongest) + "…" : line;
}

QString prose(QString text) {
  static const QRegularExpression kCommand("`([^`\\n]+)`");
  return text.replace(kCommand, "“\\1”");
}

QString withShortWords(QString text) {
  static const QRegularExpression kLongWord(R"((\S{36})\S{13,}(\S{12}))");
  return text.replace(kLongWord, "\\1…\\2");
}

QString fittedName(const timeline::NameShortener& shortener, const QString& name, const QFontMetrics& metrics,
                   int room, int width) {
  if (width == 0) width = metrics.horizontalAdvance(name);
  if (width <= room) return name;
  // An ellipsis is wider than a letter.
  const qsizetype characters = name.size() * std::max(room, 0) / std::max(width, 1) - 1;
  if (characters < 3) return {};
  return metrics.elidedText(qs(shortener.shorten(name.toStdString(), characters)), Qt::ElideRight, room);
}

QString plainToolTip(const QString& text) {
  constexpr qsizetype kLongest = 1500;
  const QString shown = text.size() > kLongest ? text.left(kLongest) + "…" : text;
  return QString("<p style='white-space:%1'>%2</p>")
      .arg(shown.size() > 80 ? "pre-wrap" : "pre", shown.toHtmlEscaped());
}

QString keptWithUnits(QString text) {
  static const QRegularExpression kGap(R"((?<=\d) (?=(?:[nµm]?s|[KMGT]iB|B)\b))");
  return text.replace(kGap, QChar(QChar::Nbsp));
}

QString plainCaption(QString text) { return text.replace("&", "&&"); }

QString friendlyPath(const QString& path) {
  const QString home = QDir::homePath();
  if (path == home || path.startsWith(home + "/"))
    return QDir::toNativeSeparators("~" + path.mid(home.size()));
  // On Windows, a path with neither a drive nor a server is that of the Linux machine that recorded.
  return path.startsWith('/') && !path.startsWith("//") ? path : QDir::toNativeSeparators(path);
}

QString durationText(Time nanoseconds) { return qs(formatDuration(nanoseconds)); }

QString countText(std::int64_t count) { return qs(formatCount(count)); }

QString percentText(double share) {
  if (share <= 0 || share >= 1) return QString::number(share * 100, 'f', 0) + "%";
  if (share < 0.001) return "<0.1%";
  return QString::number(std::min(share * 100, 99.9), 'f', 1) + "%";
}

QString addressText(std::int64_t address) {
  return "0x" + QString::number(static_cast<quint64>(address), 16);
}

QString numberText(double value) {
  const bool whole = std::abs(value) < 1e15 && (value == std::floor(value) || std::abs(value) >= 1e4);
  return whole ? countText(std::llround(value)) : QString::number(value, 'g', 5);
}

QString sampleText(std::string_view name, double value) {
  return recorded::isSeriesOfBytes(name) && std::abs(value) < 1e18 ? qs(formatBytes(std::llround(value)))
                                                                   : numberText(value);
}

QString keyText(std::string_view key) {
  const QString text = qs(key);
  return text.left(1).toUpper() + text.mid(1);
}

QString attributeText(const Attribute& attribute) {
  if (const auto* real = std::get_if<double>(&attribute.value))
    return QString::number(*real, 'g', std::abs(*real) < 1e4 ? 4 : 15);
  const auto* number = std::get_if<std::int64_t>(&attribute.value);
  if (number == nullptr) {
    // A list from a trace may have a line for each number.
    const QString text = qs(toText(attribute.value));
    return text.startsWith('[') ? text.simplified().replace("[ ", "[").replace(" ]", "]") : text;
  }
  const AttributeRole role = roleOf(attribute);
  if (role == AttributeRole::Color) return QColor(static_cast<QRgb>(*number)).name();
  if (role == AttributeRole::Bytes) return qs(formatBytes(*number));
  return QString::number(*number);
}

std::vector<std::filesystem::path> toPaths(const QStringList& files) {
  std::vector<std::filesystem::path> paths;
  for (const QString& file : files) paths.push_back(toPath(file));
  return paths;
}

}  // namespace gpuline::ui
