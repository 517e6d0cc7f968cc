; Writers: 14 19 22
; Phis that disagree with their block.

; Case: missing-entry
; Error: one entry for each predecessor
define void @f(i1 %c) {
  br i1 %c, label %arm, label %join
arm:
  br label %join
join:
  %a = phi i32 [ 1, %arm ]
  ret void
}

; Case: extra-entry
; Error: one entry for each predecessor
define void @f() {
  br label %next
next:
  %a = phi i32 [ 1, %0 ], [ 1, %0 ]
  ret void
}

; Case: one-entry-for-two-edges
; Error: one entry for each predecessor
define void @f(i1 %c) {
  br i1 %c, label %next, label %next
next:
  %a = phi i32 [ 1, %0 ]
  ret void
}

; Case: wrong-block
; Error: entries do not match predecessors
define void @f() {
  br label %next
next:
  %a = phi i32 [ 1, %next ]
  ret void
}

; Case: wrong-block-twice
; Error: entries do not match predecessors
define void @f(i1 %c) {
  br i1 %c, label %arm, label %join
arm:
  br i1 %c, label %join, label %join
join:
  %a = phi i32 [ 1, %0 ], [ 1, %0 ], [ 1, %arm ]
  ret void
}

; Case: in-unreachable-block
; Error: one entry for each predecessor
define void @f() {
  ret void
orphan:
  %a = phi i32 [ 1, %0 ]
  ret void
}

; Case: not-first
; Error: not grouped at top
define void @f() {
  br label %next
next:
  %a = add i32 1, 1
  %b = phi i32 [ 1, %0 ]
  ret void
}
