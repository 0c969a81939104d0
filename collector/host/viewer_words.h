#pragma once

#include <utility>
#include <vector>

#include "core/model/error.h"
#include "core/model/live_feed.h"

/// What the recorder's end of a viewer's connection does on any system.
namespace gpuline::host {

/// A viewer that has more bytes than this yet to take is let go.
inline constexpr std::size_t kLongestViewerQueue = 64 << 20;

struct ViewerWords {
  std::vector<FeedFrame> frames;  ///< For the recorder.
  bool detaches = false;          ///< The viewer goes, and one may come back.
  bool garbled = false;           ///< What followed the frames is no feed.
};

inline ViewerWords decodeViewerWords(FeedDecoder& decoder, std::string_view bytes) {
  ViewerWords words;
  try {
    decoder.append(bytes);
    while (std::optional<FeedFrame> frame = decoder.next()) {
      if (frame->message == FeedMessage::Detach) {
        words.detaches = true;
      } else {
        words.frames.push_back(std::move(*frame));
      }
    }
  } catch (const Error&) {
    words.garbled = true;
  }
  return words;
}

}  // namespace gpuline::host
