// Growing arrays of any type:
//
//   SCOPED(array_free) ARRAY(Text) names = {0};
//   if (!ARRAY_PUSH(&names, name, error))
//     return false;
#pragma once

#include "analysis/base/error.h"

#define ARRAY(Type)                                                                                \
  struct {                                                                                         \
    Type *items;                                                                                   \
    size_t count;                                                                                  \
    size_t capacity;                                                                               \
  }

// Both take a pointer to an ARRAY.
void array_free(void *array);
MUST_CHECK bool array_grow(void *array, size_t capacity, size_t item_size, Error *error);

// Makes room for `wanted` items in all. New items are not zeroed.
#define ARRAY_RESERVE(array, wanted, error)                                                        \
  ((wanted) <= (array)->capacity ||                                                                \
   array_grow(array, wanted, sizeof(__typeof__(*(array)->items)), error))

#define ARRAY_PUSH(array, item, error)                                                             \
  (ARRAY_RESERVE(array, (array)->count + 1, error) &&                                              \
   ((array)->items[(array)->count] = (item), ++(array)->count))

#define ARRAY_SORT(array, compare)                                                                 \
  array_sort((void *)(array)->items, (array)->count, sizeof(__typeof__(*(array)->items)), compare)

// qsort, but `items` may be NULL when there are none.
void array_sort(void *items, size_t count, size_t item_size,
                int (*compare)(const void *, const void *));
