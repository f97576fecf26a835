#include "daemon/features/definition.h"

#include "daemon/features/python_source.h"
#include "daemon/features/symbols.h"

namespace hlod::features {
namespace {

bool IsOnMetadata(const Snapshot& snapshot, uint32_t offset) {
  const std::optional<PlacedInstruction> placed = InstructionNear(snapshot, offset);
  if (!placed) return false;
  const Module& module = placed->facts->module();
  const Attribute* metadata = module[placed->id].Find(Attr::kMetadata);
  return metadata != nullptr && module.SpanOf(metadata->name()).begin <= offset &&
         offset <= module.SpanOf(metadata->value()).end;
}

}  // namespace

std::vector<protocol::Location> Definition(const Context& context, protocol::Position position) {
  const uint32_t offset = context.OffsetOf(position);
  if (const std::optional<Symbol> symbol = SymbolAt(context.snapshot, offset)) {
    const Span definition = DefinitionOf(*symbol);
    if (definition.size() == 0) return {};
    return {context.LocationOf(WithSigil(context.snapshot.text(), definition))};
  }
  if (!IsOnMetadata(context.snapshot, offset)) return {};
  for (const protocol::SourceLocation& source : SourceLocations(context, position)) {
    if (source.location) return {*source.location};
  }
  return {};
}

}  // namespace hlod::features
