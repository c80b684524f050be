weft_tablegen(WeftFusionGen Fusion/Passes.td
  Fusion/Passes.h.inc "-gen-pass-decls -name Fusion")

weft_add_library(WeftFusion
  SOURCES
    Access.cpp
    ExpandElements.cpp
    Fuse.cpp
    Grouping.cpp
    Inlining.cpp
    Outline.cpp
  LINK WeftDialect MLIRPass
  DEPENDS WeftFusionGen)
