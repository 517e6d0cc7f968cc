; Writers: 14 19 22
; Uses that their definitions do not dominate.
; Error: Instruction does not dominate all uses

declare i32 @risky(...)

; Case: later-in-block
define i32 @f() {
  %a = add i32 %b, 1
  %b = add i32 1, 1
  ret i32 %a
}

; Case: one-arm
define i32 @f(i1 %c) {
  br i1 %c, label %arm, label %join
arm:
  %a = add i32 1, 1
  br label %join
join:
  ret i32 %a
}

; Case: previous-iteration
define void @f() {
  br label %head
head:
  %a = add i32 %b, 1
  br label %latch
latch:
  %b = add i32 1, 1
  br label %head
}

; Case: unreachable-definition
define i32 @f() {
  br label %leave
orphan:
  %a = add i32 1, 1
  br label %leave
leave:
  ret i32 %a
}

; Case: irreducible
define void @f(i1 %c) {
  br i1 %c, label %left, label %right
left:
  %a = add i32 1, 1
  br label %right
right:
  %b = add i32 %a, 1
  br label %left
}

; Case: phi-from-other-arm
define i32 @f(i1 %c) {
  br i1 %c, label %left, label %right
left:
  %a = add i32 1, 1
  br label %join
right:
  br label %join
join:
  %b = phi i32 [ %a, %left ], [ %a, %right ]
  ret i32 %b
}

; Case: phi-from-own-block
define i32 @f() {
  br label %next
next:
  %a = phi i32 [ %b, %0 ]
  %b = add i32 1, 1
  ret i32 %a
}

; Case: bundle
define void @f() {
  %a = call i32 (...) @risky() [ "tag"(i32 %b) ]
  %b = add i32 1, 1
  ret void
}

; Case: invoke-in-landing-pad
define i32 @f() personality i32 (...)* @risky {
  %a = invoke i32 (...) @risky() to label %normal unwind label %pad
normal:
  ret i32 0
pad:
  %caught = landingpad i32 cleanup
  ret i32 %a
}

; Case: invoke-in-phi-of-landing-pad
define i32 @f() personality i32 (...)* @risky {
  %a = invoke i32 (...) @risky() to label %normal unwind label %pad
normal:
  ret i32 0
pad:
  %b = phi i32 [ %a, %0 ]
  %caught = landingpad i32 cleanup
  ret i32 %b
}

; Case: invoke-after-join
define i32 @f() personality i32 (...)* @risky {
  %a = invoke i32 (...) @risky() to label %normal unwind label %pad
pad:
  %caught = landingpad i32 cleanup
  br label %normal
normal:
  ret i32 %a
}
