#include "formula/syntax.hpp"

#include <fmt/format.h>

#include <utility>

#include "formula/lexer.hpp"

namespace saddlefield::formula {
namespace {

/// Recursive descent with Python's precedence.
class Parser {
 public:
  explicit Parser(const Source& source) : source_(source), tokens_(tokenise(source)) {}

  Syntax whole() {
    if (peek().kind == Token::Kind::kEnd) {
      source_.fail(0, "the formula is empty. Write one, such as x*y.");
    }
    Syntax result = expression();
    if (peek().kind != Token::Kind::kEnd) reject_leftover();
    return result;
  }

 private:
  using Kind = Syntax::Kind;

  [[nodiscard]] const Token& peek() const { return tokens_[next_]; }

  bool accept(std::string_view text) {
    if (peek().text != text) return false;
    ++next_;
    return true;
  }

  [[noreturn]] void reject_leftover() const {
    const Token& token = peek();
    if (token.kind != Token::Kind::kSymbol || token.text == "(") {
      source_.fail(token.offset,
                   fmt::format("an operator is missing before '{}'. For a product write '{}*{}'.",
                               token.text, tokens_[next_ - 1].text, token.text));
    }
    source_.fail(token.offset,
                 token.text == ","
                     ? "a comma does not belong here. Write decimals with a point, as in 0.5."
                     : fmt::format("'{}' does not belong here. Remove it.", token.text));
  }

  void close(std::string_view bracket, const Token& opening) {
    if (accept(bracket)) return;
    if (peek().kind != Token::Kind::kEnd) reject_leftover();
    source_.fail(opening.offset,
                 fmt::format("this '{}' is never closed. Add '{}'.", opening.text, bracket));
  }

  static Syntax wrap(Kind kind, std::size_t offset, Syntax child) {
    Syntax node{.kind = kind, .offset = offset};
    node.children.push_back(std::move(child));
    return node;
  }

  Syntax chain(std::string_view symbols, Syntax (Parser::*operand)()) {
    const std::size_t offset = peek().offset;
    Syntax node = wrap(Kind::kChain, offset, (this->*operand)());
    while (peek().kind == Token::Kind::kSymbol && symbols.find(peek().text) != std::string::npos) {
      node.symbols += tokens_[next_++].text;
      node.children.push_back((this->*operand)());
    }
    return node.symbols.empty() ? std::move(node.children[0]) : std::move(node);
  }

  Syntax expression() { return chain("+-", &Parser::product); }
  Syntax product() { return chain("*/@", &Parser::factor); }

  void descend() {
    if (++depth_ <= kMaxNesting) return;
    source_.fail(peek().offset, fmt::format("the formula is nested deeper than the limit of {}. "
                                            "Name its inner parts in [define].",
                                            kMaxNesting));
  }

  Syntax factor() {
    const std::size_t outer_depth = depth_;
    const std::size_t offset = peek().offset;
    descend();
    Syntax node;
    if (accept("-")) {
      node = wrap(Kind::kNegate, offset, factor());
    } else if (accept("+")) {
      node = factor();
    } else {
      node = suffixed();
      if (accept("^")) {
        node = wrap(Kind::kPower, offset, std::move(node));
        node.children.push_back(factor());
      }
    }
    depth_ = outer_depth;
    return node;
  }

  Syntax suffixed() {
    Syntax node = primary();
    for (;; descend()) {
      const Token& suffix = peek();
      if (accept("[")) {
        const std::size_t start = node.offset;
        node = wrap(Kind::kIndex, start, std::move(node));
        do node.children.push_back(subscript());
        while (accept(","));
        close("]", suffix);
      } else if (accept(".")) {
        if (!accept("T")) {
          source_.fail(suffix.offset,
                       "only .T may follow a point. Write sin(x), not np.sin(x), and * or ^ for "
                       "element-wise operations.");
        }
        node = wrap(Kind::kTranspose, suffix.offset, std::move(node));
      } else {
        return node;
      }
    }
  }

  Syntax subscript() {
    const std::size_t offset = peek().offset;
    Syntax start = peek().text == ":" ? Syntax{} : expression();
    if (!accept(":")) return start;
    Syntax slice = wrap(Kind::kSlice, offset, std::move(start));
    slice.children.push_back(peek().text == "," || peek().text == "]" ? Syntax{} : expression());
    return slice;
  }

  Syntax primary() {
    const Token& token = peek();
    if (accept("(")) {
      Syntax inner = expression();
      close(")", token);
      return inner;
    }
    if (accept("[")) {
      Syntax list{.kind = Kind::kList, .offset = token.offset, .children = items("]", token)};
      const bool generated = list.children.size() == 1 && list.children[0].kind == Kind::kGenerator;
      return generated ? std::move(list.children[0]) : std::move(list);
    }
    if (token.kind == Token::Kind::kSymbol || token.kind == Token::Kind::kEnd) {
      source_.fail(token.offset, "a value is missing here. Write a number, a name or '('.");
    }
    ++next_;
    if (token.kind == Token::Kind::kNumber) {
      return {.kind = Kind::kNumber, .offset = token.offset, .number = token.number};
    }
    Syntax node{.kind = Kind::kName, .offset = token.offset, .name = std::string(token.text)};
    if (const Token& opening = peek(); accept("(")) {
      node.kind = Kind::kCall;
      node.children = items(")", opening);
    }
    return node;
  }

  std::vector<Syntax> items(std::string_view closing, const Token& opening) {
    std::vector<Syntax> result;
    while (peek().text != closing) {
      result.push_back(item());
      if (!accept(",")) break;
    }
    close(closing, opening);
    return result;
  }

  Syntax item() {
    Syntax body = expression();
    if (peek().text != "for") return body;
    const std::size_t start = body.offset;
    Syntax generator = wrap(Kind::kGenerator, start, std::move(body));
    while (accept("for")) {
      descend();
      const Token& variable = peek();
      if (variable.kind != Token::Kind::kName || tokens_[next_ + 1].text != "in") {
        source_.fail(variable.offset, "this loop is incomplete. Write it as: for k in range(3).");
      }
      next_ += 2;
      generator.children.push_back(wrap(Kind::kLoop, variable.offset, expression()));
      generator.children.back().name = variable.text;
    }
    return generator;
  }

  const Source& source_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace

Syntax parse(const Source& source) { return Parser(source).whole(); }

}  // namespace saddlefield::formula
