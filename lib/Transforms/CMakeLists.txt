weft_tablegen(WeftTransformsGen Transforms/Passes.td
  Transforms/Passes.h.inc "-gen-pass-decls -name Transforms")

weft_add_library(WeftTransforms
  SOURCES
    AlignChannels.cpp
    ExpandLayouts.cpp
    FoldBatchNorm.cpp
    FoldConstants.cpp
    InferShapes.cpp
    InferValidRegions.cpp
    InputShapes.cpp
    Levels.cpp
    LowerPrecision.cpp
    MatchSigns.cpp
    MergeSiblings.cpp
    Pipeline.cpp
    PropagateLayout.cpp
    Reorder.cpp
    SensitiveUses.cpp
    Unflatten.cpp
    UseIntegers.cpp
  LINK WeftAnalysis MLIRDialectUtils MLIRPass MLIRTransforms
  DEPENDS WeftTransformsGen)
