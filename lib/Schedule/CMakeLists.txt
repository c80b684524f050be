weft_tablegen(WeftScheduleGen Schedule/Passes.td
  Schedule/Passes.h.inc "-gen-pass-decls -name Schedule")

weft_add_library(WeftSchedule
  SOURCES
    AttentionCandidates.cpp
    Catalog.cpp
    ChooseStages.cpp
    Cost.cpp
    Footprint.cpp
    FragmentEpilogue.cpp
    Lanes.cpp
    Legality.cpp
    MatrixCandidates.cpp
    MatrixCost.cpp
    Packing.cpp
    PackWeights.cpp
    Schedule.cpp
    SharedPackings.cpp
    SizedSchedule.cpp
    StageCandidates.cpp
    ThreadCandidates.cpp
    ThreadCost.cpp
    Tiling.cpp
    Workload.cpp
  LINK WeftAnalysis WeftProgram MLIRPass
  DEPENDS WeftScheduleGen)
