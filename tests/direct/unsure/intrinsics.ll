; Writers: 14
; Intrinsics that LLVM's reader replaces with other instructions, or gives other arguments.

; Case: amdgpu-atomic
declare i32 @llvm.amdgcn.atomic.inc.i32.p1i32(i32 addrspace(1)*, i32, i32, i32, i1)

define i32 @f(i32 addrspace(1)* %p) {
  %1 = call i32 @llvm.amdgcn.atomic.inc.i32.p1i32(i32 addrspace(1)* %p, i32 1, i32 0, i32 0, i1 0)
  ret i32 %1
}

; Case: nvptx-bitcast
declare i32 @llvm.nvvm.bitcast.f2i(float)

define i32 @f(float %x) {
  %1 = call i32 @llvm.nvvm.bitcast.f2i(float %x)
  ret i32 %1
}

; Case: nvptx-barrier
declare void @llvm.nvvm.barrier0()

define void @f() {
  call void @llvm.nvvm.barrier0()
  ret void
}

; Case: masked-load
declare <2 x i32> @llvm.masked.load.v2i32.p0v2i32(<2 x i32>*, i32, <2 x i1>, <2 x i32>)

define <2 x i32> @f(<2 x i32>* %p, <2 x i1> %mask) {
  %1 = call <2 x i32> @llvm.masked.load.v2i32.p0v2i32(<2 x i32>* %p, i32 4, <2 x i1> %mask,
                                                      <2 x i32> undef)
  ret <2 x i32> %1
}

; Case: coroutine-end
declare i1 @llvm.coro.end(i8*, i1)

define void @f(i8* %frame) {
  %1 = call i1 @llvm.coro.end(i8* %frame, i1 false)
  ret void
}

; Case: annotation
declare void @llvm.var.annotation(i8*, i8*, i8*, i32, i8*)

define void @f(i8* %p) {
  call void @llvm.var.annotation(i8* %p, i8* null, i8* null, i32 1, i8* null)
  ret void
}

; Case: renamed
declare i32 @llvm.flt.rounds()

define i32 @f() {
  %1 = call i32 @llvm.flt.rounds()
  ret i32 %1
}

; Case: half-conversion
declare float @llvm.convert.from.fp16.f32(i16)

define float @f(i16 %x) {
  %1 = call float @llvm.convert.from.fp16.f32(i16 %x)
  ret float %1
}

; Case: unknown
declare i32 @llvm.not.known.to.any.version(i32)

define i32 @f(i32 %x) {
  %1 = call i32 @llvm.not.known.to.any.version(i32 %x)
  ret i32 %1
}
