weft_tablegen(WeftToElementGen Conversion/WeftToElement/Passes.td
  Conversion/WeftToElement/Passes.h.inc "-gen-pass-decls -name WeftToElement")

weft_add_library(WeftToElement
  SOURCES
    ExpandElements.cpp
    LowerChecks.cpp
  LINK WeftDialect MLIRPass MLIRTransforms
  DEPENDS WeftToElementGen)
