// Every module that includes this has a kernel of the same name, and one instance of the template serves them all.
template <int amount> __global__ void add(int *cell) { *cell += amount; }
static __global__ void add_own(int *cell) { *cell += OWN; }
