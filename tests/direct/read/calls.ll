; Writers: 14 14-opaque 19 22
; Every kind of callee, argument and result.

declare i32 @integer(i32)
declare fastcc <2 x i32> @integers()
declare <2 x float> @reals()
declare <2 x i8*> @pointers()
declare <vscale x 2 x i64> @scalable()
declare { i8, i8 } @pair(i8* byval(i8), i8* nonnull)
declare i8* @variable(i8, ...)
declare i32 @llvm.smax.i32(i32, i32)
declare void @llvm.assume(i1)
declare void @llvm.donothing()
declare i32 @llvm.julia.of.no.version(i32)

@other_name = alias float (float), float (float)* @defined

define float @defined(float %x) {
  %1 = musttail call float @defined(float %x)
  ret float %1
}

define void @results(i8* %p, void ()* %indirect) {
  %1 = tail call i32 @integer(i32 1)
  %2 = notail call fastcc <2 x i32> @integers()
  %3 = call fast <2 x float> @reals()
  %4 = call <2 x i8*> @pointers()
  %5 = call <vscale x 2 x i64> @scalable()
  %6 = call { i8, i8 } @pair(i8* byval(i8) %p, i8* nonnull %p)
  %7 = call i8* (i8, ...) @variable(i8 0, i8* %p, double 1.0, i32 %1, void ()* null)
  %8 = call nnan float @other_name(float 1.0)
  call void %indirect()
  call void null()
  call void undef()
  call void inttoptr (i64 64 to void ()*)()
  ret void
}

define i32 @intrinsics(i32 %x) {
  %1 = call i32 @llvm.smax.i32(i32 %x, i32 0)
  %2 = call i32 @llvm.julia.of.no.version(i32 %1)
  call void @llvm.donothing()
  ret i32 %2
}

define void @mismatched_types() {
  %1 = call i64 bitcast (float (float)* @defined to i64 (i8)*)(i8 1)
  call void bitcast (i32 (i32)* @integer to void ()*)()
  call void (...) bitcast (void ()* @mismatched_types to void (...)*)()
  ; The cast is an instruction, so the call is indirect.
  %cast = bitcast float (float)* @defined to void ()*
  call void %cast()
  ret void
}

define void @bundles(i8* %p) {
  %1 = call i32 @integer(i32 1) [ "deopt"(i32 2, float 3.0, i8* %p), "empty"() ]
  %2 = call i32 @integer(i32 %1) [ "names"(float (float)* @defined, void (i8*)* @bundles) ]
  %3 = call i32 @integer(i32 %2)
  call void @llvm.assume(i1 true) [ "align"(i8* %p, i64 8), "nonnull"(i8* %p) ]
  ret void
}

define i32 @assembly(i32* %p) {
  call void asm sideeffect "nop", ""()
  call void asm sideeffect "", "=*m,i"(i32* elementtype(i32) %p, float (float)* @defined)
  %1 = call i32 asm alignstack inteldialect "", "=r,r"(i32 1)
  ret i32 %1
}
