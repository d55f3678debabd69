#include "formula/lexer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

#include "saddlefield/error.hpp"

namespace saddlefield::formula {
namespace {

struct Spelling {
  std::string_view typed;
  std::string_view plain;
};

/// What arrives in formulas pasted from papers and word processors. An empty meaning is a space.
constexpr std::array kSpellings{
    Spelling{"**", "^"},     Spelling{"\u2212", "-"}, Spelling{"\u2013", "-"},
    Spelling{"\u2010", "-"}, Spelling{"\u2011", "-"}, Spelling{"\u00d7", "*"},
    Spelling{"\u00b7", "*"}, Spelling{"\u22c5", "*"}, Spelling{"\u2217", "*"},
    Spelling{"\u00f7", "/"}, Spelling{"\u02c6", "^"}, Spelling{"\u00a0", ""},
    Spelling{"\u2009", ""},  Spelling{"\u202f", ""},  Spelling{"\u200b", ""},
    Spelling{"\\\n", ""},    Spelling{"\\\r\n", ""}};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xc0) == 0x80; }

/// The bytes of the Latin or Greek letter that starts `text`, or 0.
std::size_t letter_length(std::string_view text) {
  const char c = text[0];
  if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_') return 1;
  return (c == '\xce' || c == '\xcf') && text.size() > 1 && continues_character(text[1]) ? 2 : 0;
}

Token name_token(std::string_view rest, std::size_t offset) {
  std::size_t length = 0;
  while (length < rest.size()) {
    const std::size_t next = is_digit(rest[length]) ? 1 : letter_length(rest.substr(length));
    if (next == 0) break;
    length += next;
  }
  return {Token::Kind::kName, offset, rest.substr(0, length)};
}

Token number_token(const Source& source, std::string_view rest, std::size_t offset) {
  Token token{Token::Kind::kNumber, offset, {}};
  const auto [end, fault] = std::from_chars(rest.data(), rest.data() + rest.size(), token.number);
  if (fault != std::errc{}) {
    source.fail(offset, "this number does not fit in double precision. Rescale it.");
  }
  token.text = rest.substr(0, end - rest.data());
  return token;
}

std::size_t count_characters(std::string_view text) {
  return text.size() - std::ranges::count_if(text, continues_character);
}

}  // namespace

void Source::fail(std::size_t offset, std::string_view message) const {
  constexpr std::size_t kContext = 40;
  const std::string_view before = std::string_view(text).substr(0, offset);
  const std::size_t line_start = before.rfind('\n') + 1;
  std::string position = fmt::format("column {}", count_characters(before.substr(line_start)) + 1);
  if (text.find('\n') != std::string::npos) {
    position = fmt::format("line {}, {}", std::ranges::count(before, '\n') + 1, position);
  }
  std::size_t from = std::max(line_start, offset - std::min(offset, kContext));
  std::size_t to = std::min({text.find('\n', offset), text.size(), offset + kContext});
  while (from < offset && continues_character(text[from])) ++from;
  while (to < text.size() && continues_character(text[to])) ++to;
  std::string excerpt = text.substr(from, to - from);
  std::ranges::replace_if(
      excerpt, [](char c) { return static_cast<unsigned char>(c) < ' '; }, ' ');
  throw InputError(fmt::format("{}, {}: {}\n  {}\n  {}^", place, position, message, excerpt,
                               std::string(count_characters(before.substr(from)), ' ')));
}

std::vector<Token> tokenise(const Source& source) {
  if (source.text.size() > kMaxFormulaBytes) {
    source.fail(0, fmt::format("the formula is longer than the limit of {} bytes. Put its "
                               "numbers in [params] and loop over them.",
                               kMaxFormulaBytes));
  }
  std::vector<Token> tokens;
  std::size_t offset = 0;
  while (offset < source.text.size()) {
    const std::string_view rest = std::string_view(source.text).substr(offset);
    const auto* spelling = std::ranges::find_if(
        kSpellings, [&](const Spelling& entry) { return rest.starts_with(entry.typed); });
    if (spelling != kSpellings.end()) {
      if (!spelling->plain.empty())
        tokens.push_back({Token::Kind::kSymbol, offset, spelling->plain});
      offset += spelling->typed.size();
      continue;
    }
    if (std::string_view(" \t\r\n#").find(rest[0]) != std::string_view::npos) {
      offset += rest[0] == '#' ? std::min(rest.find('\n'), rest.size()) : 1;
      continue;
    }
    if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
      tokens.push_back(number_token(source, rest, offset));
    } else if (letter_length(rest) > 0) {
      tokens.push_back(name_token(rest, offset));
    } else if (std::string_view("+-*/^@()[],:.").find(rest[0]) != std::string_view::npos) {
      tokens.push_back({Token::Kind::kSymbol, offset, rest.substr(0, 1)});
    } else {
      source.fail(offset,
                  "this character has no meaning in a formula. Use + - * / ^ @, brackets and "
                  "functions such as abs(u).");
    }
    offset += tokens.back().text.size();
  }
  tokens.push_back({Token::Kind::kEnd, source.text.size(), {}});
  return tokens;
}

}  // namespace saddlefield::formula
