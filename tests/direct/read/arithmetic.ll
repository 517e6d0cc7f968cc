; Writers: 14 19 22
; Operators, casts and comparisons, on scalars, vectors and aggregates.

define i32 @integers(i32 %a, i32 %b) {
  %1 = add nuw nsw i32 %a, %b
  %2 = sub i32 0, %1
  %3 = mul nsw i32 %2, -3
  %4 = udiv exact i32 %3, %b
  %5 = sdiv i32 %4, undef
  %6 = urem i32 %5, poison
  %7 = srem i32 %6, %a
  %8 = shl nuw i32 %7, 1
  %9 = lshr exact i32 %8, 1
  %10 = ashr i32 %9, 31
  %11 = and i32 %10, %1
  %12 = or i32 %11, %11
  %13 = xor i32 %12, -2147483648
  %14 = icmp slt i32 %13, 0
  %15 = select i1 %14, i32 %13, i32 7
  %16 = freeze i32 %15
  ret i32 %16
}

define double @reals(double %a) {
  %1 = fneg double %a
  %2 = fneg nnan double %1
  %3 = fadd fast double %2, 0.0
  %4 = fsub double -0.0, %3
  %5 = fmul double %4, 2.5
  %6 = fdiv arcp double %5, %a
  %7 = frem double %6, 0x7FF8000000000000
  %8 = fcmp nnan uno double %7, %a
  %9 = select nsz i1 %8, double %7, double 1.0
  ret double %9
}

define void @every_width() {
  %1 = fneg half 0xH3C00
  %2 = fneg bfloat 0xR3F80
  %3 = fneg float 1.0
  %4 = fneg x86_fp80 0xK3FFF8000000000000000
  %5 = fneg fp128 0xL00000000000000003FFF000000000000
  %6 = fneg ppc_fp128 0xM3FF00000000000000000000000000000
  %7 = add i128 18446744073709551616, -1
  %8 = add i65 1, 0
  %9 = add i64 -9223372036854775808, 9223372036854775807
  %10 = xor i1 true, false
  ret void
}

define i8 addrspace(1)* @casts(i32 %a) {
  %1 = trunc i32 %a to i8
  %2 = zext i8 %1 to i16
  %3 = sext i16 %2 to i64
  %4 = uitofp i64 %3 to float
  %5 = fpext float %4 to double
  %6 = fptosi double %5 to i32
  %7 = sitofp i32 %6 to double
  %8 = fptrunc double %7 to float
  %9 = fptoui float %8 to i64
  %10 = inttoptr i64 %9 to i32*
  %11 = ptrtoint i32* %10 to i64
  %12 = bitcast i64 %11 to <2 x float>
  %13 = bitcast i32* %10 to i8*
  %14 = addrspacecast i8* %13 to i8 addrspace(1)*
  ret i8 addrspace(1)* %14
}

define <2 x i32> @vectors(<4 x i32> %a, <4 x float> %b, i1 %c, i8 %lane) {
  %1 = add <4 x i32> %a, <i32 1, i32 2, i32 3, i32 4>
  %2 = mul <4 x i32> %1, <i32 2, i32 2, i32 2, i32 2>
  %3 = fcmp olt <4 x float> %b, <float 1.0, float 1.0, float 1.0, float 1.0>
  %4 = select <4 x i1> %3, <4 x i32> %2, <4 x i32> zeroinitializer
  %5 = select i1 %c, <4 x i32> %4, <4 x i32> <i32 1, i32 undef, i32 poison, i32 0>
  %6 = extractelement <4 x i32> %5, i8 %lane
  %7 = insertelement <4 x i32> poison, i32 %6, i64 0
  %8 = shufflevector <4 x i32> %7, <4 x i32> undef, <8 x i32> zeroinitializer
  %9 = shufflevector <8 x i32> %8, <8 x i32> %8, <2 x i32> <i32 15, i32 undef>
  %10 = shufflevector <2 x i32> %9, <2 x i32> %9, <2 x i32> undef
  %11 = and <4 x i1> %3, <i1 true, i1 false, i1 true, i1 true>
  ret <2 x i32> %10
}

define <vscale x 4 x i1> @scalable(i32 %a) {
  %1 = insertelement <vscale x 4 x i32> poison, i32 %a, i32 0
  %2 = shufflevector <vscale x 4 x i32> %1, <vscale x 4 x i32> poison,
                     <vscale x 4 x i32> zeroinitializer
  %3 = icmp eq <vscale x 4 x i32> %2, zeroinitializer
  ret <vscale x 4 x i1> %3
}

define float @aggregates({ i8, [2 x { float, i8* }] } %a) {
  %1 = insertvalue { i8, [2 x { float, i8* }] } %a, i8* null, 1, 0, 1
  %2 = extractvalue { i8, [2 x { float, i8* }] } %1, 1
  %3 = extractvalue [2 x { float, i8* }] %2, 1, 0
  %4 = insertvalue <{ float, i1 }> <{ float 2.0, i1 true }>, float %3, 0
  %5 = extractvalue [3 x i8] c"abc", 2
  %6 = extractvalue [3 x i8] c"\FFb\00", 0
  %7 = extractvalue [2 x double] [double 1.0, double 2.0], 1
  %8 = insertvalue { {}, i8 } zeroinitializer, {} {}, 0
  ret float %3
}
