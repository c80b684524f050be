weft_tablegen(WeftDialectGen Dialect/Dialect.td
  Dialect/Dialect.h.inc -gen-dialect-decls
  Dialect/Dialect.cpp.inc -gen-dialect-defs)

weft_add_library(WeftDialect
  SOURCES
    Dialect.cpp
  LINK WeftSupport MLIRArithDialect MLIRFuncDialect MLIRMathDialect
  DEPENDS WeftDialectGen)
