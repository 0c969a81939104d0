#pragma once

#include <QString>
#include <QStringList>
#include <filesystem>
#include <string_view>
#include <vector>

#include "core/model/attributes.h"
#include "core/model/event.h"

class QFontMetrics;

namespace gpuline::timeline {
class NameShortener;
}

namespace gpuline::ui {

inline QString qs(std::string_view text) { return QString::fromUtf8(QByteArrayView(text)); }

/// For a place that holds one line: control characters become escapes, and very long text is cut.
QString oneLine(std::string_view text);
/// For a sentence written for a terminal: a `command` in it gets quotation marks for its backticks.
QString prose(QString text);
/// Cuts the middle out of each word that would fill a line, such as a generated kernel's name.
QString withShortWords(QString text);
/// At most `room` pixels of a name: the part that tells it from the others. `width` is its own, if known.
QString fittedName(const timeline::NameShortener& shortener, const QString& name, const QFontMetrics& metrics,
                   int room, int width = 0);
/// Tooltips take markup, so this keeps `text` as it is written.
QString plainToolTip(const QString& text);
/// For text that wraps: no line breaks between a number and its unit.
QString keptWithUnits(QString text);
/// Buttons, tabs and menus take "&" for a shortcut, so this keeps `text` as it is written.
QString plainCaption(QString text);
/// With "~" for the home folder.
QString friendlyPath(const QString& path);

QString durationText(Time nanoseconds);
QString countText(std::int64_t count);
/// "12.5%", from a share between 0 and 1. Only 0 and 1 themselves read as 0% and 100%.
QString percentText(double share);
QString addressText(std::int64_t address);
QString numberText(double value);
/// As a size where the track's name gives bytes as its unit.
QString sampleText(std::string_view name, double value);
/// An attribute's key as a caption: "Registers per thread".
QString keyText(std::string_view key);
/// With a unit where the key has a known one.
QString attributeText(const Attribute& attribute);

inline std::filesystem::path toPath(const QString& file) { return file.toStdU16String(); }
std::vector<std::filesystem::path> toPaths(const QStringList& files);

}  // namespace gpuline::ui
