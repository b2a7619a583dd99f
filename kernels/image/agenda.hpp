#pragma once

#include <algorithm>
#include <map>
#include <set>

#include "kernels/image/graph.hpp"

namespace halocorr::image::detail {

/// An order for the operations of a graph in which few values wait.
///
/// Depth first, the whole real part of a complex expression would precede the imaginary part, and
/// all that they share would wait. So whatever ends a value's wait goes first, once it is ready.
class Agenda {
 public:
  explicit Agenda(const std::vector<Term>& parts) {
    for (const Term& part : parts) add_use(part, nullptr);
    for (const Term& part : parts) take(part, true);
  }

  /// The operations in that order, without those whose value only goes straight into the next.
  [[nodiscard]] std::vector<Term> to_save() const {
    std::vector<Term> saved;
    for (std::size_t i = 0; i < order_.size(); ++i) {
      const Term next = i + 1 < order_.size() ? order_[i + 1] : nullptr;
      const std::vector<Term>& users = users_.at(order_[i]);
      if (users.size() > 1 || users[0] != next) saved.push_back(order_[i]);
    }
    return saved;
  }

 private:
  /// The user of a part of the result is null.
  void add_use(const Term& node, const Term& user) {
    if (node->kind != Kind::operation) return;
    users_[node].push_back(user);
    uses_to_come_[node].push_back(user);
    if (!untaken_.insert(node).second) return;
    for (const Term& argument : node->arguments) add_use(argument, node);
  }

  /// Whether it needs no shared value that has yet to be computed.
  [[nodiscard]] bool is_ready(const Term& node) const {
    return std::ranges::all_of(node->arguments, [&](const Term& argument) {
      return !untaken_.contains(argument) ||
             (users_.at(argument).size() == 1 && is_ready(argument));
    });
  }

  void take(const Term& node, bool then_end_waits) {
    if (!untaken_.contains(node)) return;
    std::vector<Term> arguments = node->arguments;
    std::ranges::sort(arguments, std::greater(), &Node::depth);
    for (const Term& argument : arguments) take(argument, then_end_waits);
    if (untaken_.erase(node) == 0) return;
    order_.push_back(node);
    waiting_.push_back(node);
    for (const Term& argument : arguments) std::erase(uses_to_come_[argument], node);
    std::erase_if(waiting_, [&](const Term& value) { return uses_to_come_[value].empty(); });
    if (!then_end_waits) return;
    while (const Term next = last_user_that_is_ready()) take(next, false);
  }

  /// Of the newest value that has one. May be null.
  [[nodiscard]] Term last_user_that_is_ready() const {
    for (auto value = waiting_.rbegin(); value != waiting_.rend(); ++value) {
      const std::vector<Term>& users = uses_to_come_.at(*value);
      const Term& user = users.front();
      if (user && std::ranges::count(users, user) == std::ssize(users) && is_ready(user))
        return user;
    }
    return nullptr;
  }

  std::map<Term, std::vector<Term>> users_;
  std::map<Term, std::vector<Term>> uses_to_come_;
  std::set<Term> untaken_;
  std::vector<Term> waiting_;
  std::vector<Term> order_;
};

}  // namespace halocorr::image::detail
