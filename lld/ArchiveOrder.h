//===- ArchiveOrder.h - Where GNU ld and lld take different libraries -*- C++
//-*-===//
//
// GNU ld is done with an archive once it has passed it, and lld is not. So in
//
//   ld liba.a main.o libb.a
//
// a symbol that main.o needs, and both libraries define, is libb's to GNU ld
// and liba's to lld. We follow GNU ld's pass over the inputs to find one.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_LLD_ARCHIVEORDER_H
#define BISHENG_LLD_ARCHIVEORDER_H

#include "lld/LinkInputs.h"

namespace bisheng {

/// Returns such a symbol, or "".
std::string findSymbolTakenLater(const LinkInputs &Inputs);

} // namespace bisheng

#endif // BISHENG_LLD_ARCHIVEORDER_H
