# One library for each folder. The build fails if a folder includes a header of one that it does not
# list. docs/architecture.md has the picture.
include(Layers)

bisheng_add_layer(Support)
bisheng_add_layer(Target Support)
bisheng_add_layer(Analysis Support Target)
bisheng_add_layer(LoopUtils Support Target Analysis)

set(core Support Target Analysis LoopUtils)
set(families
  Loop/Nest Loop/PackBits Loop/Prefetch Loop/RareCalls Loop/SumsAhead Loop/Unswitch
  Loop/Vectorize
  Idioms Profile
  Scalar/BlockPlacement Scalar/BranchPredict Scalar/CharClass Scalar/CommonStep Scalar/IfConvert
  Scalar/ScalarPairs Scalar/StateThreading Scalar/TlsLookup
  IPO/AliasFacts IPO/DataLayout IPO/Devirtualize IPO/Inline IPO/PltBypass)
foreach(family IN LISTS families)
  bisheng_add_layer(${family} ${core})
endforeach()
# A fixed-trip loop is planned and emitted by the vectorizer.
bisheng_add_layer(Loop/FixedTrip ${core} Loop/Vectorize)

bisheng_add_library(bisheng-passes Passes.cpp)
bisheng_use_layers(bisheng-passes ${families} Loop/FixedTrip)
