weft_add_library(WeftSupport
  SOURCES Constants.cpp Index.cpp Target.cpp
  LINK MLIRIR)
