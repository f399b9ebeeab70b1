// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Templates, lambdas, thunks, the variants of constructors, and the cold code of exceptions. */
#include <algorithm>
#include <iostream>
#include <map>
#include <string>
#include <vector>

struct left { virtual ~left() {} virtual int one() { return 1; } };
struct right { virtual ~right() {} virtual int two() { return 1; } };
struct both : left, right {
	std::map<std::string, int> counts;
	int two() override { return counts["two"]++; }
};

int main(int argc, char **argv)
{
	std::vector<std::string> words(argv, argv + argc);
	right *volatile object = new both;

	std::sort(words.begin(), words.end(), [](auto &a, auto &b) { return a.size() < b.size(); });
	try {
		std::cout << words.at(object->two()) << '\n';
	} catch (const std::exception &error) {
		std::cerr << error.what() << '\n';
	}
	delete object;
}
