; Control flow that a simple count gets wrong.
declare void @opaque()
declare i32 @personality(...)

define void @irreducible(i1 %c) {
  br i1 %c, label %a, label %b
a:
  br i1 %c, label %b, label %end
b:
  br label %a
end:
  ret void
}

define void @irreducible_within_loop(i1 %c) {
  br label %head
head:
  br i1 %c, label %a, label %b
a:
  br i1 %c, label %b, label %head
b:
  br i1 %c, label %a, label %self
self:
  br i1 %c, label %self, label %head
}

define i32 @unreachable_blocks(i32 %x) {
  br label %end
dead:
  %sum = add i32 %sum, 1
  %again = call i32 @unreachable_blocks(i32 %sum)
  br i1 true, label %dead, label %end
end:
  ret i32 %x
}

define i32 @switches(i32 %x) {
entry:
  switch i32 %x, label %only_default [ i32 1, label %end
                                       i32 2, label %end
                                       i32 3, label %same ]
only_default:
  switch i32 %x, label %same []
same:
  br i1 false, label %end, label %end
end:
  %r = phi i32 [ 1, %entry ], [ 1, %entry ], [ %x, %same ], [ %x, %same ]
  ret i32 %r
}

define i32 @invokes(ptr %p) personality ptr @personality {
  %r = invoke i32 @switches(i32 1) to label %next unwind label %pad
next:
  invoke void %p(ptr %p) to label %next unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  resume { ptr, i32 } %e
}

define void @funclets() personality ptr @personality {
  invoke void @opaque() to label %end unwind label %dispatch
dispatch:
  %s = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %p = catchpad within %s [ptr null, i32 64, ptr null]
  call void @opaque() [ "funclet"(token %p) ]
  catchret from %p to label %end
cleanup:
  %c = cleanuppad within none []
  cleanupret from %c unwind to caller
end:
  ret void
}

define void @asm_goto(i32 %x) {
  br label %top
top:
  callbr void asm "", "r,!i,!i"(i32 %x) to label %next [label %top, label %end]
next:
  call void asm sideeffect "nop", ""()
  br label %end
end:
  ret void
}

@labels = internal constant [1 x ptr] [ptr blockaddress(@computed_goto, %one)]

define void @computed_goto(i1 %c) {
  %to = select i1 %c, ptr blockaddress(@computed_goto, %two), ptr blockaddress(@computed_goto, %end)
  br label %one
one:
  indirectbr ptr %to, [label %one, label %two, label %two, label %end]
two:
  unreachable
end:
  ret void
}

define void @not_optimized() noinline optnone {
  ret void
}
