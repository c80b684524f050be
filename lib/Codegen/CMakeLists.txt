weft_tablegen(WeftCodegenGen Codegen/Passes.td
  Codegen/Passes.h.inc "-gen-pass-decls -name Codegen")

weft_add_library(WeftCodegen
  SOURCES
    Binary.cpp
    BindConstants.cpp
    Contraction.cpp
    Emit/Arithmetic.cpp
    Emit/Border.cpp
    Emit/Evaluator.cpp
    Emit/Floats.cpp
    Emit/Fold.cpp
    Emit/Fragments.cpp
    Emit/Indexer.cpp
    Emit/Memory.cpp
    Emit/PlaceLoads.cpp
    Emit/Serialize.cpp
    Emit/Shader.cpp
    Emit/WideIntegers.cpp
    FragmentEpilogue.cpp
    GenerateKernels.cpp
    Histogram.cpp
    PackWeights.cpp
    Schedule/AttentionCandidates.cpp
    Schedule/Catalog.cpp
    Schedule/ChooseStages.cpp
    Schedule/Cost.cpp
    Schedule/Footprint.cpp
    Schedule/MatrixCandidates.cpp
    Schedule/Schedule.cpp
    Schedule/SharedPackings.cpp
    Schedule/StageCandidates.cpp
    Schedule/ThreadCandidates.cpp
    Schedule/ThreadCost.cpp
    Schedule/Workload.cpp
    Skeletons/AttentionTiles.cpp
    Skeletons/GreedyChoice.cpp
    Skeletons/Launch.cpp
    Skeletons/MatrixEpilogue.cpp
    Skeletons/MatrixOperands.cpp
    Skeletons/MatrixTiles.cpp
    Skeletons/Panels.cpp
    Skeletons/SharedBins.cpp
    Skeletons/Skeletons.cpp
    Skeletons/ThreadTiles.cpp
    Sliding.cpp
    Staging.cpp
    Tiling.cpp
  LINK WeftFusion MLIRSPIRVDialect MLIRSPIRVSerialization MLIRTransformUtils
  DEPENDS WeftCodegenGen)
target_include_directories(WeftCodegen PRIVATE .)
