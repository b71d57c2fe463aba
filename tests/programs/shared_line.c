// One line reads two arrays: the larger with three instructions, each of which misses less than the
// smaller's.
enum { LINES = 1 << 17, WORDS = 8 };

static volatile long thirds[3][LINES * 2 / 3][WORDS], whole[LINES][WORDS];

int main(void)
{
    long sum = 0;
    for (int round = 0; round < 8; round++)
        for (long i = 0, j = 0; i < LINES - 1; j = ++i * 2 / 3)
            sum += thirds[0][j][0] + thirds[1][j][0] + thirds[2][j][0] + whole[i][0];
    return (int)sum;
}
