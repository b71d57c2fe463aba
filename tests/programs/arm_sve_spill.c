// All the time is spent under a frame whose size depends on SVE's vector length.
#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>

__attribute__((noipa)) static void spin(volatile void *memory)
{
    for (int round = 0; round < 20000000; round++)
        *(volatile int *)memory = round;
}

__attribute__((noipa)) static int holds_a_vector(void)
{
    svfloat64_t vector;
    spin(&vector);
    return 0;
}

int main(void)
{
    return holds_a_vector() != 0;
}
#endif
