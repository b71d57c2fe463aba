// A workload for clang++ to compile: the standard library's heavier templates.
#include <algorithm>
#include <map>
#include <regex>
#include <string>
#include <vector>

std::vector<std::string> commonest_matches(const std::string &text, const std::string &pattern)
{
    const std::regex expression(pattern);
    std::map<std::string, int> counts;
    for (std::sregex_iterator match(text.begin(), text.end(), expression), end; match != end; ++match)
        counts[match->str()]++;

    std::vector<std::string> matches;
    for (const auto &entry : counts)
        matches.push_back(entry.first);
    std::stable_sort(matches.begin(), matches.end(),
                     [&](const auto &a, const auto &b) { return counts[a] > counts[b]; });
    return matches;
}
