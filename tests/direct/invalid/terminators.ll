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

; Case: catchpad-of-another-switch
; Error: Block containg CatchPadInst must be jumped to only by its catchswitch
declare void @g()

define void @f() personality i8* null {
entry:
  invoke void @g() to label %next unwind label %first
next:
  invoke void @g() to label %done unwind label %second
first:
  %one = catchswitch within none [label %pad] unwind to caller
second:
  %two = catchswitch within none [label %pad] unwind to caller
pad:
  %caught = catchpad within %one []
  catchret from %caught to label %done
done:
  ret void
}
