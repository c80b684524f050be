weft_tablegen(WeftDialectGen Dialect/Dialect.td
  Dialect/Dialect.h.inc -gen-dialect-decls
  Dialect/Dialect.cpp.inc -gen-dialect-defs)
weft_tablegen(WeftEnumsGen Dialect/Enums.td
  Dialect/Enums.h.inc -gen-enum-decls
  Dialect/Enums.cpp.inc -gen-enum-defs
  Dialect/EnumAttrs.h.inc -gen-attrdef-decls
  Dialect/EnumAttrs.cpp.inc -gen-attrdef-defs)
weft_tablegen(WeftOperatorsGen Dialect/Operators.td
  Dialect/Operators.h.inc -gen-op-decls
  Dialect/Operators.cpp.inc -gen-op-defs)

weft_add_library(WeftDialect
  SOURCES
    Dialect.cpp
    Operators/Canonicalize.cpp
    Operators/Elementwise.cpp
    Operators/Generated.cpp
    Operators/Image.cpp
    Operators/Reduction.cpp
    Operators/Rules.cpp
    Operators/Shape.cpp
    Operators/Window.cpp
  LINK WeftSupport MLIRArithDialect MLIRFuncDialect MLIRMathDialect
  DEPENDS WeftDialectGen WeftEnumsGen WeftOperatorsGen)
