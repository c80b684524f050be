weft_tablegen(WeftFusionGen Fusion/Passes.td
  Fusion/Passes.h.inc "-gen-pass-decls -name Fusion")

weft_add_library(WeftFusion
  SOURCES
    Access.cpp
    Attention.cpp
    ChainAttention.cpp
    ExpandElements.cpp
    Fuse.cpp
    Grouping.cpp
    Inlining.cpp
    LowerChecks.cpp
    MergeRowFolds.cpp
    Notes.cpp
    Outline.cpp
    SplitFolds.cpp
    Status.cpp
  LINK WeftDialect MLIRPass MLIRTransforms
  DEPENDS WeftFusionGen)
