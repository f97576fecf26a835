#include "analysis/forecast/library_calls.h"

#include <algorithm>

namespace hlod::forecast {
namespace {

bool IsLibraryProduct(const Node& node) {
  return node.Is(Opcode::kDot) || node.Is(Opcode::kConvolution);
}

class ProductFolder {
 public:
  explicit ProductFolder(Graph& graph)
      : graph_(graph),
        users_(graph.CountUsers()),
        product_users_(graph.size()),
        made_by_(graph.size()) {}

  void Fold() {
    for (uint32_t index = graph_.size(); index-- > 0;) {
      const Node& node = graph_[NodeId(index)];
      if (users_[index] == 0) continue;
      if (IsLibraryProduct(node) || (FeedsOnlyProducts(NodeId(index)) && IsRelayout(node))) {
        for (const NodeId operand : node.operands) {
          ++product_users_[operand.index].count;
          product_users_[operand.index].one =
              IsLibraryProduct(node) ? NodeId(index) : product_users_[index].one;
        }
      }
    }
    for (uint32_t index = 0; index < graph_.size(); ++index) {
      const NodeId id(index);
      if (users_[index] == 0) continue;
      if (IsLibraryProduct(graph_[id])) {
        made_by_[index] = id;
      } else if (!FoldEpilogue(id) && FeedsOnlyProducts(id)) {
        FoldPrologue(id);
      }
    }
  }

 private:
  struct ProductUsers {
    int count = 0;
    NodeId one;
  };

  static bool IsRelayout(const Node& node) {
    return node.Is(Opcode::kBitcast) || node.Is(Opcode::kTranspose) || node.Is(Opcode::kReverse);
  }

  bool FeedsOnlyProducts(NodeId id) const {
    return product_users_[id.index].count >= users_[id.index];
  }

  // Makes `id` a free view of `input`.
  void Absorb(NodeId id, NodeId input, NodeId product) {
    Node& node = graph_[id];
    graph_.absorbed.emplace_back(node.origin, product);
    node = {.opcode = Opcode::kBitcast,
            .origin = node.origin,
            .shape = node.shape,
            .operands = {input}};
  }

  void FoldPrologue(NodeId id) {
    const Node& node = graph_[id];
    const NodeId product = product_users_[id.index].one;
    if (node.Is(Opcode::kTranspose) || node.Is(Opcode::kReverse)) {
      Absorb(id, node.operands[0], product);
    }
  }

  // The operand that a product makes for this node alone.
  std::optional<NodeId> SoleProductOperand(const Node& node) const {
    for (const NodeId operand : node.operands) {
      if (made_by_[operand.index].valid() && users_[operand.index] == 1) return operand;
    }
    return std::nullopt;
  }

  bool IsCheapEpilogue(const Node& node, NodeId input) const {
    if (node.Is(Opcode::kBitcast) || node.Is(Opcode::kTranspose)) return true;
    if (node.operands.size() != 2 || graph_.shape(input).type != node.shape->type) return false;
    const NodeId other = node.operands[node.operands[0] == input ? 1 : 0];
    if (node.Is(Opcode::kMultiply) || node.Is(Opcode::kDivide) || node.Is(Opcode::kMaximum)) {
      return graph_.IsConstantSplat(other);
    }
    // A bias that is computed would lose its last user, and with it its cost.
    return node.Is(Opcode::kAdd) && graph_[other].Is(Opcode::kBroadcast) &&
           graph_[graph_[other].operands[0]].operands.empty();
  }

  bool FoldEpilogue(NodeId id) {
    const Node& node = graph_[id];
    const std::optional<NodeId> input = SoleProductOperand(node);
    if (!input || node.shape->type != graph_.shape(*input).type || !IsCheapEpilogue(node, *input)) {
      return false;
    }
    made_by_[id.index] = made_by_[input->index];
    Absorb(id, *input, made_by_[id.index]);
    return true;
  }

  Graph& graph_;
  std::vector<int> users_;
  std::vector<ProductUsers> product_users_;
  std::vector<NodeId> made_by_;  // The product whose output a node is, after folding.
};

}  // namespace

void FoldIntoLibraryCalls(Graph& graph) {
  ProductFolder(graph).Fold();
}

}  // namespace hlod::forecast
