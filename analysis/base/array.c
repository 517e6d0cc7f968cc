#include "analysis/base/array.h"

#include <stdlib.h>
#include <string.h>

// Every ARRAY has this layout. It is copied in and out, because the types may not alias.
typedef ARRAY(void) AnyArray;

void array_free(void *array) {
  AnyArray any;
  memcpy(&any, array, sizeof any);
  free(any.items);
  memset(array, 0, sizeof any);
}

bool array_grow(void *array, size_t capacity, size_t item_size, Error *error) {
  AnyArray any;
  memcpy(&any, array, sizeof any);
  any.capacity = larger(larger(capacity, any.capacity + any.capacity / 2), 16);
  any.items = reallocarray(any.items, any.capacity, item_size);
  if (!any.items)
    return FAIL_MEMORY(error);
  memcpy(array, &any, sizeof any);
  return true;
}

void array_sort(void *items, size_t count, size_t item_size,
                int (*compare)(const void *, const void *)) {
  if (count > 1)
    qsort(items, count, item_size, compare);
}
