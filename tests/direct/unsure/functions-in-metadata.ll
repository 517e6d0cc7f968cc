; Writers: 14 14-opaque 19 22
; Constants that name a function, and that only metadata uses.

define internal void @plainly() {
  ret void
}

define internal void @in_expression() {
  ret void
}

define internal void @in_aggregate() {
  ret void
}

define void @f() !attached !4 {
  ret void
}

!named = !{!5}

!4 = !{ { void ()*, void ()* } { void ()* @in_aggregate, void ()* @in_aggregate } }
!5 = !{void ()* @plainly, i64 add (i64 ptrtoint (void ()* @in_expression to i64), i64 1),
       i8* bitcast (void ()* @plainly to i8*)}
