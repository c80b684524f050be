#include "weft/Support/Nesting.h"

using namespace llvm;

constexpr int kMaxNesting = 100;

/// What follows the string that has just been opened.
static StringRef skipString(StringRef text) {
  size_t at = 0;
  while (at < text.size() && text[at] != '"')
    at += text[at] == '\\' ? 2 : 1;
  return text.substr(at + 1);
}

Error weft::checkNesting(StringRef text) {
  int depth = 0;
  while (!text.empty() && depth <= kMaxNesting) {
    if (text.consume_front("\"")) {
      text = skipString(text);
    } else if (text.starts_with("//")) {
      text = text.substr(text.find_first_of("\r\n"));
    } else if (!text.consume_front("->")) {
      if (StringRef("([{<").contains(text.front()))
        ++depth;
      else if (depth && StringRef(")]}>").contains(text.front()))
        --depth;
      text = text.drop_front();
    }
  }
  if (depth <= kMaxNesting)
    return Error::success();
  return createStringError("brackets nest more than " + Twine(kMaxNesting) +
                           " deep");
}
