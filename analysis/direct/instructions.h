// The records of a function's block. Each of these functions reads the current record.
#pragma once

#include "analysis/direct/reader.h"

// computations.c
void read_binary(Reader *reader);
void read_negation(Reader *reader);
void read_cast(Reader *reader);
void read_comparison(Reader *reader);
void read_select(Reader *reader);
void read_freeze(Reader *reader);
void read_extract_element(Reader *reader);
void read_insert_element(Reader *reader);
void read_shuffle(Reader *reader);
void read_extract_value(Reader *reader);
void read_insert_value(Reader *reader);

// memory.c
void read_alloca(Reader *reader);
void read_gep(Reader *reader);
void read_load(Reader *reader);
void read_atomic_load(Reader *reader);
void read_store(Reader *reader);
void read_atomic_store(Reader *reader);
void read_compare_exchange(Reader *reader);
void read_atomic_update(Reader *reader);
void read_fence(Reader *reader);
void read_variadic_argument(Reader *reader);

// control.c
// Adds an edge from the current block, with its operand.
void take_successor(Reader *reader);
void read_return(Reader *reader);
void read_branch(Reader *reader);
void read_switch(Reader *reader);
void read_indirect_branch(Reader *reader);
void read_unreachable(Reader *reader);
void read_phi(Reader *reader);
void read_landing_pad(Reader *reader);
void read_resume(Reader *reader);
void read_catch_switch(Reader *reader);
void read_catch_pad(Reader *reader);
void read_cleanup_pad(Reader *reader);
void read_catch_return(Reader *reader);
void read_cleanup_return(Reader *reader);

// calls.c
void read_operand_bundle(Reader *reader);
void read_call(Reader *reader);
void read_invoke(Reader *reader);
void read_call_branch(Reader *reader);
// At the function's end: drops the old lifetime markers that LLVM would drop.
void drop_stray_markers(Reader *reader);
