; Every class of operand, result and call.
@global = global i32 0
declare <4 x i32> @integers(<4 x ptr>)
declare <vscale x 2 x double> @reals()
declare <2 x ptr> @pointers()
declare half @small(i8, i8, i8, i8)
declare fp128 @wide(i8, i8, i8, i8, i8)
declare ptr @variadic(...)
declare void @llvm.pseudoprobe(i64, i64, i32, i64)
declare i64 @llvm.read_register.i64(metadata)
declare float @llvm.fabs.f32(float)

define void @calls(ptr %p) {
  %a = call <4 x i32> @integers(<4 x ptr> zeroinitializer)
  %b = call <vscale x 2 x double> @reals()
  %c = call <2 x ptr> @pointers()
  %d = call half @small(i8 1, i8 2, i8 undef, i8 poison) [ "extra"(ptr %p) ]
  %e = call fp128 @wide(i8 1, i8 2, i8 3, i8 4, i8 5)
  %f = call ptr (...) @variadic(ptr %p, ptr null)
  %g = tail call float @llvm.fabs.f32(float 1.0)
  %h = call i64 @llvm.read_register.i64(metadata !0)
  call void @llvm.pseudoprobe(i64 1, i64 1, i32 0, i64 -1)
  call void %f()
  call void inttoptr (i64 64 to ptr)()
  call void no_cfi @calls(ptr dso_local_equivalent @calls)
  ret void
}

define <4 x float> @values(<4 x float> %v, double %d, ptr %list) {
  %a = fadd <4 x float> %v, <float 1.0, float 1.0, float 1.0, float 1.0>
  %b = shufflevector <4 x float> %a, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %c = extractelement <4 x float> %b, i32 0
  %e = fptrunc double %d to float
  %f = fneg double %d
  %g = fcmp olt float %c, %e
  %h = insertelement <4 x float> %b, float %e, i64 ptrtoint (ptr @global to i64)
  %i = cmpxchg ptr @global, i32 0, i32 1 seq_cst seq_cst
  %j = extractvalue { i32, i1 } %i, 0
  %k = atomicrmw add ptr getelementptr (i8, ptr @global, i64 4), i32 %j monotonic
  %l = addrspacecast ptr %list to ptr addrspace(1)
  %m = va_arg ptr %list, float
  %n = freeze i1 %g
  fence acquire
  ret <4 x float> %h
}

!0 = !{!"rsp"}
