// A spelling corrector with room for tuning, to try `sonde hotspot` on.
//
// It looks for each word's closest match by comparing it with the whole dictionary. Two callers share that
// search, the compiler inlines edit_distance into it, and the dictionary is sorted by the C library.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST = 12, CORPUS_WORDS = 1500000, DICTIONARY_WORDS = 20000, QUERIES = 900, TITLES = 300 };

typedef struct {
    char letters[LONGEST + 1];
    int length;
} Word;

static Word random_word(uint64_t *seed)
{
    Word word = { .length = 4 + (int)(*seed >> 33) % (LONGEST - 3) };
    for (int i = 0; i < word.length; i++) {
        *seed = *seed * 6364136223846793005U + 1442695040888963407U;
        word.letters[i] = (char)('a' + (*seed >> 33) % 26);
    }
    return word;
}

static int compare_words(const void *a, const void *b)
{
    return strcmp(((const Word *)a)->letters, ((const Word *)b)->letters);
}

static Word *build_dictionary(uint64_t *seed)
{
    Word *words = malloc(CORPUS_WORDS * sizeof *words);
    if (!words)
        return NULL;
    for (int i = 0; i < CORPUS_WORDS; i++)
        words[i] = random_word(seed);
    qsort(words, CORPUS_WORDS, sizeof *words, compare_words);
    for (size_t i = 0; i < DICTIONARY_WORDS; i++)
        words[i] = words[i * (CORPUS_WORDS / DICTIONARY_WORDS)];
    return words;
}

static inline int edit_distance(const Word *a, const Word *b)
{
    int row[LONGEST + 1] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12 };
    for (int i = 1; i <= a->length; i++) {
        int diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= b->length; j++) {
            int replace = diagonal + (a->letters[i - 1] != b->letters[j - 1]);
            int skip = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replace < skip ? replace : skip;
        }
    }
    return row[b->length];
}

static int distance_to_closest(const Word *dictionary, const Word *word)
{
    int closest = LONGEST;
    for (int i = 0; i < DICTIONARY_WORDS; i++) {
        int distance = edit_distance(word, &dictionary[i]);
        if (distance < closest)
            closest = distance;
    }
    return closest;
}

static int correct_queries(const Word *dictionary, uint64_t *seed)
{
    int corrected = 0;
    for (int i = 0; i < QUERIES; i++) {
        Word query = random_word(seed);
        corrected += distance_to_closest(dictionary, &query) <= 2;
    }
    return corrected;
}

static int check_titles(const Word *dictionary, uint64_t *seed)
{
    int edits = 0;
    for (int i = 0; i < TITLES; i++) {
        Word title = random_word(seed);
        edits += distance_to_closest(dictionary, &title);
    }
    return edits;
}

int main(void)
{
    uint64_t seed = 1;
    Word *dictionary = build_dictionary(&seed);
    if (!dictionary) {
        perror("spell");
        return 1;
    }
    int corrected = correct_queries(dictionary, &seed);
    int edits = check_titles(dictionary, &seed);
    printf("Corrected %d of %d queries; the titles need %d edits.\n", corrected, QUERIES, edits);
    free(dictionary);
    return 0;
}
