#include "kernels/image/plan.hpp"

namespace halocorr::image::detail {
namespace {

/// Rebuilds a graph so that equal nodes are one, and scalar arithmetic has holders of its own.
class Simplifier {
 public:
  Term simplify(const Term& term) {
    if (const auto known = done_.find(term); known != done_.end()) return known->second;
    Node node = *term;
    const bool per_pixel = node.kind == Kind::operation ? node.varies : !node.extent.is_scalar();
    for (Term& argument : node.arguments) {
      argument = simplify(argument);
      if (per_pixel && argument->kind == Kind::operation && !argument->varies) {
        const Term holder = unique({.kind = Kind::scalar, .arguments = {argument}});
        argument = unique({.kind = Kind::read, .arguments = {holder}});
      }
    }
    return done_[term] = unique(std::move(node));
  }

 private:
  Term unique(Node node) {
    const auto address = [](const void* pointer) { return reinterpret_cast<Index>(pointer); };
    std::vector<Index> key{Index(node.kind),
                           Index(node.op),
                           from_bits<Index>(node.number),
                           node.part,
                           node.neighbour,
                           node.extent.shape.rows,
                           node.extent.shape.cols,
                           node.extent.planes,
                           address(node.input.memory.get()),
                           node.input.number,
                           Index(node.input.encoding.type),
                           Index(node.change),
                           node.roll.rows,
                           node.roll.cols};
    for (const Term& argument : node.arguments) key.push_back(address(argument.get()));
    Term& term = by_key_[key];
    if (!term) term = make(std::move(node));
    return term;
  }

  std::map<Term, Term> done_;
  std::map<std::vector<Index>, Term> by_key_;
};

}  // namespace

Plan::Plan(const Expression& x, Extent extent, bool as_complex) {
  std::vector parts{x.value().re};
  if (as_complex) parts.push_back(x.value().im_or_zero());
  result_ = make_stage(
      Simplifier().simplify(make({.kind = Kind::planes, .arguments = parts, .extent = extent})));
  result_.with_sum = true;
}

Stage Plan::make_stage(const Term& node) {
  Stage stage{node};
  if (node->kind == Kind::input) return stage;
  stage.code = compile(node->arguments);
  for (const Term& source : stage.code.sources)
    stage.passes = std::max(stage.passes, add_stage(source).passes);
  for (const Term& scalar : stage.code.scalars) {
    if (scalar->kind == Kind::constant) continue;
    Stage& holder = add_stage(scalar->arguments[0]);
    stage.passes = std::max(stage.passes, holder.passes + (holder.reduces() ? 1 : 0));
    holder.with_sum |= static_cast<Figure>(scalar->part) <= Figure::mean;
  }
  return stage;
}

Stage& Plan::add_stage(const Term& holder) {
  if (const auto known = by_holder_.find(holder); known != by_holder_.end()) return *known->second;
  Stage& stage = stages_.emplace_back(make_stage(holder));
  stage.cell = cells_;
  if (holder->kind == Kind::summary) cells_ += figure_count;
  if (holder->kind == Kind::scalar) cells_ += 1;
  return *(by_holder_[holder] = &stage);
}

}  // namespace halocorr::image::detail
