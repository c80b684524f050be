#ifndef WEFT_RUNTIME_FORMAT_JSON_H
#define WEFT_RUNTIME_FORMAT_JSON_H

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace weft::runtime {

/// The text of one JSON value, built from the inside out.
class Json {
public:
  Json(std::string_view string);
  Json(const std::string &string) : Json(std::string_view(string)) {}
  Json(const char *string) : Json(std::string_view(string)) {}
  Json(std::nullptr_t) : text("null") {}
  Json(bool flag) : text(flag ? "true" : "false") {}
  Json(std::integral auto number) : text(std::to_string(number)) {}

  static Json
  object(std::initializer_list<std::pair<std::string_view, Json>> members);

  template <typename Range, typename Convert>
  static Json array(const Range &elements, Convert convert) {
    Json result;
    for (const auto &element : elements)
      result.append(Json(convert(element)).text);
    return result.enclose('[', ']');
  }

  template <typename Range>
  static Json array(const Range &elements) {
    return array(elements, [](const auto &element) { return element; });
  }

  /// Gives an object another member.
  void add(std::string_view key, const Json &value);

  const std::string &str() const { return text; }

private:
  Json() = default;
  void append(const std::string &item);
  Json enclose(char open, char close);

  std::string text;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_FORMAT_JSON_H
