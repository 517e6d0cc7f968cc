; Writers: 14 14-opaque 19
; Lifetime markers on pointers that are not stack slots, which LLVM 22 no longer allows.

@global = global i8 0

declare void @llvm.lifetime.start.p0i8(i64, i8*)
declare void @llvm.lifetime.end.p0i8(i64, i8*)

define void @on_other_pointers(i8* %argument, i1 %which) {
entry:
  %slot = alloca i8, i32 4
  call void @llvm.lifetime.start.p0i8(i64 1, i8* %argument)
  call void @llvm.lifetime.start.p0i8(i64 1, i8* @global)
  %inside = getelementptr i8, i8* %slot, i64 1
  call void @llvm.lifetime.start.p0i8(i64 1, i8* %inside)
  %either = select i1 %which, i8* %slot, i8* %argument
  call void @llvm.lifetime.end.p0i8(i64 1, i8* %either)
  br label %next
next:
  %joined = phi i8* [ %slot, %entry ]
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %joined)
  ret void
}

define void @on_constants() {
  call void @llvm.lifetime.start.p0i8(i64 1, i8* undef)
  call void @llvm.lifetime.start.p0i8(i64 1, i8* poison)
  call void @llvm.lifetime.start.p0i8(i64 1, i8* null)
  ret void
}
