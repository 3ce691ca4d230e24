//===- SortBy.h - A stable sort by key --------------------------*- C++ -*-===//

#ifndef BISHENG_PASSES_SUPPORT_SORTBY_H
#define BISHENG_PASSES_SUPPORT_SORTBY_H

#include <map>

namespace bisheng {

/// Items of equal keys keep their order. libstdc++ 12's std::stable_sort calls
/// a deprecated function, which -Werror refuses.
template <typename Range, typename KeyFunction>
void sortBy(Range &Items, KeyFunction KeyOf) {
  using Item = typename Range::value_type;
  std::multimap<std::invoke_result_t<KeyFunction, const Item &>, Item> Sorted;
  for (Item &Each : Items) {
    auto Key = KeyOf(Each);
    Sorted.emplace(Key, std::move(Each));
  }
  auto Next = Items.begin();
  for (auto &Entry : Sorted)
    *Next++ = std::move(Entry.second);
}

} // namespace bisheng

#endif // BISHENG_PASSES_SUPPORT_SORTBY_H
