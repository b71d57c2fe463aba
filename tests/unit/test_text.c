#include "base/text.h"

static void test_control_characters_are_spelt_out(void)
{
    g_autofree char *printable = text_printable("a\033[2J\n\xc2\x9b\xff\xc3\xa9");
    g_assert_cmpstr(printable, ==, "a\\x1b[2J\\x0a\\u009b\xef\xbf\xbd\xc3\xa9");
}

static void test_wide_characters_take_two_columns(void)
{
    g_assert_cmpint(text_width("a鲲鹏"), ==, 5);
    g_autofree char *head = text_head("a鲲鹏", 4);
    g_assert_cmpstr(head, ==, "a鲲");
    g_assert_cmpstr(text_tail("a鲲鹏", 3), ==, "鹏");
}

static void test_command_line_reads_back(void)
{
    const char *const words[] = { "./app", "two words", "", "it's", "$HOME", "-n=3", NULL };
    g_autofree char *line = text_command_line(words);
    g_assert_true(g_str_has_prefix(line, "./app 'two words' "));

    g_auto(GStrv) parsed = NULL;
    g_assert_true(g_shell_parse_argv(line, NULL, &parsed, NULL));
    g_assert_true(g_strv_equal((const char *const *)parsed, words));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/text/control-characters", test_control_characters_are_spelt_out);
    g_test_add_func("/text/wide-characters", test_wide_characters_take_two_columns);
    g_test_add_func("/text/command-line", test_command_line_reads_back);
    return g_test_run();
}
