#include "weft/Support/Extent.h"

#include "llvm/ADT/StringExtras.h"

namespace weft {
namespace {

using Kind = Extent::Atom::Kind;

struct Printer {
  void printSum(const Extent &extent) {
    bool isFirst = true;
    for (const Extent::Term &term : extent.getTerms()) {
      if (isFirst)
        out << (term.factor < 0 ? "-" : "");
      else
        out << (term.factor < 0 ? " - " : " + ");
      printTerm(term, isFirst && term.factor < 0);
      isFirst = false;
    }
    int64_t constant = extent.getConstantTerm();
    if (isFirst)
      out << constant;
    else if (constant)
      out << (constant < 0 ? " - " : " + ") << std::abs(constant);
  }

  void printTerm(const Extent::Term &term, bool isNegated) {
    int64_t factor = std::abs(term.factor);
    bool isAlone = term.atoms.size() == 1 && factor == 1 && !isNegated;
    llvm::ListSeparator times(" * ");
    for (const Extent::AtomRef &atom : term.atoms) {
      out << times;
      if (atom->kind == Kind::Dim && factor % atom->dim.multiple == 0) {
        factor /= atom->dim.multiple;
        printDim(atom->dim);
      } else if (atom->kind == Kind::Min || atom->kind == Kind::Max) {
        out << (atom->kind == Kind::Min ? "min(" : "max(");
        printSum(atom->lhs);
        out << ", ";
        printSum(atom->rhs);
        out << ")";
      } else {
        out << (isAlone ? "" : "(");
        printQuotient(*atom);
        out << (isAlone ? "" : ")");
      }
    }
    if (factor != 1)
      out << " * " << factor;
  }

  void printQuotient(const Extent::Atom &atom) {
    bool isDim = atom.kind == Kind::Dim;
    printOperand(isDim ? Extent(atom.dim) : atom.lhs);
    out << " floordiv ";
    printOperand(isDim ? atom.dim.multiple : atom.rhs);
  }

  void printOperand(const Extent &extent) {
    bool isPlain = extent.isConstant() || extent.asDim();
    out << (isPlain ? "" : "(");
    printSum(extent);
    out << (isPlain ? "" : ")");
  }

  llvm::raw_ostream &out;
  llvm::function_ref<void(const Dim &)> printDim;
};

} // namespace

void Extent::print(llvm::raw_ostream &out,
                   llvm::function_ref<void(const Dim &)> printDim) const {
  auto printName = [&](const Dim &dim) { out << dim.name; };
  Printer{out, printDim ? printDim : printName}.printSum(*this);
}

std::string Extent::str() const {
  std::string text;
  llvm::raw_string_ostream(text) << *this;
  return text;
}

} // namespace weft
