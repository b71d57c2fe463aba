// Runs a file of SQL so many times: query FILE ROUNDS. Linked with SQLite's archive, its functions keep their
// names.
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **words)
{
    static char text[1 << 16];
    FILE *file = count == 3 ? fopen(words[1], "r") : NULL;
    sqlite3 *database;
    if (!file || !fread(text, 1, sizeof text - 1, file) || fclose(file) ||
        sqlite3_open(":memory:", &database))
        return 1;
    for (long round = strtol(words[2], NULL, 10); round > 0; round--)
        if (sqlite3_exec(database, text, NULL, NULL, NULL) != SQLITE_OK)
            return 1;
    return sqlite3_close(database);
}
