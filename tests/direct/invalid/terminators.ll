; Writers: 14 19 22
; Branches and returns that their function does not allow.

; Case: branch-to-entry
; Error: Entry block to function must not have predecessors
define void @f() {
entry:
  br label %entry
}

; Case: unreachable-branch-to-entry
; Error: Entry block to function must not have predecessors
define void @f() {
entry:
  ret void
orphan:
  br label %entry
}
