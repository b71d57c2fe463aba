// Also compiled as C++. As a mangled type, "a" would mean "signed char".
volatile int sink;

void a(void);

__attribute__((noinline)) static void scale(int n, int factor)
{
    sink = sink + n * factor;
}

void a(void)
{
#pragma omp parallel
    scale(sink, 3);
#pragma omp parallel
    scale(sink + 1, 3);
}

int main(void)
{
    a();
    return 0;
}
