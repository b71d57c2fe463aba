// Linkage names as people read them: C++, Rust (both schemes) and Fortran module procedures.
//
// A name without a mangling prefix comes back as it is. The suffix of a clone or an outlined region
// (".constprop.0", "._omp_fn.1") is kept, since it tells two functions apart.
#pragma once

// The name without its return type and parameters, as in "std::vector<int>::push_back". Free with g_free().
char *demangle_name(const char *linkage_name);

// The name with its parameters, which tell overloads apart. Free with g_free().
char *demangle_signature(const char *linkage_name);
