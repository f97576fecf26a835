// Which computations call which.

#pragma once

#include <vector>

#include "daemon/features/context.h"
#include "protocol/messages.h"

namespace hlod::features {

std::vector<protocol::CallHierarchyItem> PrepareCallHierarchy(const Context& context,
                                                              protocol::Position position);
// `item` may be of an older version of the document.
std::vector<protocol::IncomingCall> IncomingCalls(const Context& context,
                                                  const protocol::CallHierarchyItem& item);
std::vector<protocol::OutgoingCall> OutgoingCalls(const Context& context,
                                                  const protocol::CallHierarchyItem& item);

}  // namespace hlod::features
