weft_tablegen(WeftTosaToWeftGen Conversion/Passes.td
  Conversion/Passes.h.inc "-gen-pass-decls -name Conversion")

weft_add_library(WeftTosaToWeft
  SOURCES
    Lowering.cpp
    TosaElementwise.cpp
    TosaShapes.cpp
    TosaToWeft.cpp
    TosaWindows.cpp
  LINK WeftDialect MLIRPass MLIRQuantDialect MLIRTosaDialect
  DEPENDS WeftTosaToWeftGen)
