#include "base/source_tree.h"
#include "scratch.h"

static void assert_finds(SourceTree *tree, const char *built_path, const char *text)
{
    g_autoptr(GBytes) bytes = source_tree_read(tree, built_path);
    g_assert_cmpstr(bytes ? g_bytes_get_data(bytes, NULL) : NULL, ==, text);
}

static void test_the_longest_shared_end_wins(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    scratch_write(folder, "net/util.c", "net");
    scratch_write(folder, "disk/util.c", "disk");
    scratch_write(folder, "old/disk/util.c", "old disk");
    scratch_write(folder, "main.c", "main");
    scratch_write(folder, ".cache/main.c", "hidden");
    g_autofree char *link = g_build_filename(folder, "link.c", NULL);
    g_assert_cmpint(symlink("main.c", link), ==, 0);

    g_autoptr(SourceTree) tree = source_tree_new(folder);
    assert_finds(tree, "/build/src/main.c", "main");
    assert_finds(tree, "/build/net/util.c", "net");
    assert_finds(tree, "/build/old/disk/util.c", "old disk");
    assert_finds(tree, "/build/disk/util.c", NULL);
    assert_finds(tree, "util.c", NULL);
    assert_finds(tree, "/build/absent.c", NULL);
    assert_finds(tree, "/build/link.c", NULL);
}

// Lines are numbered as gcc and clang number them.
static void assert_three_lines(const char *text, size_t size)
{
    char *copy = memcpy(g_malloc(size + 1), text, size + 1);
    SourceLines *lines = source_lines_new(g_bytes_new_take(copy, size));
    const char *const expected[] = { NULL, "one", "", "three", NULL };
    for (uint32_t number = 0; number < G_N_ELEMENTS(expected); number++)
        g_assert_cmpstr(source_lines_get(lines, number), ==, expected[number]);
    source_lines_free(lines);
}

static void test_lines_are_the_same_however_they_were_saved(void)
{
    const char *const texts[] = { "one\n\nthree\n", "one\n\nthree", "one\r\n\r\nthree\r\n", "one\r\rthree\r",
                                  "\xef\xbb\xbfone\r\n\nthree" };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_three_lines(texts[i], strlen(texts[i]));
    static const char with_nul[] = "one\0 \n\nthree";
    assert_three_lines(with_nul, sizeof with_nul - 1);
}

static void test_an_empty_or_unread_file_has_no_lines(void)
{
    SourceLines *empty = source_lines_new(g_bytes_new_take(g_strdup(""), 0));
    g_assert_null(source_lines_get(empty, 1));
    source_lines_free(empty);
    g_assert_null(source_lines_get(source_lines_new(NULL), 1));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/source-tree/find", test_the_longest_shared_end_wins);
    g_test_add_func("/source-tree/lines", test_lines_are_the_same_however_they_were_saved);
    g_test_add_func("/source-tree/no-lines", test_an_empty_or_unread_file_has_no_lines);
    return g_test_run();
}
