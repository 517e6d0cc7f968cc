; Writers: 14 14-opaque 19 22
; Stack slots, addresses, loads, stores, atomics and variable arguments.

%node = type { %node*, [4 x i16], <2 x double> }
%hidden = type opaque

@outside = external global %hidden
@far = addrspace(3) global i32 undef
@local = thread_local global i32 1

define double @addresses(i64 %n, <2 x i64> %lanes) {
  %one = alloca %node, align 16
  %many = alloca i16, i64 %n
  %three = alloca i8, i8 3
  %next = getelementptr inbounds %node, %node* %one, i64 0, i32 0
  store %node* %one, %node** %next
  %loaded = load volatile %node*, %node** %next
  %item = getelementptr %node, %node* %loaded, i64 1, i32 1, i64 %n
  store volatile i16 5, i16* %item, align 1
  %same = getelementptr i16, i16* %many
  %spread = getelementptr i16, i16* %same, <2 x i64> %lanes
  %moved = getelementptr i16, <2 x i16*> %spread, i32 1
  %null = icmp eq <2 x i16*> %moved, zeroinitializer
  %fields = getelementptr %node, %node* %one, <2 x i64> %lanes, <2 x i32> <i32 2, i32 2>
  %field = extractelement <2 x <2 x double>*> %fields, i32 0
  %pair = load <2 x double>, <2 x double>* %field
  %first = extractelement <2 x double> %pair, i32 0
  %shared = getelementptr i32, i32 addrspace(3)* @far, i32 1
  %value = load i32, i32 addrspace(3)* %shared
  store i32 %value, i32* @local
  %known = icmp ne %hidden* @outside, null
  ret double %first
}

define i1 @atomics(i32* %p, float* %q, i8** %r) {
  %1 = load atomic i32, i32* %p acquire, align 4
  store atomic volatile i32 %1, i32* %p syncscope("singlethread") release, align 4
  fence seq_cst
  fence syncscope("agent") acquire
  %2 = atomicrmw xchg i32* %p, i32 1 monotonic
  %3 = atomicrmw volatile umax i32* %p, i32 %2 acq_rel, align 8
  %4 = atomicrmw fadd float* %q, float 1.0 seq_cst
  %5 = cmpxchg weak i32* %p, i32 %3, i32 0 acq_rel monotonic
  %6 = cmpxchg volatile i8** %r, i8* null, i8* undef seq_cst seq_cst
  %7 = extractvalue { i32, i1 } %5, 1
  ret i1 %7
}

define double @variable(i8* %list, ...) {
  %1 = va_arg i8* %list, i32
  %2 = va_arg i8* %list, double
  ret double %2
}
