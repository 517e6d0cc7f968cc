; Writers: 14 14-opaque 19
; Lifetime markers with a size, on stack slots and on casts of them.

declare void @llvm.lifetime.start.p0i8(i64, i8*)
declare void @llvm.lifetime.end.p0i8(i64, i8*)

define void @on_a_slot() {
  %slot = alloca i8
  call void @llvm.lifetime.start.p0i8(i64 1, i8* %slot)
  call void @llvm.lifetime.end.p0i8(i64 -1, i8* %slot)
  ret void
}

define void @on_casts() {
  %slot = alloca [4 x i8]
  %cast = bitcast [4 x i8]* %slot to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %cast)
  %first = getelementptr inbounds [4 x i8], [4 x i8]* %slot, i64 0, i64 0
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %first)
  %word = bitcast i8* %first to i32*
  %back = bitcast i32* %word to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %back)
  ret void
}

define void @on_a_later_cast() {
  %slot = alloca i32
  br label %define
use:
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %cast)
  ret void
define:
  %cast = bitcast i32* %slot to i8*
  br label %use
}
