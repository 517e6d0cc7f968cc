; Writers: 14 14-opaque 19 22
; no_cfi and dso_local_equivalent, each a constant that uses a function.

declare void @take(...)

define void @f() {
  call void dso_local_equivalent @f()
  call void no_cfi @f()
  call void (...) @take(void ()* no_cfi @f, void ()* dso_local_equivalent @f)
  ret void
}

define internal void @g() {
  call void (...) @take(void ()* no_cfi @f, void ()* no_cfi @g)
  call void (...) @take([2 x void ()*] [void ()* no_cfi @g, void ()* @g])
  ret void
}

define void @h() {
  call void (...) @take(void ()* no_cfi @g)
  ret void
}

@unchecked = global void ()* no_cfi @f
@relative = constant i64 sub (i64 ptrtoint (void ()* dso_local_equivalent @h to i64),
                              i64 ptrtoint (i64* @relative to i64))
