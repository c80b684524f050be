weft_tablegen(WeftTransformsGen Transforms/Passes.td
  Transforms/Passes.h.inc "-gen-pass-decls -name Transforms")

weft_add_library(WeftTransforms
  SOURCES
    AlignChannels.cpp
    ExpandLayouts.cpp
    FoldBatchNorm.cpp
    FoldConstants.cpp
    Graph.cpp
    InferValidRegions.cpp
    Levels.cpp
    LowerPrecision.cpp
    MatchSigns.cpp
    MergeSiblings.cpp
    Pipeline.cpp
    PropagateLayout.cpp
    Ranges.cpp
    Reorder.cpp
    Unflatten.cpp
    UseIntegers.cpp
    Uses.cpp
  LINK WeftDialect WeftReference MLIRDialectUtils MLIRPass MLIRTransforms
  DEPENDS WeftTransformsGen)
