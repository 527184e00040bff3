/* Lambdas and library containers, with much of it inlined. */
#include <algorithm>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

using table = std::map<std::string, std::vector<int>>;

__attribute__((noinline)) table fill(int count)
{
	table all;

	for (int i = 0; i < count; i++)
		all["w" + std::to_string(i * 7919 % 23)].push_back(i * 31 % 1009);
	return all;
}

__attribute__((noinline)) size_t order(table &all)
{
	std::unordered_map<int, size_t> seen;

	for (auto &[key, list] : all) {
		std::sort(list.begin(), list.end(), [](int a, int b) { return a > b; });
		std::stable_sort(list.begin(), list.end(),
				 [](int a, int b) { return a % 7 < b % 7; });
		for (int value : list)
			seen[value] += key.size(); /* the hot line */
	}
	return seen.size();
}

int main(int argc, char **)
{
	table all = fill(1000 * argc);

	return order(all) == 0;
}
