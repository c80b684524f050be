weft_tablegen(WeftElementToKernelGen Conversion/ElementToKernel/Passes.td
  Conversion/ElementToKernel/Passes.h.inc "-gen-pass-decls -name ElementToKernel")

weft_add_library(WeftElementToKernel
  SOURCES
    Arithmetic.cpp
    BindConstants.cpp
    Border.cpp
    Evaluator.cpp
    Floats.cpp
    Fragments.cpp
    GenerateKernels.cpp
    Indexer.cpp
    Memory.cpp
    PlaceLoads.cpp
    Reduction.cpp
    Shader.cpp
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
    WideIntegers.cpp
  LINK WeftSchedule MLIRSPIRVDialect MLIRTransformUtils
  DEPENDS WeftElementToKernelGen)
target_include_directories(WeftElementToKernel PRIVATE .)
