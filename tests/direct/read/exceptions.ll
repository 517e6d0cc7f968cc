; Writers: 14 14-opaque 19 22
; Landing pads and funclets.

@type = external constant i8

declare i32 @__gxx_personality_v0(...)
declare i32 @__CxxFrameHandler3(...)
declare i32 @risky(i32, ...)

define void @quiet() {
  ret void
}

define i32 @landing_pads(void ()* %indirect) personality i32 (...)* @__gxx_personality_v0 {
entry:
  %a = invoke i32 (i32, ...) @risky(i32 1, double 2.0) to label %second unwind label %catch
second:
  %same = phi i32 [ %a, %entry ]
  invoke void @quiet() [ "deopt"(i32 %a) ] to label %third unwind label %catch
third:
  invoke void %indirect() to label %leave unwind label %cleanup
rethrow:
  resume { i8*, i32 } %caught
catch:
  %stage = phi i32 [ 0, %entry ], [ %a, %second ]
  %caught = landingpad { i8*, i32 } catch i8* @type catch i8* null
      catch i8* bitcast (void ()* @quiet to i8*)
      filter [1 x i8*] [i8* @type] filter [0 x i8*] zeroinitializer
  br i1 undef, label %rethrow, label %leave
cleanup:
  %cleaned = landingpad { i8*, i32 } cleanup
  resume { i8*, i32 } %cleaned
leave:
  %result = phi i32 [ %a, %third ], [ %stage, %catch ]
  ret i32 %result
}

define void @funclets() personality i32 (...)* @__CxxFrameHandler3 {
entry:
  %slot = alloca i32
  invoke void @quiet() to label %leave unwind label %inner
handler:
  %first = catchpad within %switch [i8* @type, i32 0, i32* %slot]
  invoke void @quiet() [ "funclet"(token %first) ] to label %handled unwind label %nested
handled:
  catchret from %first to label %leave
nested:
  %within = cleanuppad within %first [void ()* @quiet]
  cleanupret from %within unwind label %outer
inner:
  %clean = cleanuppad within none []
  call void @quiet() [ "funclet"(token %clean) ]
  cleanupret from %clean unwind label %dispatch
dispatch:
  %why = phi i32 [ 1, %inner ]
  %switch = catchswitch within none [label %handler, label %other] unwind label %outer
other:
  %second = catchpad within %switch []
  catchret from %second to label %again
again:
  invoke void @quiet() to label %leave unwind label %last
last:
  %only = catchswitch within none [label %all] unwind to caller
all:
  %third = catchpad within %only [i8* null]
  unreachable
outer:
  %final = cleanuppad within none []
  cleanupret from %final unwind to caller
leave:
  ret void
}
