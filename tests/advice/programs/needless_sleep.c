#include "twin.h"

#include <unistd.h>

int main(int count, char **words)
{
    FOR_SECONDS(BRIEFLY) {
        work(200000);
        if (count == 1)
            usleep(5000); // FAULT
    }
    return !words;
}
