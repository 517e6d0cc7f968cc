; Writers: 19 22
; Flags, types and constants that LLVM 14 does not have.

@table = constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr @signed, ptr @signed] }
@pointer = global ptr ptrauth (ptr @signed, i32 0, i64 7, ptr @pointer)
@plain = global ptr ptrauth (ptr @signed, i32 1)

declare target("spirv.Image", float, 1) @image(target("spirv.Event"))

define void @signed(ptr %p) {
  store ptr ptrauth (ptr @signed, i32 1), ptr %p
  store ptr ptrauth (ptr @signed, i32 2, i64 0, ptr @signed), ptr %p
  call void ptrauth (ptr @signed, i32 0)(ptr %p) [ "ptrauth"(i32 0, i64 0) ]
  ret void
}

define void @flags(i32 %x, ptr %p) {
  %1 = or disjoint i32 %x, 1
  %2 = zext nneg i32 %1 to i64
  %3 = trunc nuw nsw i64 %2 to i8
  %4 = uitofp nneg i8 %3 to float
  %5 = getelementptr nusw nuw i8, ptr %p, i64 %2
  %6 = atomicrmw uinc_wrap ptr %5, i32 1 monotonic
  %7 = atomicrmw xchg ptr %5, ptr @flags monotonic
  %8 = call target("spirv.Image", float, 1) @image(target("spirv.Event") zeroinitializer)
  store ptr getelementptr nuw (i8, ptr @flags, i64 1), ptr %p
  ret void
}

define void @ranges(ptr %p) {
  store ptr getelementptr inbounds inrange(-8, 16) ({ [3 x ptr] }, ptr @table, i32 0, i32 0, i32 1),
        ptr %p
  store ptr getelementptr inrange(0, 8) (i8, ptr @ranges, i64 0), ptr %p
  ret void
}

define void @splats(ptr %p) {
  store <4 x i32> splat (i32 7), ptr %p
  store <2 x ptr> splat (ptr @splats), ptr %p
  store <vscale x 4 x i32> splat (i32 7), ptr %p
  store <vscale x 2 x double> splat (double 1.0), ptr %p
  ret void
}

define i32 @empty_phi() {
  ret i32 0
orphan:
  %none = phi i32
  ret i32 %none
}

define i32 @assembly_goto(i32 %x) {
entry:
  %a = callbr i32 asm "", "=r,r,!i,!i"(i32 %x) to label %next [label %taken, label %leave]
next:
  callbr void asm sideeffect "", "!i"() to label %leave [label %leave]
taken:
  ret i32 %a
leave:
  ret i32 0
}
