// No fault.
#include "twin.h"

enum { SIDE = 600, ROW_MAJOR = 101, AS_IT_IS = 111 };
static double a[SIDE * SIDE], b[SIDE * SIDE], c[SIDE * SIDE];

void cblas_dgemm(int order, int form_a, int form_b, int m, int n, int k, double alpha, const double *a,
                 int stride_a, const double *b, int stride_b, double beta, double *c, int stride_c);

int main(void)
{
    for (int i = 0; i < SIDE * SIDE; i++)
        a[i] = b[i] = i % 7;
    FOR_SECONDS(0.5)
        cblas_dgemm(ROW_MAJOR, AS_IT_IS, AS_IT_IS, SIDE, SIDE, SIDE, 1, a, SIDE, b, SIDE, 0, c, SIDE);
    return 0;
}
